from inspector.ingest.formats.otel.containers import spans_in
from tests.traces import START


def test_a_jaeger_export():
    raw = {
        "traceID": "t",
        "spanID": "b",
        "references": [{"spanID": "a"}],
        "startTime": START * 10**6,
        "duration": 1_500_000,
        "tags": [{"key": "n", "type": "int64", "value": 5}],
    }
    (found,) = spans_in({"data": [{"spans": [raw]}]})
    assert (found.id, found.parent, found.attributes) == (("t", "b"), ("t", "a"), {"n": 5})
    assert (found.start, found.end) == (START, START + 1.5)


def test_the_sdks_own_dump_with_details_in_an_event():
    details = {"name": "gen_ai.client.inference.operation.details", "attributes": {"a": "event", "b": "event"}}
    raw = {
        "context": {"trace_id": "t", "span_id": "a"},
        "attributes": {"a": "span"},
        "events": [{"name": "x"}, details],
    }
    (found,) = spans_in(raw)
    assert (found.id, found.parent, found.attributes) == (("t", "a"), None, {"a": "span", "b": "event"})


def test_typed_values_are_unwrapped():
    pair = {"key": "b", "value": {"boolValue": True}}
    value = {"arrayValue": {"values": [{"stringValue": "x"}, {"kvlistValue": {"values": [pair]}}]}}
    (found,) = spans_in({"spanId": "s", "attributes": [{"key": "a", "value": value}]})
    assert found.attributes == {"a": ["x", {"b": True}]}
