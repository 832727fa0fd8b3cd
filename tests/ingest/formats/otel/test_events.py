from itertools import permutations

from tests.ingest.formats.otel.flat import calls, counted, seen, turns
from tests.traces import START, genai, load, texts

DETAILS = "gen_ai.client.inference.operation.details"


def logged(name, span_id, *, attributes=None, **body):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in body.items()]
    record = {
        "traceId": "t",
        "spanId": span_id,
        "timeUnixNano": str(START * 10**9),
        "eventName": name,
        "attributes": attributes,
        "body": {"kvlistValue": {"values": pairs}},
    }
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}


def test_a_log_record_gives_its_span_the_text_before_or_after_it():
    records = [logged(DETAILS, "a", attributes=genai("hi")), seen("a", 0, 1, counted(100))]
    for order in permutations(records):
        assert [(texts(turn), turn.latency) for turn in load(order).turns] == [(["hi"], 1)]


def test_a_log_record_needs_no_span():
    assert calls([logged(DETAILS, "", attributes=genai("hi")), logged("other", "")]) == [(["hi"], 100)]


def test_a_record_for_each_message():
    records = [
        logged("gen_ai.system.message", "a", content="Rules."),
        logged("gen_ai.user.message", "a", content="hi"),
        logged("gen_ai.choice", "a", message="yes"),
        seen("a", 0, 1, counted(100)),
    ]
    (turn,) = turns(records)
    assert (texts(turn), [block.text for block in turn.reply]) == (["Rules.", "hi"], ["yes"])


def test_records_without_their_text_are_not_captured():
    assert calls([logged("gen_ai.user.message", "a"), seen("a", 0, 1, counted(100))]) == [([], 100)]


def test_events_on_the_span_itself():
    for event in (
        {"name": DETAILS, "attributes": genai("hi")},
        {"name": "gen_ai.user.message", "attributes": {"content": '[{"text": "hi"}]'}},
    ):
        assert calls([seen("a", 0, 1, counted(70)) | {"events": [event]}]) == [(["hi"], 70)]
