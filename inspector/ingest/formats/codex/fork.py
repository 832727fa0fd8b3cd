"""A fork first writes its parent's records again. Their calls are history, and were paid for in another file."""

import re

from inspector.ingest.json_values import Json, as_text, as_time

# These ids (UUID version 7) start with their time of creation.
_TIME_ORDERED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
# The copy is written in one go, so all its records are stamped within this many seconds.
_COPYING_SECONDS = 1


class ParentCopy:
    """Finds where the copied records end, after a header that says that the session is a fork."""

    def __init__(self, session_id: str, started: float) -> None:
        self._created = _time_in_id(session_id)
        self._started = started
        self._has_ordered_ids = False

    def has_ended_at(self, record: Json, payload: Json) -> bool:
        """The fork's own records start with the first task that is younger than it. Without such ids, stamps decide."""
        task_created = _task_time(payload)
        if task_created is not None and self._created is not None:
            self._has_ordered_ids = True
            return task_created >= self._created
        if self._has_ordered_ids:
            return False
        return _stamp(record) > self._started + _COPYING_SECONDS


class HeadlessCopy:
    """The same where the header is lost, and the copy shows only in records that are older than their stamps."""

    def __init__(self, first: Json) -> None:
        self._last_stamp = _stamp(first)

    @staticmethod
    def starts_at(record: Json, payload: Json) -> bool:
        is_header = record.get("type") == "session_meta"
        created = as_time(payload.get("timestamp")) if is_header else _task_time(payload)
        return created is not None and created < _stamp(record) - _COPYING_SECONDS

    def has_ended_at(self, record: Json, payload: Json) -> bool:
        """At the first task that is as young as its stamp, or at the first pause."""
        has_paused = _stamp(record) > self._last_stamp + _COPYING_SECONDS
        self._last_stamp = _stamp(record)
        return has_paused or (_task_time(payload) is not None and not self.starts_at(record, payload))


def _stamp(record: Json) -> float:
    return as_time(record.get("timestamp")) or 0


def _task_time(payload: Json) -> float | None:
    return _time_in_id(as_text(payload.get("turn_id"))) if payload.get("type") == "task_started" else None


def _time_in_id(identifier: str) -> float | None:
    match = _TIME_ORDERED_ID.match(identifier)
    return int(match[1] + match[2], 16) / 1000 if match else None
