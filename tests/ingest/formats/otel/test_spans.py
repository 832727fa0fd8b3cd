import json

import inspector
from inspector.ingest.formats.otel.spans import OtelReader
from inspector.ingest.formats.reader import Preview, Score
from tests.ingest.providers.wire import fed
from tests.traces import data, export, genai, load, span, texts, write


def test_a_call_on_nested_spans_is_one_turn_and_an_agents_sum_is_none():
    wrapper = {"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 100}
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 220}
    spans = [
        span("c", 0, genai("hi"), "b"),
        span("b", 0, wrapper, "a"),
        span("d", 5, genai("hi", "yes", "more", tokens=120), "a"),
        span("a", 0, agent),
    ]
    for records in ([export(*reversed(spans))], [export(each) for each in spans]):
        assert [(turn.thread.name, turn.tokens) for turn in load(records).turns] == [("t1", 100), ("t1", 120)]


def test_a_laid_out_document_is_sorted_and_indexed_keys_are_numbers():
    said = {
        f"llm.input_messages.{n}.message.{key}": value
        for n in range(12)
        for key, value in (("role", "user"), ("content", f"m{n}"))
    }
    path = write([])
    path.write_text(
        json.dumps(
            [
                export(span("b", 9, {"openinference.span.kind": "LLM"} | dict(sorted(said.items())))),
                export(span("a", 0, genai("hi"))),
            ],
            indent=2,
        )
    )
    assert [texts(turn) for turn in inspector.load(path).turns] == [["hi"], [f"m{n}" for n in range(12)]]


def test_a_span_without_content_is_all_unrecorded():
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 700}
    report = data(
        [export(span("a", 0, attributes)), export(span("b", 1, attributes | {"gen_ai.usage.input_tokens": 900}))]
    )
    assert [(turn["lanes"]["unrecorded"], turn["evicted"]) for turn in report["turns"]] == [(700, []), (900, [])]
    assert report["findings"] == []


def test_usage_is_taken_from_the_span_above_or_below():
    said = {"gen_ai.input.messages": genai("hi")["gen_ai.input.messages"]}
    counted = {"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 70}
    for outer, inner in ((said, counted), (counted, said)):
        (turn,) = fed(OtelReader, [export(span("a", 0, outer), span("b", 0, inner, "a"))]).turns
        assert (texts(turn), turn.tokens) == (["hi"], 70)


def test_spans_that_are_each_others_parent_are_one_call():
    assert len(fed(OtelReader, [export(span("a", 0, genai("hi"), "b"), span("b", 0, genai("hi"), "a"))]).turns) == 1


def test_each_instrumentation_has_threads_of_its_own():
    scopes = [{"scope": {"name": name}, "spans": [span(name, 0, genai("hi"))]} for name in "ab"]
    turns = fed(OtelReader, [{"resourceSpans": [{"scopeSpans": scopes}]}]).turns
    assert [turn.thread.name for turn in turns] == ["t1", "t2"]


def test_a_malformed_span_costs_only_itself():
    bad = span("a", 0, {"gen_ai.input.messages": "[{cut"})
    record = export(bad, span("b", 1, genai("hi")))
    trace = fed(OtelReader, [record])
    assert (len(trace.turns), trace.skipped) == (1, [(1, "a model span has malformed messages")])
    assert OtelReader.preview([record]) == Preview(prompt="hi")


def test_an_error_is_a_failure_only_without_usage():
    error = {"status": {"code": "STATUS_CODE_ERROR"}}
    record = export(span("a", 0, genai("hi", tokens=0)) | error, span("b", 1, genai("hi")) | error)
    assert [turn.failed for turn in fed(OtelReader, [record]).turns] == [True, False]


def test_scores():
    scores = [OtelReader.score([{}, record]) for record in (export(), span("a", 0, {}), {"data": [{"id": 1}]})]
    assert scores == [Score.CERTAIN, Score.LIKELY, Score.NO]
