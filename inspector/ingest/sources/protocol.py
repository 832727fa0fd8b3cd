"""What the loader needs from wherever records come from."""

from collections.abc import Iterator
from typing import Any, Protocol

from inspector.ingest.sources.files import TraceFile

Entry = tuple[int | None, Any]
"""The number of the line that a record starts on, and its JSON value or the `RecordError` for it.

A list stands for records that arrived together, which their format may put in order. A source without lines gives None
for the number.
"""


class RecordSource(Protocol):
    file: TraceFile
    offset: int
    """How many bytes have been read."""
    unfinished: bool
    """Whether the last read stopped at something half-written."""
    can_pause: bool
    """Whether the loader may drop `entries` part of the way through, and get the rest from the next call."""

    def entries(self) -> Iterator[Entry]:
        """What has arrived since the last call. Raises `InspectorError` if the source cannot be read at all."""

    def size(self) -> int:
        """How many bytes there are now, read or not."""

    def modified(self) -> float:
        """When it was last written, as of the last read. Epoch seconds."""

    def was_replaced(self) -> bool:
        """Whether what has been read no longer holds, so that reading must start again."""
