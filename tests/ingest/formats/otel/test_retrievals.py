import json
from pathlib import Path

import pytest

from inspector.ingest.loader import Loader
from inspector.model.tokens import Tokenizer
from tests.rag import KB, QUESTION, each, tagged
from tests.traces import export, genai, run_json, span, write

SCORED = [(path, text, n / 10) for n, (path, text) in enumerate(KB.items(), 1)]


def flattened():
    attributes = {"openinference.span.kind": "RETRIEVER"}
    for n, (path, text, score) in enumerate(SCORED):
        fields = {"content": text, "score": score, "metadata": json.dumps({"file_path": path})}
        attributes |= {f"retrieval.documents.{n}.document.{name}": value for name, value in fields.items()}
    return attributes


def listed():
    documents = [{"id": path, "content": text, "score": score} for path, text, score in SCORED]
    return {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": json.dumps(documents)}


@pytest.mark.parametrize("attributes", [flattened(), listed()])
@pytest.mark.parametrize("context", [each("{text}", " "), tagged()])
def test_a_retrievers_span_gives_chunks_sources_and_scores(attributes, context):
    prompt = f"{context} {QUESTION}"
    later = genai(prompt, "At noon, from the north pier.", "Thanks")
    trace = write([export(span("call", 2, genai(prompt)), span("search", 1, attributes), span("next", 3, later))])
    for turn in (1, 2):
        blocks = run_json("show", trace, "--turn", turn)["blocks"][:4]
        assert [(block["source"], block["score"]) for block in blocks[:3]] == [(path, n) for path, _, n in SCORED]
        assert "".join(block["text"] for block in blocks) == prompt
        assert blocks[3]["text"] == QUESTION


def test_a_span_that_comes_after_its_call_has_the_file_read_again():
    trace = write([export(span("call", 2, genai(each("{text}"))))])
    loader = Loader(trace, Tokenizer("estimate"))
    loader.read(1)
    assert not loader.was_replaced()
    with trace.open("a") as file:
        file.write(json.dumps(export(span("search", 1, flattened()))) + "\n")
    loader.read(1)
    assert loader.was_replaced()


def test_a_retrievers_span_names_the_sources_that_a_tools_result_leaves_out():
    messages = [
        {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "a", "name": "ask", "arguments": {}}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "a", "response": each("{text}")}]},
    ]
    call = genai(QUESTION) | {"gen_ai.input.messages": json.dumps(messages)}
    Path("kb").mkdir()
    for path, text in KB.items():
        Path(path).write_text(text.replace("40", "25"))
    report = run_json("report", write([export(span("search", 1, flattened()), span("call", 2, call))]))
    assert [stale["source"] for stale in report["stale"]] == ["kb/ferries.md"]
