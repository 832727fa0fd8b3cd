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
    "json hits": json.dumps({"hits": [{"payload": {"path": path, "text": text}} for path, text in KB.items()]}),
    "json lines": "\n".join(json.dumps({"source": path, "content": text}) for path, text in KB.items()),
    "printed dictionaries": str([{"source": path, "text": text} for path, text in KB.items()]),
    "printed with scores": "["
    + each("(Document(metadata={{'source': '{path}'}}, page_content='{text}'), 0.5)", ", ")
    + "]",
    "printed one by one": each("page_content='{text}' metadata={{'source': '{path}'}}"),
    "printed": "[" + each("Document(metadata={{'source': '{path}'}}, page_content='{text}')", ", ") + "]",
}
STYLES_UNDER_A_HEADING = {
    "file names": each("### {path}\n{text}"),
    "list": each("{n}. {path}: {text}", "\n"),
    "bullets": each("- [{path}] {text}", "\n"),
    "source after": each("Content: {text}\nSource: {path}"),
    "json by source": json.dumps(KB),
    "fenced json": f"```json\n{NAMED_STYLES['json']}\n```",
}
# Each is the form of one chunk.
FORMS = [
    '<Document href="{path}"/>\n{text}\n</Document>',
    '<source id="{n}" name="{path}">{text}</source>',
    "<document>\n<content>{text}</content>\n<source>{path}</source>\n</document>",
    "<document>\nSource: {path}\n{text}\n</document>",
    '<file path="{path}"><![CDATA[{text}]]></file>',
    "SOURCE: {path}\nCONTENT:\n{text}",
    "Source [{n}]: {path}\n{text}",
    "Source: {path} (score: 0.{n}1)\n{text}",
    "[Source: {path}, page {n}]\n{text}",
    "[{n}] source={path} | score=0.{n}2\n{text}",
    "**Source**: `{path}`\n\n{text}",
    "Title: Leaflet\nSource: {path}\nContent: {text}",
    "[{n}] A leaflet of the harbour\nURL: {path}\n{text}",
    "[{n}] (source: {path}) {text}",
    "{n}. **{path}** (score 0.{n}5)\n{text}",
    "{n}. [Leaflet]({path})\n{text}",
    "{n}. {path}: {text}",
    "[{path}] {text}",
    "--- Document {n} ({path}) ---\n{text}",
    "[Chunk {n} from {path}]\n{text}",
    "From {path}:\n{text}",
    "Quelle: {path}\n{text}",
    "来源：{path}\n{text}",
    "- source: {path}\n  text: {text}",
    "topic: boats\nfile_path: {path}\ncolour: blue\n\n{text}",
    "file_path: {path}\n\nSource {n}:\n{text}",
    "{text}\nSource: {path}",
    "[{n}] {text} (Source: {path})",
]
KNOWLEDGE_BASES = {
    "plain": KB,
    "one file": dict([*KB.items()][:1]),
    "paragraphs": {path: "# Leaflet\n\n" + text.replace(". ", ".\n\n") for path, text in KB.items()},
    "questions": {path: f"Question: What about {path[3:6]}?\nAnswer: {text}" for path, text in KB.items()},
    "lists": {path: f"{text}\n1. Buy a ticket.\n2. Board the boat." for path, text in KB.items()},
    "code": {path: f"{text}\n\n```python\nimport ferry\n```" for path, text in KB.items()},
    "spaces": {path.replace("kb/", "Our files/Harbour "): text for path, text in KB.items()},
    "web": {f"https://example.org/{path[3:-3]}?v=1": text for path, text in KB.items()},
    "chinese": {
        "kb/渡轮.md": "夏季渡轮每四十分钟从北码头出发。自行车可以免费放在下层甲板。",
        "kb/票价.md": "日票售价十二克朗，适用于所有航线。六岁以下儿童无需购票。",
    },
}
