"""What the listeners to a session file's rows share."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from inspector.ingest.json_values import Json, as_time
from inspector.model.said import Said


class RowListener:
    """It is fed every row, and never raises: a row that it cannot use holds nothing that the person said."""

    def __init__(self) -> None:
        self._said: list[Said] = []
        self._taken = 0
        self._reply = ""
        """What the agent has said since the person last did."""

    def feed(self, row: Json, line: int | None) -> None:
        raise NotImplementedError

    def everything(self) -> list[Said]:
        """In order, without what the person took back."""
        return list(self._said)

    def take(self, before: int | None = None) -> tuple[Said, ...]:
        """What is new since the last time, up to the line `before` if one is given."""
        start = self._taken
        while self._taken < len(self._said) and (before is None or (self._said[self._taken].line or 0) < before):
            self._taken += 1
        return tuple(self._said[start : self._taken])

    def _hear(self, said: Iterable[Said], row: Json) -> None:
        for each in said:
            self._said.append(replace(each, time=as_time(row.get("timestamp"))))
            self._reply = ""

    def _rewind_to(self, count: int) -> None:
        del self._said[count:]
        self._taken = min(self._taken, count)


def texts_of(content: object) -> list[str]:
    """The text parts of a message's content, which may have any shape."""
    if not isinstance(content, list):
        return [content] if isinstance(content, str) else []
    return [text for part in content if isinstance(part, dict) and isinstance(text := part.get("text"), str)]
