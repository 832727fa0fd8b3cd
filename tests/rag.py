"""A small knowledge base, and the ways in which programs paste it into a prompt."""

import json

KB = {
    "kb/ferries.md": "Ferries leave the north pier every 40 minutes in summer. Bicycles travel free on the lower deck.",
    "kb/tickets.md": "A day ticket costs 12 crowns and is valid on all lines. Children under six need no ticket.",
    "kb/storms.md": "In a storm the master may cancel any crossing. Tickets are refunded within a week.",
}
QUESTION = "When does the next boat go?"


def each(template, between="\n\n", kb=KB):
    return between.join(template.format(n=n, path=path, text=text) for n, (path, text) in enumerate(kb.items(), 1))


def tagged(kb=KB):
    return each('<document source="{path}">\n{text}\n</document>', "\n", kb)


NAMED_STYLES = {
    "tags": tagged(),
    "nested tags": "<documents>"
    + each('<document index="{n}"><source>{path}</source><document_content>{text}</document_content></document>', "")
    + "</documents>",
    "vague tags": each('<result url="{path}">{text}</result>'),
    "source lines": each("Source: {path}\nContent: {text}"),
    "ruled": each("Source: {path}\n{text}", "\n\n---\n\n"),
    "bracketed": each("[Source: {path}]\n{text}"),
    "printed metadata": each("Source: {{'source': '{path}', 'start_index': 4}}\nContent: {text}"),
    "llamaindex": each("page_label: {n}\nfile_path: {path}\n\n{text}"),
    "numbered": each("[{n}] {path}\n{text}"),
    "numbered inline": each("[{n}] ({path}) {text}", "\n"),
    "labelled": each("Document {n} (source: {path}):\n{text}"),
    "labelled fields": each("Document {n}:\nSource: {path}\n{text}"),
    "json": json.dumps([{"source": path, "text": text} for path, text in KB.items()]),
    "json metadata": json.dumps(
        [{"page_content": text, "metadata": {"source": path}} for path, text in KB.items()], indent=2
    ),
    "printed": "[" + each("Document(metadata={{'source': '{path}'}}, page_content='{text}')", ", ") + "]",
}
STYLES_UNDER_A_HEADING = {
    "file names": each("### {path}\n{text}"),
    "list": each("{n}. {path}: {text}", "\n"),
    "bullets": each("- [{path}] {text}", "\n"),
    "source after": each("Content: {text}\nSource: {path}"),
}
