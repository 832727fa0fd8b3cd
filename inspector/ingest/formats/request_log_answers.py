"""Reading a logged response, and telling whether its call failed."""

from __future__ import annotations

from http import HTTPStatus
from typing import Any, NamedTuple

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.request_log_lines import LoggedExchange
from inspector.ingest.json_values import Json, RecordError, as_dict, first_object, objects
from inspector.ingest.providers.dialects import Dialect
from inspector.ingest.providers.exchange import Response
from inspector.ingest.providers.streams import STREAM_STARTS, stream_events

_FAILURE_TYPES = ("error", "response.failed")
_CLOSING_TYPES = ("message_delta", "message_stop", "response.completed", "response.incomplete", "response.done")
# Only the last events of a stream have these: Converse's, then Chat's, llama.cpp's and Ollama's.
_CLOSING_FIELDS = ("messageStop", "metadata", "stopReason", "timings", "done")
# After a stream's closing or failing event come at most a few of usage and keep-alives.
_LAST_EVENTS = 5


class ReadAnswer(NamedTuple):
    response: Response
    fault: str | None
    """Why the response is of no use, although the call may well have been answered."""


def read_answer(
    factory: BlockFactory, dialect: Dialect, exchange: LoggedExchange, *, log_has_usage: bool
) -> ReadAnswer:
    """A call that failed part of the way through keeps the usage and the reply that had arrived."""
    answer = exchange.answer
    status = exchange.status
    if status is not None and not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
        return ReadAnswer(Response(failed=True), None)
    if not answer:
        # In a log that has responses, a call with neither one nor a status never completed.
        return ReadAnswer(Response(failed=exchange.is_broken_off or (log_has_usage and status is None)), None)
    try:
        if isinstance(answer, dict):
            return ReadAnswer(replace(dialect.response(factory, answer), failed=_tells_of_failure(answer)), None)
        events = stream_events(answer) if isinstance(answer, str) else objects(answer, "a stream")
        if not events:
            return _without_events(exchange)
        response = dialect.response(factory, dialect.join_stream(events))
    except RecordError:
        return ReadAnswer(Response(failed=exchange.is_broken_off), "the response is malformed")
    return ReadAnswer(replace(response, failed=_stream_failed(events, answer)), None)


def _without_events(exchange: LoggedExchange) -> ReadAnswer:
    """For text that is neither JSON nor a stream with a whole event in it."""
    if exchange.is_broken_off or exchange.answer.lstrip().startswith(STREAM_STARTS):
        return ReadAnswer(Response(failed=True), None)
    # A log that is written by hand may hold just the answer's words. One of HTTP exchanges does not.
    return ReadAnswer(Response(), "the response is neither JSON nor a stream of events" if exchange.url else None)


def _stream_failed(events: list[Json], answer: Any) -> bool:
    """A stream that closed is whole, even if its connection was lost afterwards."""
    last_events = events[-_LAST_EVENTS:]
    if any(map(_tells_of_failure, last_events)):
        return True
    if isinstance(answer, str) and answer.rstrip().endswith("[DONE]"):
        return False
    return not any(map(_closes_stream, last_events))


def _tells_of_failure(body: Json) -> bool:
    """For a whole response or one event."""
    if body.get("error") or body.get("type") in _FAILURE_TYPES or body.get("status") == "failed":
        return True
    if as_dict(body.get("interaction")).get("status") == "failed":
        return True
    if body.get("object") == "error" or first_object(body.get("choices")).get("finish_reason") == "error":
        return True
    # Bedrock names an event after its exception.
    return any(name.endswith("Exception") for name in body)


def _closes_stream(event: Json) -> bool:
    if event.get("type") in _CLOSING_TYPES or any(event.get(name) for name in _CLOSING_FIELDS):
        return True
    if event.get("event_type") in ("interaction.completed", "interaction.complete"):
        return True
    if "choices" in event:
        choice = first_object(event["choices"])
        return bool(choice.get("finish_reason") if choice else event.get("usage"))
    is_blocked = "blockReason" in as_dict(event.get("promptFeedback"))
    return is_blocked or bool(first_object(event.get("candidates")).get("finishReason"))
