"""One call that the proxy or the tap saw, and the line that it becomes."""

from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

import msgspec
from yarl import URL

from inspector.ingest.json_values import Json, RecordError, decode, encode
from inspector.record.compression import UnreadableBodyError, decompressed
from inspector.record.credentials import Credentials


class Question(msgspec.Struct, frozen=True, kw_only=True):
    """The request, as it goes upstream."""

    url: URL
    own_path: str
    """The end of the URL's path, which the client added to the upstream's."""
    headers: list[tuple[str, str]]
    client_headers: list[tuple[str, str]]
    """As they came, with any key that the upstream's own has replaced."""
    body: bytes
    encoding: str
    time: float


class Answer(msgspec.Struct, kw_only=True):
    """Filled in as the response passes."""

    status: int | None = None
    encoding: str = ""
    chunks: list[bytes] = []
    first_byte_time: float | None = None
    end_time: float = 0.0
    error: str | None = None


def log_line(question: Question, answer: Answer) -> bytes:
    """Raises UnreadableBodyError for the request only: without its response, a call still shows its window."""
    credentials = Credentials()
    credentials.note_named(question.client_headers)
    url = credentials.mask_url(question.url, own_path=question.own_path)
    request = _request(question, credentials)
    record: Json = {
        "timestamp": datetime.fromtimestamp(question.time, UTC).isoformat(),
        "url": url,
        "status": answer.status,
        "first_byte_ms": _milliseconds(question.time, answer.first_byte_time),
        "duration_ms": _milliseconds(question.time, answer.end_time),
        "request": request,
        "response": "",
    }
    try:
        record["response"] = _response(answer, credentials)
    except UnreadableBodyError as error:
        record["error"] = f"the response is {error}"
    if answer.error:
        record["error"] = answer.error
    return credentials.clean(encode(record))


def _request(question: Question, credentials: Credentials) -> Any:
    body = decompressed(question.body, question.encoding)
    try:
        request = decode(body)
    except RecordError:
        # An upload or a form. It holds no window, and its credentials could not be found.
        return f"{len(body):,} bytes that are not JSON"
    credentials.mask_fields(request)
    return request


def _response(answer: Answer, credentials: Credentials) -> Any:
    response = _parsed(decompressed(b"".join(answer.chunks), answer.encoding))
    # A redirect's text quotes the URL, as an error's may.
    if answer.status is not None and answer.status >= HTTPStatus.MULTIPLE_CHOICES:
        return _parsed(credentials.clean_error(encode(response)))
    return response


def _parsed(body: bytes) -> Any:
    try:
        return decode(body)
    except RecordError:
        return body.decode(errors="replace")


def _milliseconds(start: float, end: float | None) -> float | None:
    return None if end is None else round((end - start) * 1000, 1)
