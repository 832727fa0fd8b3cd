"""What every format provides: how to recognise it, what to show of it, and how to read it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from inspector.ingest.builder import Builder
from inspector.ingest.json_values import Json
from inspector.ingest.sources.time_order import TimeOfLine


class Score(IntEnum):
    """How well a file fits a format. The format with the highest score reads it."""

    NO = 0
    POSSIBLE = 1
    """It has the right shape, but so do other formats."""
    LIKELY = 2
    CERTAIN = 3
    """It holds something that only this format writes."""


class Preview(Struct, frozen=True, kw_only=True):
    """Enough of a file to recognise it in a list."""

    project: str = ""
    prompt: str = ""
    is_sub_agent: bool = False


class Reader(ABC):
    """Folds one file's records into the builder, forwards only."""

    name: ClassVar[str]
    """As the JSON output gives it."""
    description: ClassVar[str]
    """As the list of formats in an error message gives it."""
    typed_records: ClassVar[bool] = False
    """Every record has a "type", and `feed` passes over the types that it does not know."""
    shares_output: ClassVar[bool] = False
    """Its records may be printed among a program's own lines, which hide no call."""
    text_is_optional: ClassVar[bool] = False
    """A sound file may have neither text nor usage."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    @classmethod
    @abstractmethod
    def score(cls, records: Sequence[Json]) -> Score:
        """Judge a file by its first records. They may be any JSON objects, and this must not raise."""

    @classmethod
    def owns(cls, record: Json) -> bool:
        """Whether a record further down a file is surely this format's, whichever other format it also fits."""
        return cls.score([record]) > Score.NO

    @classmethod
    def project_of(cls, path: Path) -> str:
        """For an agent that notes a session's folder in another file."""
        return ""

    @classmethod
    @abstractmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        """From a file's first records. This must not raise either."""

    @abstractmethod
    def feed(self, record: Json, line: int | None) -> None:
        """Take one record. Raises `RecordError` if it cannot be used; any other exception is a bug of ours."""

    def in_order(self, records: list[Json]) -> list[Json]:
        """The records of a file that is one document, in the order to feed them."""
        return records

    def line_clock(self, first: Json) -> TimeOfLine | None:
        """For a file whose lines are to be fed by time and not as they stand: how to get a raw line's time."""
        return None

    def version_check(self) -> Callable[[Json], bool] | None:
        """For a document that its client writes anew: how to tell a version that only adds to the one that was read."""
        return None

    def moved_to(self, path: Path) -> Path | None:
        """For a file that is gone: where its agent has put it, if it does such things."""
        return None

    def companion_files(self, path: Path) -> Iterable[Path]:
        """Other files that belong to the session at `path`, such as its sub-agents'. More may appear later."""
        return ()

    def companion_reader(self, path: Path) -> Reader:
        """A reader for one of those files, feeding the same builder."""
        return type(self)(self.builder)

    def why_no_calls(self) -> str | None:
        """For a finished file without a turn, where the format knows why. It follows the file's name in a sentence."""
        return None

    def caught_up(self) -> None:  # noqa: B027 (most formats need nothing here)
        """The file has no more records for now: add the calls that a later record could have changed."""

    def finish(self) -> None:  # noqa: B027
        """No more records are expected: add a call that was waiting for its usage."""
