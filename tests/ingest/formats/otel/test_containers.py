import pytest

from inspector.ingest.formats.otel.containers import entries_in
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
    (found,) = entries_in({"data": [{"spans": [raw]}]})
    assert (found.id, found.parent, found.attributes) == (("t", "b"), ("t", "a"), {"n": 5})
    assert (found.start, found.end) == (START, START + 1.5)


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ({"status": {"code": 2}}, True),
        ({"status": {"code": "STATUS_CODE_ERROR"}}, True),
        ({"status": {"status_code": "ERROR"}}, True),
        ({"tags": [{"key": "error", "value": True}]}, True),
        ({"attributes": {"error.type": "RateLimitError"}}, True),
        ({"status": {"status_code": "UNSET"}}, False),
        ({"status": {"code": 1}}, False),
    ],
)
def test_each_exporters_way_to_mark_an_error(fields, failed):
    (found,) = entries_in({"context": {"trace_id": "t", "span_id": "a"}} | fields)
    assert (found.id, found.parent, found.failed) == (("t", "a"), None, failed)


def test_typed_values_are_unwrapped():
    pair = {"key": "b", "value": {"boolValue": True}}
    value = {"arrayValue": {"values": [{"stringValue": "x"}, {"kvlistValue": {"values": [pair]}}]}}
    (found,) = entries_in({"spanId": "s", "attributes": [{"key": "a", "value": value}]})
    assert found.attributes == {"a": ["x", {"b": True}]}
