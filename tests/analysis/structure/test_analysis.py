import json

import pytest

from tests.traces import (
    assistant,
    block,
    chat,
    claude,
    codes,
    export,
    genai,
    load,
    prose,
    span,
    tool,
    tool_result,
    tool_use,
    user,
)

RULES = block("rules", "system", 100)


@pytest.mark.parametrize(
    ("code", "records"),
    [
        ("over-budget", [{"budget": 90, "blocks": [RULES]}]),
        ("over-budget", [{"model": "gpt-4o", "blocks": [block("a", "history", 150_000)]}]),
        ("no-reserve", [{"budget": 120, "reserve": 50, "blocks": [RULES]}]),
        ("severed-pair", [claude([user([tool_result("c", "orphan")])])]),
        ("severed-pair", [claude([user("Go."), assistant([tool_use("c")]), user("Stop.")])]),
        ("unstable-first", [{"blocks": [block("doc", "retrieval"), block("m", "memory", stable=True)]}]),
        ("system-evicted", [{"blocks": [RULES, block("q", "task")]}, {"blocks": [block("q", "task")]}]),
        ("task-evicted", [{"blocks": [RULES], "evicted": [block("q", "task")]}]),
        ("crowding-result", [{"blocks": [RULES, block("dump", "tool_output", 9000)]}]),
        ("unused-tools", [claude(chat(n), tools=[tool("idle")]) for n in (1, 2, 3)]),
        (
            "duplicate-content",
            [
                {
                    "blocks": [
                        block(name, lane, text=prose("Fact", 30))
                        for name, lane in (("m", "memory"), ("d", "retrieval"))
                    ]
                }
            ],
        ),
        (
            "buried",
            [
                {
                    "blocks": [
                        block("a", "history", 3000),
                        block("fact", "memory", 20, pinned=True),
                        block("b", "history", 3000),
                    ]
                }
            ],
        ),
        (
            "buried",
            [{"blocks": [block(f"d{n}", "retrieval", 2000, score=score) for n, score in enumerate((0.2, 0.9, 0.1))]}],
        ),
        ("question-not-last", [{"blocks": [block("q", "task"), block("doc", "retrieval")]}]),
        ("no-invalidation", [{"blocks": [block("doc", "retrieval", source={"uri": "kb/1"})]}]),
        (
            "silent-eviction",
            [
                {"blocks": [RULES, block("a", "history"), block("b", "history")]},
                {"blocks": [RULES], "evicted": [{"id": "a"}]},
            ],
        ),
    ],
)
def test_findings_about_assembly(code, records):
    assert codes(load(records)).count(code) == 1


def test_a_trace_that_never_reports_evictions_has_no_silent_one():
    assert "silent-eviction" not in codes(load([{"blocks": [RULES, block("a", "history")]}, {"blocks": [RULES]}]))


def test_a_result_whose_call_the_server_holds_is_not_severed():
    output = {"type": "function_call_output", "call_id": "c", "output": "ok"}
    assert codes(load([{"model": "m", "previous_response_id": "r0", "input": [output]}])) == []


def test_a_what_if_severs_no_pair_whose_call_had_no_id_in_the_recording():
    call = {"role": "assistant", "parts": [{"type": "tool_call", "name": "search", "arguments": {}}]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c", "response": prose("A hit", 3000)}]}
    attributes = genai("go") | {"gen_ai.input.messages": json.dumps([call, result]), "gen_ai.usage.input_tokens": 3010}
    what_if = load([export(span("a", 0, attributes))]).simulate(budget=2000, policy="pack")
    assert ([each.how for each in what_if.turns[0].evicted], "severed-pair" in codes(what_if)) == (["truncated"], False)
