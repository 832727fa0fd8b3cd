"""`inspector record --otlp`: a loopback OTLP/HTTP receiver that writes each export as a line of OTLP JSON."""

import asyncio
import os
import socket
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from pathlib import Path

from aiohttp import web

from inspector.ingest.formats.otel.containers import raw_entries
from inspector.ingest.json_values import Json, RecordError, as_list, decode, encode, one_object
from inspector.ingest.sources.files import MAX_LINE_BYTES
from inspector.ingest.sources.otlp_protobuf import Signal, as_json
from inspector.present.figures import plural
from inspector.record import loopback
from inspector.record.call_log import tell
from inspector.record.compression import UnreadableBodyError, decompressed
from inspector.record.log_file import LogFile
from inspector.record.program import run_or_wait
from inspector.record.server import invite_body, listening

MAX_EXPORT_BYTES = 64 << 20
"""As sent and as unpacked. An SDK's batch of 512 spans fits if their prompts average 30,000 tokens."""

_PROTOBUF = "application/x-protobuf"
_JSON = "application/json"
_SIGNALS: dict[str, Signal | None] = {"/v1/traces": "traces", "/v1/logs": "logs", "/v1/metrics": None}
_CONTAINERS = {"traces": "resourceSpans", "logs": "resourceLogs"}
_ENTRY_NAMES = {"traces": "span", "logs": "log record"}
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_OPT_IN = "OTEL_SEMCONV_STABILITY_OPT_IN"
# Set only where the user has not set them.
_DEFAULTS = {
    # Milliseconds. The SDKs wait five seconds, which is long for someone who watches.
    "OTEL_BSP_SCHEDULE_DELAY": "500",
    "OTEL_BLRP_SCHEDULE_DELAY": "500",
    # Some instrumentations write several attributes for each message, and the SDKs keep only 128.
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "100000",
}


class _RefusedError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def _too_large() -> _RefusedError:
    reason = f"it is larger than {MAX_EXPORT_BYTES >> 20} MiB; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE"
    return _RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


class Receiver:
    """An export is answered only once it is in the file. The reader of spans sorts out late and repeated ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = LogFile(path)
        # One writer, so that decoding and the disk hold up no other connection.
        self._writer = ThreadPoolExecutor(1)
        self.received: Counter[Signal] = Counter()
        self.refused: Counter[str] = Counter()
        """Requests, by reason."""

    async def handle(self, request: web.BaseRequest) -> web.Response:
        try:
            await self._receive(request)
        except _RefusedError as refusal:
            self.refused[str(refusal)] += 1
            # Once a reason, because the terminal is the program's.
            if self.refused[str(refusal)] == 1:
                tell(f"an export was refused: {refusal}")
            return _answer(request, refusal.status, str(refusal))
        return _answer(request, HTTPStatus.OK, None)

    def close(self) -> None:
        self._writer.shutdown()
        self._file.close()

    def closing_line(self) -> str:
        counts = " and ".join(plural(self.received[signal], _ENTRY_NAMES[signal]) for signal in ("traces", "logs"))
        refusals = [f"refused {plural(count, 'export')}: {reason}" for reason, count in self.refused.items()]
        return "; ".join([f"recorded {counts} in {self._path}", *refusals])

    async def _receive(self, request: web.BaseRequest) -> None:
        if loopback.is_foreign(request.headers):
            raise _RefusedError(HTTPStatus.FORBIDDEN, "the Host and Origin must be localhost or 127.0.0.1")
        if request.path not in _SIGNALS:
            raise _RefusedError(HTTPStatus.NOT_FOUND, f"only {', '.join(_SIGNALS)} are served")
        if request.method != "POST":
            raise _RefusedError(HTTPStatus.METHOD_NOT_ALLOWED, "an export is a POST")
        if request.content_type not in (_PROTOBUF, _JSON):
            raise _RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"its type is neither {_PROTOBUF} nor {_JSON}")
        body = await _bounded_body(request)
        if signal := _SIGNALS[request.path]:
            encoding = request.headers.get("Content-Encoding", "")
            writing = self._writer.submit(self._write, signal, body, request.content_type, encoding)
            # A program that exits without waiting for the answer must not lose its last spans.
            await asyncio.shield(asyncio.wrap_future(writing))

    def _write(self, signal: Signal, body: bytes, content_type: str, encoding: str) -> None:
        export = _decoded(signal, body, content_type, encoding)
        entries = sum(1 for _ in raw_entries(export))
        if not entries:
            return
        line = encode(export)
        if len(line) >= MAX_LINE_BYTES:
            raise _too_large()
        try:
            self._file.append(line)
        except OSError as error:
            # On this status an exporter tries again.
            raise _RefusedError(HTTPStatus.SERVICE_UNAVAILABLE, f"cannot write the file: {error.strerror}") from None
        self.received[signal] += entries


async def _bounded_body(request: web.BaseRequest) -> bytes:
    if (request.content_length or 0) > MAX_EXPORT_BYTES:
        raise _too_large()
    await invite_body(request)
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        if len(body) > MAX_EXPORT_BYTES:
            raise _too_large()
    return bytes(body)


def _decoded(signal: Signal, body: bytes, content_type: str, encoding: str) -> Json:
    try:
        body = decompressed(body, encoding)
        if len(body) > MAX_EXPORT_BYTES:
            raise _too_large()
        export = as_json(body, signal) if content_type == _PROTOBUF else one_object(decode(body), "the body")
    except (UnreadableBodyError, RecordError) as error:
        raise _RefusedError(HTTPStatus.BAD_REQUEST, f"it cannot be read ({error})") from None
    container = _CONTAINERS[signal]
    if export and not isinstance(export.get(container), list):
        raise _RefusedError(HTTPStatus.BAD_REQUEST, f"it has no list of {container}")
    return {container: as_list(export.get(container))}


def _answer(request: web.BaseRequest, status: HTTPStatus, refusal: str | None) -> web.Response:
    """In the request's own encoding. A success is an empty message."""
    if request.content_type == _PROTOBUF:
        return web.Response(status=status, content_type=_PROTOBUF)
    return web.json_response({"message": refusal} if refusal else {}, status=status)


def variables_for(url: str, environment: Mapping[str, str]) -> dict[str, str]:
    """What sends an SDK's spans and log records here, with the prompts in them."""
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
    for signal in _CONTAINERS:
        # A signal's own variables outrank the general ones, and the user may have set them.
        variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT"] = f"{url}/v1/{signal}"
        variables[f"OTEL_EXPORTER_OTLP_{signal.upper()}_PROTOCOL"] = "http/protobuf"
        variables[f"OTEL_{signal.upper()}_EXPORTER"] = "otlp"
    if _CAPTURE not in environment:
        # New instrumentations take "true" for no content. Older ones take this value only with the latest conventions.
        variables[_CAPTURE] = "SPAN_ONLY"
        chosen = filter(None, environment.get(_OPT_IN, "").split(","))
        variables[_OPT_IN] = ",".join(dict.fromkeys([*chosen, "gen_ai_latest_experimental"]))
    return variables | {name: value for name, value in _DEFAULTS.items() if name not in environment}


def record(output: Path, command: Sequence[str], port: int) -> int:
    """Returns the exit code."""
    with loopback.listen(port) as listener, closing(Receiver(output)) as receiver:
        exit_code = asyncio.run(_serve(listener, receiver, command))
    if receiver.refused or not receiver.received or sys.stderr.isatty():
        tell(receiver.closing_line())
    if command and not receiver.received and not receiver.refused:
        tell("the program must set up an OpenTelemetry SDK with the OTLP/HTTP exporter, and no endpoint in its code")
    return exit_code


async def _serve(listener: socket.socket, receiver: Receiver, command: Sequence[str]) -> int:
    async with listening(listener, receiver.handle):
        return await run_or_wait(command, variables_for(loopback.url_of(listener), os.environ))
