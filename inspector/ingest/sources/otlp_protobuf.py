"""OTLP's protocol buffers as OTLP's JSON, which is what the reader of spans takes."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, Literal

from inspector.ingest.json_values import Json, RecordError, encode
from inspector.ingest.sources.files import MAX_LINE_BYTES, TraceFile
from inspector.ingest.sources.temporary_copy import BrokenOffError
from inspector.model.patterns import lazy_pattern

if TYPE_CHECKING:
    from google.protobuf.message import Message

Signal = Literal["traces", "logs"]

_LENGTH = r"[\x80-\xff]{0,4}[\x00-\x7f]"
# A resource's first attribute, or with none its first scope. A Collector's file has a length before each message.
_START = lazy_pattern(rf"(?s)(?:.{{4}})?\n{_LENGTH}(?:(?:\n{_LENGTH}){{3}}[\w.]+\x12|(?:\n\x00)?\x12{_LENGTH}[\n\x12])")
_START_BYTES = 512
_RESOURCE_TAG = b"\n"
_LENGTH_PREFIX_BYTES = 4
# A varint has seven bits in a byte, and the eighth says that more follow. Five bytes hold any length.
_VARINT_SHIFTS = range(0, 35, 7)
_MORE = 0x80
_ID_KEYS = ("traceId", "spanId", "parentSpanId")
_ID_HOLDERS = ("resourceSpans", "scopeSpans", "spans", "links", "resourceLogs", "scopeLogs", "logRecords")
_ID_BYTES = (16, 8)
"""Of a trace's id and a span's."""


def is_otlp(file: TraceFile) -> bool:
    start = file.start(_START_BYTES)
    # The first test spares nearly every run the compiling of the expression.
    return b"\x12" in start and _START.match(start.decode("latin-1")) is not None


def json_lines(file: TraceFile) -> Iterator[bytes]:
    """A line for each resource, in one export or in several in a row."""
    with file.open() as stream:
        while export := _next_resource(stream):
            yield encode(_of_unknown_signal(export)) + b"\n"


def as_json(export: bytes, signal: Signal) -> Json:
    """Raises `RecordError` if it is not an export of that signal."""
    return _as_dict(_parsed(export, signal))


def _next_resource(stream: BinaryIO) -> bytes:
    """With its tag and length, which makes it an export by itself. Empty at the end of the file."""
    head = stream.read(1)
    if head and head != _RESOURCE_TAG:
        stream.read(_LENGTH_PREFIX_BYTES - 1)
        head = stream.read(1)
        if head != _RESOURCE_TAG:
            raise BrokenOffError("the protobuf data is damaged")
    if not head:
        return b""
    length = 0
    for shift in _VARINT_SHIFTS:
        head += stream.read(1)
        length |= (head[-1] & ~_MORE) << shift
        if head[-1] < _MORE:
            break
    if length > MAX_LINE_BYTES:
        raise BrokenOffError(f"a protobuf message is larger than {MAX_LINE_BYTES >> 20} MiB")
    content = stream.read(length)
    if len(content) < length:
        raise BrokenOffError("the protobuf data is cut short")
    return head + content


def _of_unknown_signal(export: bytes) -> Json:
    """The signals differ only from the entries down, so each is tried, and known by what its entries must have."""
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    with suppress(DecodeError):
        traces = TracesData.FromString(export)
        spans = [span for scope in traces.resource_spans[0].scope_spans for span in scope.spans]
        if all((len(span.trace_id), len(span.span_id)) == _ID_BYTES for span in spans):
            return _as_dict(traces)
    with suppress(DecodeError):
        logs = LogsData.FromString(export)
        records = [record for scope in logs.resource_logs[0].scope_logs for record in scope.log_records]
        if all(record.time_unix_nano or record.observed_time_unix_nano for record in records):
            return _as_dict(logs)
    with suppress(DecodeError):
        metrics = MetricsData.FromString(export)
        entries = [metric for scope in metrics.resource_metrics[0].scope_metrics for metric in scope.metrics]
        if all(metric.WhichOneof("data") for metric in entries):
            return {"resourceMetrics": []}
    raise BrokenOffError("the protobuf data is damaged")


def _parsed(export: bytes, signal: Signal) -> Message:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        return TracesData.FromString(export) if signal == "traces" else LogsData.FromString(export)
    except DecodeError:
        raise RecordError(f"not an OTLP export of {signal}") from None


def _as_dict(message: Message) -> Json:
    from google.protobuf.json_format import MessageToDict

    export = MessageToDict(message, use_integers_for_enums=True)
    _write_ids_in_hex(export)
    return export


def _write_ids_in_hex(holder: Json) -> None:
    """Here alone OTLP's JSON departs from protobuf's own, which has bytes in base64."""
    for key in holder.keys() & _ID_KEYS:
        holder[key] = base64.b64decode(holder[key]).hex()
    for key in holder.keys() & _ID_HOLDERS:
        for inner in holder[key]:
            _write_ids_in_hex(inner)
