"""Reading a path, and the files that belong with it, into a trace."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from pathlib import Path

from inspector.errors import InspectorError
from inspector.ingest.builder import Builder
from inspector.ingest.file_reading import FileReading, UnknownFormatError
from inspector.ingest.formats.belonging import unread_api_in
from inspector.ingest.formats.refused import RECORD_INSTEAD
from inspector.ingest.formats.registry import known_formats
from inspector.ingest.sources.files import COMPRESSED_ENDINGS, DiskFile, TraceFile
from inspector.ingest.sources.pipes import file_at
from inspector.model.split_rule import SplitRule
from inspector.model.tokens import Tokenizer


class NoKnownFormatError(InspectorError):
    """No reader fits the file."""


class Loader:
    """Call `read` until it returns False, and again whenever the file may have grown."""

    def __init__(
        self, path: Path, tokenizer: Tokenizer, file: TraceFile | None = None, split_rules: Sequence[SplitRule] = ()
    ) -> None:
        """`file` is what `path` names, for a caller that loads it more than once: a pipe cannot be opened again."""
        file = file or file_at(path)
        self.path = path
        self.name = file.name
        self._unpacked_path = path.with_suffix("") if path.suffix in COMPRESSED_ENDINGS else path
        self._builder = Builder(tokenizer, self._unpacked_path, split_rules)
        self.trace = self._builder.trace
        self._main = FileReading(path, file, self._builder)
        self._is_flushed = False
        self._companions: dict[Path, FileReading] = {}

    @property
    def _files(self) -> list[FileReading]:
        return [self._main, *self._companions.values()]

    @property
    def companion_paths(self) -> list[Path]:
        return list(self._companions)

    @property
    def plain_file(self) -> TraceFile:
        """The main file, unpacked and in UTF-8. Any thread may read it."""
        return self._main.source.file

    @property
    def unfinished(self) -> bool:
        """Whether the file ends in something half-written."""
        return self._main.source.unfinished

    @property
    def remark(self) -> str | None:
        return self._main.source.file.remark

    @property
    def has_only_copied_calls(self) -> bool:
        """Whether it is a fork that has made no call of its own."""
        return self._is_flushed and self._builder.has_copied_calls and not self.trace.turns

    @property
    def bytes_read(self) -> int:
        return sum(file.source.offset for file in self._files)

    def progress(self) -> float:
        """From 0 to 1."""
        size = sum(file.source.size() for file in self._files)
        return min(self.bytes_read / max(size, 1), 1.0)

    def idle_seconds(self) -> float:
        """How long ago the newest of what has been read was written."""
        if self._main.file.has_ended:
            return math.inf
        return time.time() - max(file.source.modified() for file in self._files)

    def was_replaced(self) -> bool:
        """Whether a file was cut, rewritten or swapped for another. Only a new loader can go on from there."""
        if self._builder.must_read_again or self._follow_move():
            return True
        return any(file.source.was_replaced() for file in self._files)

    def _follow_move(self) -> bool:
        """If the agent has put the file elsewhere, point it there for the next loader."""
        file = self._main.file
        reader = self._main.reader
        if reader is None or not isinstance(file, DiskFile) or file.path.exists():
            return False
        moved = reader.moved_to(file.path)
        file.path = moved or file.path
        return moved is not None

    def read(self, seconds: float) -> bool:
        """Take in new records for about this long. True if more are waiting."""
        deadline = time.monotonic() + seconds
        try:
            if self._main.read(deadline):
                return True
        except UnknownFormatError:
            raise NoKnownFormatError(self._unknown_format()) from None
        if self._read_companions(deadline):
            return True
        self._find_companions()
        return self._read_companions(deadline)

    def _read_companions(self, deadline: float) -> bool:
        grown = (file for file in self._companions.values() if file.may_have_news())
        return any(file.read(deadline) for file in grown)

    def _find_companions(self) -> None:
        reader = self._main.reader
        if reader is None:
            return
        for path in reader.companion_files(self._unpacked_path):
            if path not in self._companions:
                self._companions[path] = FileReading(path, DiskFile(path), self._builder, reader.companion_reader(path))

    def flush(self) -> None:
        """Add the calls that were waiting for a usage that is not going to come."""
        for file in self._files:
            file.flush()
        self._is_flushed = True

    def finish(self) -> None:
        """For a file that will not be followed. Raises if it gave no trace."""
        self.flush()
        if problem := self.problem():
            raise InspectorError(problem) if self._main.reader else NoKnownFormatError(problem)
        if self.unfinished and self._main.reader is None:
            raise InspectorError(
                f"{self.name} is cut short, or in no known format. The formats read are: {known_formats()}."
            )

    def problem(self) -> str | None:
        """Why the file is of no use so far, if that is so."""
        reader = self._main.reader
        skipped = self.trace.skipped
        if reader is None:
            return self._unknown_format() if skipped or self._main.waiting else None
        if skipped and not self.trace.turns:
            return f"{self.name} has no readable turn. Line {skipped[0].line or 1}: {skipped[0].reason}."
        if self.has_only_copied_calls:
            return f"{self.name} has made no call of its own yet. Open the session that it was forked from."
        if self._is_flushed and not self.trace.turns and (reason := reader.why_no_calls()):
            return f"{self.name} {reason} {RECORD_INSTEAD}"
        belonging = self._main.belonging
        # Until a flush, a reader may be holding calls back.
        if self._is_flushed and belonging and (reason := belonging.why_only_alike(self.trace.turns)):
            return (
                f"{self.name} starts like the format {reader.name}, but {reason}."
                f" Another agent may have written it. {RECORD_INSTEAD}"
            )
        return None

    def _unknown_format(self) -> str:
        apis = (unread_api_in(record) for _, record in self._main.waiting)
        if api := next(filter(None, apis), None):
            return f"{self.name} holds calls to {api}, which is not read. The formats read are: {known_formats()}."
        if damage := self._main.source.file.damage:
            return f"{self.name} has no readable turn: {damage}."
        skipped = self.trace.skipped
        first_fault = f" (line {skipped[0].line or 1}: {skipped[0].reason})" if skipped else ""
        return (
            f"{self.name} is in no known format{first_fault}. The formats read are: {known_formats()}. {RECORD_INSTEAD}"
        )
