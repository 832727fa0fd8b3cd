"""HAR files, as browsers and proxies export them. Each model call in one is read as a line of a request log.

A HAR holds credentials. Nothing is taken from its cookies, of a URL only the host and the path, and of its headers only
a session's id, which keeps threads apart and is never shown.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from urllib.parse import urlsplit

from inspector.ingest.builder import Builder
from inspector.ingest.formats.har_bodies import body_text
from inspector.ingest.formats.reader import Preview, Score
from inspector.ingest.formats.request_log import MODEL_ENDPOINT, RequestLogReader
from inspector.ingest.formats.request_log_lines import CONVERSATION_HEADERS, parsed
from inspector.ingest.json_values import Json, RecordError, as_count, as_dict, as_list, as_number, as_text, as_time
from inspector.model.patterns import lazy_pattern

_PROVIDERS_PATH = lazy_pattern(
    r"(?:/chat/completions|/v1/(?:messages|responses)|/codex/responses|/v1(?:beta\d*|alpha)/(?:.+/)?interactions"
    r"|[gG]enerateContent|[rR]awPredict|/cachedContents|/model/.+/(?:converse|invoke)[\w-]*)/?$"
)
_TOKEN_COUNT = lazy_pattern(r'"(?:prompt_tokens|input_tokens|inputTokens|promptTokenCount|prompt_eval_count)"')


class HarReader(RequestLogReader):
    name = "har"
    description = "HAR files"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._entries = 0
        self._entry_number = 0
        """That of the entry which is being read."""

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        return Score.CERTAIN if any(_entries_in(record) is not None for record in records) else Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        entries = (entry for record in records for entry in _entries_in(record) or ())
        return super().preview([line for entry in entries for line in _log_lines(entry)])

    def in_order(self, records: list[Json]) -> list[Json]:
        return sorted(records, key=_start)

    def feed(self, record: Json, line: int | None) -> None:
        entries = _entries_in(record)
        if entries is None:
            raise RecordError("neither a HAR nor an entry of one")
        numbered = sorted(enumerate(entries, self._entries + 1), key=lambda pair: _start(pair[1]))
        self._entries += len(entries)
        for number, entry in numbered:
            self._entry_number = number
            for log_line in _log_lines(entry):
                try:
                    self._feed_call(log_line, line)
                except RecordError as error:
                    self._skip(line, str(error))

    def _feed_call(self, log_line: Json, line: int | None) -> None:
        if not log_line["request"]["body"] and log_line["status"] == HTTPStatus.OK:
            raise RecordError("a model call whose request body was not exported")
        super().feed(log_line, line)

    def _skip(self, line: int | None, reason: str) -> None:
        super()._skip(line, f"entry {self._entry_number}: {reason}")

    def why_no_calls(self) -> str:
        return (
            f"is a HAR with no call to a model's API among its {self._entries:,} entries."
            " A proxy must decrypt HTTPS to see one, and a web app makes its calls on the server."
        )


def _entries_in(record: Json) -> list[Json] | None:
    """Those of a whole HAR, or the one that was cut out of it, as with jq. None for any other record."""
    if "startedDateTime" in record and "request" in record:
        return [record]
    entries = as_dict(record.get("log")).get("entries")
    return list(map(as_dict, entries)) if isinstance(entries, list) else None


def _start(entry: Json) -> float:
    return as_time(entry.get("startedDateTime")) or 0


def _log_lines(entry: Json) -> Iterator[Json]:
    """One for each model call in the entry. Never raises."""
    request = as_dict(entry.get("request"))
    host, path = _host_and_path(as_text(request.get("url")))
    url = f"//{host}{path}"
    headers = _session_headers(request)
    for call in _socket_calls(as_list(entry.get("_webSocketMessages"))):
        yield call | {"url": url, "request": {"body": call["request"], "headers": headers}}
    if as_text(request.get("method")).upper() != "POST":
        return
    response = as_dict(entry.get("response"))
    body = parsed(body_text(as_dict(request.get("postData"))))
    if not isinstance(body, dict) and not _PROVIDERS_PATH.search(path):
        return
    answer = body_text(as_dict(response.get("content")))
    if not _is_model_call(as_dict(body), path, answer):
        return
    yield {
        "timestamp": entry.get("startedDateTime"),
        "url": url,
        "request": {"body": body, "headers": headers},
        "response": answer,
        # A call that got no answer has 0 or -1.
        "status": as_count(response.get("status")) or 0,
        "first_byte_ms": _milliseconds(as_dict(entry.get("timings")).get("wait")),
        "duration_ms": _milliseconds(entry.get("time")),
    }


def _host_and_path(url: str) -> tuple[str, str]:
    """A password stands before the host, and an API key in the query."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    host = parts.hostname or ""
    return f"[{host}]" if ":" in host else host, parts.path


def _session_headers(request: Json) -> Json:
    headers = map(as_dict, as_list(request.get("headers")))
    named = ((as_text(header.get("name")).lower(), header.get("value")) for header in headers)
    return {name: value for name, value in named if name in CONVERSATION_HEADERS}


def _milliseconds(given: object) -> float | None:
    """What was not measured is -1."""
    number = as_number(given)
    return number if number and number > 0 else None


def _is_model_call(body: Json, path: str, answer: str) -> bool:
    """Pages post "messages", "contents" and "input" to all sorts of servers, so a body's shape shows too little."""
    if _PROVIDERS_PATH.search(path):
        return True
    if "model" in body and MODEL_ENDPOINT.search(path):
        return True
    return _TOKEN_COUNT.search(answer) is not None


def _socket_calls(frames: list[object]) -> list[Json]:
    """OpenAI's Responses over a WebSocket, as Codex uses it: each request is followed by the events of its answer."""
    calls: list[Json] = []
    for frame in map(as_dict, frames):
        event = as_dict(parsed(frame.get("data")))
        if frame.get("type") == "send" and event.get("type") == "response.create" and "model" in event:
            # The connection holds the last response, whether or not it is stored.
            request = event | {"store": True}
            calls.append({"timestamp": frame.get("time"), "request": request, "response": [], "status": None})
        elif frame.get("type") == "receive" and calls:
            calls[-1]["response"].append(event)
    return calls
