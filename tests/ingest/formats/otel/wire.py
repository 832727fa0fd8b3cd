"""Exports built with OpenTelemetry's own protobuf definitions."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.traces import START, genai

TRACE_ID = bytes(range(16))
SERVICE = {"attributes": [{"key": "service.name", "value": {"string_value": "bot"}}]}
SAID = ("One?", "Yes.", "Two?", "No.", "Three?")


def pairs(attributes):
    return [
        {"key": key, "value": {"int_value" if isinstance(value, int) else "string_value": value}}
        for key, value in attributes.items()
    ]


def call(number, attributes=None, resource=SERVICE):
    """The export of a conversation's call, from 1 to 3."""
    span = {
        "trace_id": TRACE_ID,
        "span_id": number.to_bytes(8),
        "start_time_unix_nano": (START + number) * 10**9,
        "end_time_unix_nano": (START + number) * 10**9 + 1000,
        "attributes": pairs(attributes or genai(*SAID[: number * 2 - 1], tokens=number * 100)),
    }
    holder = {"resource": resource, "scope_spans": [{"spans": [span]}]}
    return ExportTraceServiceRequest(resource_spans=[holder]).SerializeToString()


def logged_question(number, words):
    record = {
        "trace_id": TRACE_ID,
        "span_id": number.to_bytes(8),
        "observed_time_unix_nano": (START + number) * 10**9,
        "event_name": "gen_ai.user.message",
        "body": {"kvlist_value": {"values": pairs({"content": words})}},
    }
    holder = {"resource": SERVICE, "scope_logs": [{"log_records": [record]}]}
    return ExportLogsServiceRequest(resource_logs=[holder]).SerializeToString()
