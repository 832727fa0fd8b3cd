import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.ingest import splitting
from inspector.ingest.block_factory import BlockFactory
from tests.rag import FORMS, KB, KNOWLEDGE_BASES, NAMED_STYLES, QUESTION, STYLES_UNDER_A_HEADING, each
from tests.traces import REAL, gpt, needs_real_traces, run, run_json, user, write

TEMPLATES = {
    "heading": "Context:\n{context}\n\nQuestion: {question}",
    "tag": "<context>\n{context}\n</context>\n\n{question}",
    "langchain hub": "Use the following pieces of retrieved context to answer the question.\n"
    "Question: {question} \nContext: {context} \nAnswer:",
    "langchain qa": "Use the following pieces of context to answer the question at the end. Be honest.\n\n"
    "{context}\n\nQuestion: {question}\nHelpful Answer:",
    "langchain chat": "{question}\nUse the following pieces of context to answer. \nBe honest.\n"
    "----------------\n{context}",
    "based on": "Answer the question based only on the following context:\n{context}\n\nQuestion: {question}\n",
    "llamaindex query": "Context information is below.\n---------------------\n{context}\n---------------------\n"
    "Given the context information and not prior knowledge, answer the query.\nQuery: {question}\nAnswer: ",
    "llamaindex condense": "Be kind.\n\n  Here are the relevant documents for the context:\n\n  {context}\n\n"
    "  Instruction: Based on the above documents, answer this. {question}",
    "markdown": "Be brief.\n\n## Retrieved documents\n\n{context}\n\n## Question\n{question}",
    "llamaindex refine": "{question} Using the context below, refine the answer.\n\n-----\n{context}\n-----\n"
    "Existing Answer:\nAt noon.\n-----\n",
    "after examples": "Given the following extracted parts of a long document, reply.\n\nQUESTION: Why?\n=========\n"
    "Content: So.\nSource: 1-pl\n=========\nFINAL ANSWER: So.\n\n"
    "QUESTION: {question}\n=========\n{context}\n=========\n",
    "on one line": "Context: {context}\n\nQuestion: {question}",
    "indented": "\n    Be kind.\n\n    Context:\n    {context}\n\n    Question: {question}\n    ",
    "order after": "Answer from the context below.\n\nContext:\n{context}\n\n"
    "If the answer is not there, say so. {question}",
    "begin and end": "--- BEGIN CONTEXT ---\n{context}\n--- END CONTEXT ---\n\n{question}",
    "quotes": 'Use the articles below to answer.\n\nArticles:\n"""\n{context}\n"""\n\nQuestion: {question}',
    "german": "Kontext:\n{context}\n\nFrage: {question}",
    "french": "Contexte :\n{context}\n\nQuestion : {question}",
    "chinese": "上下文：\n{context}\n\n问题：{question}",
    "open end": "Relevant documents:\n{context}\n\n{question}",
}


def pieces(role, text):
    blocks = BlockFactory().text(role, text)
    assert "".join(block.text for block in blocks) == text
    return blocks


def chunks(role, text):
    return [(block.source and block.source.uri, block.chunk) for block in pieces(role, text) if block.chunk]


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_style_is_found_in_every_template(template):
    for role in ("system", "user"):
        for name, context in (NAMED_STYLES | STYLES_UNDER_A_HEADING | {"plain": each("{text}")}).items():
            text = TEMPLATES[template].format(context=context, question=QUESTION)
            expected = [(None if name == "plain" else path, words) for path, words in KB.items()]
            assert chunks(role, text) == expected, name
            assert [block.lane for block in pieces(role, text) if QUESTION in block.text] in (["system"], ["history"])


@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_read_whatever_its_chunks_hold(form):
    for name, kb in KNOWLEDGE_BASES.items():
        text = TEMPLATES["heading"].format(context=each(form, kb=kb), question=QUESTION)
        assert chunks("user", text) == list(kb.items()), name
    text = TEMPLATES["heading"].format(context=each(form), question=QUESTION)
    assert chunks("user", text.replace("\n", "\r\n")) == list(KB.items())


@pytest.mark.parametrize(
    "context",
    [
        each("{text}", "\n---\n"),
        each("{text}", "\n"),
        each("- {text}", "\n"),
        each("{n}. {text}", "\n"),
        each("Document {n}:\n{text}"),
        each("    {text}", "\n"),
        each("[CONTEXT {n}]:\n{text}\n[END CONTEXT {n}]"),
        each("--- Document {n} ---\n{text}\n--- End of document {n} ---"),
        str(list(KB.values())),
    ],
)
def test_chunks_without_sources_are_found_under_a_heading(context):
    text = TEMPLATES["heading"].format(context=context, question=QUESTION)
    assert chunks("user", text) == [(None, words) for words in KB.values()]


def test_dspys_fields_announce_chunks():
    listed = each("[{n}] «{text}»", "\n")
    text = f"[[ ## context ## ]]\n{listed}\n\n[[ ## question ## ]]\n{QUESTION}\n\nRespond with the output fields."
    assert chunks("user", text) == [(None, f"«{words}»") for words in KB.values()]
    assert [block.lane for block in pieces("user", text)] == ["retrieval"] * len(KB) + ["history"]


def test_named_passages_under_sources_are_chunks_only_after_a_question():
    listed = each("{path}: {text}", "\n")
    assert chunks("user", f"{QUESTION}\n\nSources:\n{listed}") == list(KB.items())
    assert chunks("user", f"Tidy these.\n\nSources:\n{listed}") == []
    assert chunks("user", f"{QUESTION}\n\nSources:\n" + each("https://a.org/{path}: {text}", "\n")) == []


def test_short_paragraphs_are_chunks_if_a_question_follows():
    kb = {path: text.split(". ")[0] + "." for path, text in KB.items()}
    text = TEMPLATES["heading"].format(context=each("{text}", kb=kb), question=QUESTION)
    assert chunks("user", text) == [(None, words) for words in kb.values()]


def test_a_chunk_may_be_a_message_of_its_own():
    for role in ("system", "user", "assistant"):
        assert chunks(role, each("Source: {path}\n{text}", kb=KNOWLEDGE_BASES["one file"])) == list(KB.items())[:1]
    assert chunks("user", "Source: notes.md\nI need this turned into a table with a row for each of the piers.") == []


def test_a_source_after_a_paragraph_is_never_given_to_the_next():
    text = each("{text}\nSource: {path}") + "\n\nTell me all that these three leaflets have to say about boats."
    assert chunks("user", text) == []


def test_a_question_between_two_sets_of_chunks_is_part_of_neither():
    asked = TEMPLATES["heading"].format(context=NAMED_STYLES["source lines"], question=QUESTION)
    assert chunks("user", f"{asked}\n\n{asked}") == list(KB.items()) * 2


@pytest.mark.parametrize("style", NAMED_STYLES)
def test_chunks_that_name_their_sources_need_no_heading(style):
    assert chunks("user", f"{NAMED_STYLES[style]}\n\n{QUESTION}") == list(KB.items())
    assert chunks("system", f"Be brief.\n\n{NAMED_STYLES[style]}\n\nNever guess.") == list(KB.items())


def test_an_assistant_message_is_split_only_if_it_starts_with_chunks():
    assert chunks("assistant", "Context:\n" + NAMED_STYLES["numbered"]) == list(KB.items())
    assert chunks("assistant", "I found these.\n\n" + NAMED_STYLES["numbered"]) == []


@pytest.mark.parametrize(
    "memory",
    [
        "<memory>\nIda has a bicycle.\n</memory>",
        "User memories:\n- Ida has a bicycle.",
        "## Long-term memory\n\n- Ida has a bicycle.",
        "What you know about the user:\r\nIda has a bicycle.",
        "Below are a set of relevant dialogues retrieved:\n\nUSER: Hi\n\nThe end of the retrieved message dialogues.",
    ],
)
def test_memory_is_a_block_of_its_own(memory):
    blocks = pieces("system", f"Be brief.\n{memory}\n\nNever guess.")
    assert [(block.lane, block.text.strip()) for block in blocks[1:]] == [
        ("memory", memory),
        ("system", "Never guess."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        each("{text}"),
        each("{n}. {text}", "\n") + "\n\nWhich is wrong?",
        "Context:\nI run a ferry line, and my timetable has grown far too long for anyone to read on the pier.\n\n"
        + each("{text}")
        + "\n\nQuestion: what now?",
        "## Context\n\n" + each("{text}") + "\n\n## Plan\n\nRewrite it.",
        "<context>\nThe harbour is small.\n</context>\n<task>Write a poem.</task>",
        "# Context from my editor:\n\n## Open file: a.py\n\n## Request:\n" + each("{text}"),
        "Why does this not parse?\n```xml\n" + NAMED_STYLES["tags"] + "\n```",
        "Fix this.\n```json\n" + NAMED_STYLES["json"] + "\n```",
        "Wrap each in `<doc>` and `</doc>`.",
        'T = """Use the following pieces of context to answer.\n\n{context}\n\nQuestion: {question}"""',
        "docs = " + NAMED_STYLES["printed"],
        "As shown in [1] and [2].\n\nSources:\n[1] https://example.org/a\n[2] https://example.org/b",
        "File: a.py\nimport os\nprint(os.name, 'and a few more words to make it long')\n\nSource: b.py\nimport sys",
        "Context:\n" + each("- src/boat{n}.py: {text}", "\n") + "\n\nQuestion: which of them is wrong?",
        "Context:\n- Python 3.11\n- A slow server\n\nQuestion: why?",
        "Change these.\n" + each("{n}. {path}: {text}", "\n"),
        "Answer using the provided context. Follow these rules:\n" + each("{n}. {text}", "\n"),
        "Sources:\n" + each("[{n}] {text}", "\n"),
        'Documents come as <document source="a.md">...</document>. Cite them.',
        "Make a table of " + json.dumps([{"source": "phone", "text": text} for text in KB.values()]),
        "def ask(\n    context: str,\n    query: str,\n):\n    return '" + NAMED_STYLES["tags"] + "'",
        "Documentation\n=====\n\nhttps://example.org/a\n\n" + each("{text}"),
        "# Memory\nKeep notes in a file, and read them at the start.",
        "Answer using the provided context.\n\nBe polite to everyone.\n\nNever guess.",
        json.dumps([{"role": "user", "content": text, "source": path} for path, text in KB.items()]),
    ],
)
def test_prose_and_code_stay_whole(text):
    assert len(pieces("user", text)) == len(pieces("system", text)) == 1
    assert pieces("user", text)[0].lane == "history"


FRAGMENTS = ["Context:", "\n", "\n\n", "<doc>", "</doc>", "<memory>", "</memory>", "<context>", "</context>", "---"]
FRAGMENTS += ["Source: a.md", "[1] ", "Question:", "Content: ", "```", "Memory:", '[{"text": "a"}]', *KB.values(), " "]


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=25), st.sampled_from(["user", "system", "assistant"]))
def test_the_pieces_are_always_the_text(fragments, role):
    assert all(block.text for block in pieces(role, "".join(fragments)))


def test_a_house_style_comes_from_the_config(tmp_path):
    config = tmp_path / "house.toml"
    config.write_text("[[split]]\npattern = '@@ (?P<source>\\S+) (?P<score>\\S+)\\n(?P<text>.*?)\\n@@end'\n")
    trace = write([gpt([user(each("@@ {path} 0.{n}\n{text}\n@@end") + QUESTION)])])
    blocks = run_json("show", trace, "--turn", 1, "--config", config)["blocks"]
    assert [(block["source"], block["score"]) for block in blocks[1:4]] == list(zip(KB, (0.1, 0.2, 0.3), strict=True))
    assert (blocks[4]["lane"], blocks[4]["text"], blocks[4]["source"]) == ("task", QUESTION, None)


@pytest.mark.parametrize("rule", ["", "pattern = '('", "pattern = '(?P<file>a)'", "pattern = 'a'\nlane = 'tools'"])
def test_a_bad_house_style_is_refused(tmp_path, rule):
    config = tmp_path / "house.toml"
    config.write_text(f"[[split]]\n{rule}\n")
    result = run("report", write([gpt([user("Hi")])]), "--config", config)
    assert result.exit_code == 2
    assert "split" in result.output


@needs_real_traces
def test_nothing_in_the_real_traces_is_taken_for_a_chunk(monkeypatch):
    """None of them is of a program that pastes chunks. So their blocks, and what is predicted of them, are as sent."""
    results = []
    find_pasted = splitting.find_pasted

    def watched(*arguments):
        results.append(find_pasted(*arguments))
        return results[-1]

    monkeypatch.setattr(splitting, "find_pasted", watched)
    for path in REAL.rglob("*.json*"):
        with contextlib.suppress(inspector.InspectorError):
            inspector.load(path)
    assert results
    assert not any(results)


def test_plain_markdown_documents_are_split_at_their_titles():
    text = TEMPLATES["based on"].format(context=each("# Leaflet {n}\n\n{text}\n\nAsk the crew."), question=QUESTION)
    assert [words.split("\n")[0] for _, words in chunks("user", text)] == [f"# Leaflet {n}" for n in (1, 2, 3)]
