import json

import pytest

import inspector
from inspector.ingest.formats.otel.spans import OtelReader
from inspector.ingest.formats.reader import Preview, Score
from inspector.ingest.loader import Loader
from inspector.model.tokens import Tokenizer
from tests.ingest.formats.otel.flat import counted, seen, threads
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


def test_a_malformed_span_costs_only_itself():
    bad = span("a", 0, {"gen_ai.input.messages": "[7]"})
    record = export(bad, span("b", 1, genai("hi")))
    trace = fed(OtelReader, [record])
    assert (len(trace.turns), trace.skipped) == (1, [(1, "a model span has malformed messages")])
    assert OtelReader.preview([record]) == Preview(prompt="hi")


def test_a_span_with_an_error_is_a_failed_call():
    error = {"status": {"code": "STATUS_CODE_ERROR"}}
    record = export(span("a", 0, genai("hi", tokens=0)) | error, span("b", 1, genai("hi")) | error)
    assert [turn.failed for turn in fed(OtelReader, [record]).turns] == [True, True]


def test_scores():
    scores = [OtelReader.score([{}, record]) for record in (export(), span("a", 0, {}), {"data": [{"id": 1}]})]
    assert scores == [Score.CERTAIN, Score.LIKELY, Score.NO]


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.operation.name": "chat", "vendor.prompt": "hi"},
        {"langfuse.observation.type": "generation", "langfuse.observation.input": "hi"},
        {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 900},
    ],
)
def test_a_call_that_cannot_be_read_is_listed_as_skipped(attributes):
    trace = fed(OtelReader, [seen("a", 0, 1, genai("hi")), seen("b", 2, 3, attributes)])
    assert (len(trace.turns), [skipped.line for skipped in trace.skipped]) == (1, [2])


def test_what_decides_the_price_is_passed_on():
    attributes = counted(2000, read=0, write=1500) | {
        "gen_ai.response.model": "answering",
        "gen_ai.provider.name": "aws.bedrock",
        "url.full": "https://example.com:8443/v1/messages",
        "anthropic.response.service_tier": "priority",
        "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 1000,
    }
    (turn,) = fed(OtelReader, [seen("a", 0, 1, attributes)]).turns
    assert (turn.model, turn.host, turn.upstream) == ("m", "example.com", "aws.bedrock")
    assert (turn.usage.model, turn.usage.tier, turn.usage.long_write) == ("answering", "priority", 1000)


@pytest.mark.parametrize("name", ["user.id", "session.id", "gen_ai.conversation.id", "ai.telemetry.metadata.userId"])
def test_an_id_on_a_later_ancestor_keeps_equal_openings_apart(name):
    records = []
    for start, said in enumerate([["hi"], ["hi"], ["hi", "yes", "more"], ["hi", "yes", "other"]]):
        records.append(seen(f"call{start}", start, start + 0.5, genai(*said), parent=f"run{start}"))
        records.append(seen(f"run{start}", start, start + 0.6, {name: ("ann", "bob")[start % 2]}))
    assert threads(records) == ["t1", "t2", "t1", "t2"]


def test_calls_without_text_follow_their_ids_across_traces():
    records = [
        seen("a", 0, 1, counted(100) | {"session.id": "x"}, trace="one"),
        seen("b", 2, 3, counted(100) | {"session.id": "y", "gen_ai.response.id": "r"}, trace="one"),
        seen("c", 4, 5, counted(200) | {"session.id": "x"}, trace="two"),
        seen("d", 6, 7, counted(200) | {"gen_ai.request.previous_response.id": "r"}, trace="three"),
    ]
    assert threads(records) == ["trace-one", "trace-one-2", "trace-one", "trace-one-2"]


def test_following_shows_each_call_at_once_and_reads_again_when_a_later_line_changes_one():
    records = [
        seen("a", 0, 1, counted(100), by="sdk"),
        seen("b", 2, 3, counted(120), by="sdk"),
        seen("c", 0, 1, genai("hi"), by="framework"),
    ]
    path = write([], "growing.jsonl")
    loader = Loader(path, Tokenizer("estimate"))
    states = []
    for record in records:
        with path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        loader.read(60)
        states.append((len(loader.trace.turns), loader.was_replaced()))
    assert states == [(1, False), (2, False), (2, True)]
    assert [texts(turn) for turn in inspector.load(path).turns] == [["hi"], []]
