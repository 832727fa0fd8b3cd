"""Whether records belong to the format that their file is read as.

A reader passes over record types that it does not know, because agents keep adding them. Left at that, it would also
pass over the lines of another format, and over all of a file that only looks like its own.
"""

from __future__ import annotations

from collections.abc import Sequence

from inspector.ingest.formats.reader import Reader
from inspector.ingest.formats.refused import refused_by_record
from inspector.ingest.formats.registry import best_reader
from inspector.ingest.formats.request_log_lines import unwrap
from inspector.ingest.json_values import Json, RecordError
from inspector.ingest.providers.unread import unread_api
from inspector.model.turns import Turn

# An agent writes a few dozen shapes. The limit is for a file whose keys are data.
_SHAPES_REMEMBERED = 1000
# A session that has only just begun has fewer records than this before its first call.
_PLENTY_OF_RECORDS = 20
# Below this share of known records, a few lines fit the format by chance.
_LEAST_KNOWN_SHARE = 0.05


class Belonging:
    """Judges each record before its reader gets it. Only the first with a given type and keys costs anything."""

    def __init__(self, reader: type[Reader]) -> None:
        self._reader = reader
        self._is_known_by_shape: dict[tuple[object, ...], bool] = {}
        self._records = 0
        self._known_records = 0

    def check(self, record: Json) -> None:
        """Raises `RecordError` for a record of another format."""
        kind = record.get("type")
        shape = (kind if type(kind) is str else None, *record)
        is_known = self._is_known_by_shape.get(shape)
        if is_known is None:
            is_known = self._is_known(record)
            if len(self._is_known_by_shape) < _SHAPES_REMEMBERED:
                self._is_known_by_shape[shape] = is_known
        self._records += 1
        self._known_records += is_known

    def _is_known(self, record: Json) -> bool:
        if refused := refused_by_record(record):
            raise RecordError(f"part of {refused.name}, which is not read")
        if self._reader.owns(record):
            return True
        other = best_reader([record])
        if other is not None and other is not self._reader:
            raise RecordError(f"in a second format ({other.name}); put it in a file of its own")
        if api := unread_api_in(record):
            raise RecordError(f"a call to {api}, which is not read")
        if self._reader.typed_records and "type" not in record:
            raise RecordError(f'not a {self._reader.name} record: it has no "type"')
        return False

    def why_only_alike(self, turns: Sequence[Turn]) -> str | None:
        """For a file that has been read to its end: what shows that it is not really in this format."""
        reader = self._reader
        has_plenty = self._records >= _PLENTY_OF_RECORDS
        if not turns:
            return f"no model call could be read from its {self._records:,} records" if has_plenty else None
        if reader.typed_records and self._known_records < self._records * _LEAST_KNOWN_SHARE:
            return f"only {self._known_records} of its {self._records:,} records are of that format"
        if not reader.text_is_optional and not any(turn.tokens or turn.failed for turn in turns):
            return "no text or usage could be read from its calls"
        return None


def unread_api_in(record: Json) -> str | None:
    """The name of the API, if the record logs a call to one that is not read."""
    exchange = unwrap(record)
    return unread_api(exchange.body, exchange.url.partition("?")[0], exchange.answer)
