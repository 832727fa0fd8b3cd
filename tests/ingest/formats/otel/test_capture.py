import json

import pytest

from tests.ingest.formats.otel.flat import calls, counted, seen
from tests.traces import genai, run, write

LONG = "Keep to the rules. " * 400


def flat(*said, first=0):
    attributes = {"openinference.span.kind": "LLM"}
    for number, words in enumerate(said, first):
        attributes[f"llm.input_messages.{number}.message.role"] = "user"
        attributes[f"llm.input_messages.{number}.message.content"] = words
    return attributes


def listed(value):
    return {"gen_ai.input.messages": value}


NOT_CAPTURED = {
    "redacted": flat("__REDACTED__"),
    "scrubbed": flat("hi", "[Scrubbed due to 'password']"),
    "redacted list": listed("[REDACTED]"),
    "empty list": listed("[]"),
    "parts without text": listed(json.dumps([{"role": "user", "parts": [{"type": "text"}]}])),
    "cut list": listed(genai(LONG)["gen_ai.input.messages"][:999]),
    "cut tools": genai("hi") | {"gen_ai.tool.definitions": '[{"name": "f'},
    "cut at a usual limit": flat(LONG[:1024], "hi"),
    "cut like the request": flat(LONG[:7001]) | {"input.value": json.dumps({"messages": [LONG]})[:7001]},
    "first attributes dropped": flat("hi", first=9),
}


@pytest.mark.parametrize("case", NOT_CAPTURED)
def test_text_that_is_not_whole_is_not_captured(case):
    assert calls([seen("a", 0, 1, NOT_CAPTURED[case] | counted(2000))]) == [([], 2000)]


def test_a_span_that_is_full_and_lacks_its_counts_has_lost_its_last_messages():
    full = flat(*map(str, range(63))) | {"llm.model_name": "m"}
    assert (len(full), calls([seen("a", 0, 1, full)])) == (128, [([], None)])
    sound = flat(*map(str, range(63))) | {"llm.token_count.prompt": 300}
    assert calls([seen("a", 0, 1, sound)]) == [(list(map(str, range(63))), 300)]


def test_a_round_length_that_the_count_bears_out_is_no_cut():
    assert calls([seen("a", 0, 1, flat(LONG[:1024]) | counted(260))]) == [([LONG[:1024]], 260)]


def test_a_check_cannot_pass_once_the_prompt_has_outgrown_the_limit():
    whole = [seen("a", 0, 1, genai("Use SQLite.")), seen("b", 2, 3, genai("Use SQLite.", "Yes.", "Go.", tokens=120))]
    cut = seen("c", 4, 5, NOT_CAPTURED["cut list"] | counted(2000))
    for assertion in (["--keep", "Use SQLite"], ["--stable-prefix"]):
        assert run("check", write(whole), *assertion).exit_code == 0
        assert run("check", write([*whole, cut]), *assertion).exit_code != 0
