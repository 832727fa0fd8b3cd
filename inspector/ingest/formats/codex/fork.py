"""A fork first writes its parent's records again. Their calls are history, and were paid for in another file."""

import re

from inspector.ingest.json_values import Json, as_text, as_time

# These ids (UUID version 7) start with their time of creation, so they sort by age.
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_TIME_IN_ID = slice(13)
# The copy is written in one go, so all its records are stamped within this many seconds.
_COPYING_SECONDS = 1


class ParentCopy:
    """Finds where the copied records end."""

    def __init__(self, session_id: str, started: float) -> None:
        self._session_id = session_id
        self._started = started
        self._has_ordered_ids = False

    def has_ended_at(self, record: Json, payload: Json) -> bool:
        """The fork's own records start with the first task that is younger than it. Without such ids, stamps decide."""
        task_id = as_text(payload.get("turn_id"))
        if payload.get("type") == "task_started" and self._can_order(task_id):
            self._has_ordered_ids = True
            return task_id[_TIME_IN_ID] >= self._session_id[_TIME_IN_ID]
        if self._has_ordered_ids:
            return False
        written = as_time(record.get("timestamp")) or 0
        return written > self._started + _COPYING_SECONDS

    def _can_order(self, task_id: str) -> bool:
        return bool(_TIME_ORDERED_ID.match(task_id) and _TIME_ORDERED_ID.match(self._session_id))
