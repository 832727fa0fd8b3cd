"""Reading a path into a trace: find the format from the content, then feed its reader."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from inspector.errors import InspectorError
from inspector.formats.claude_code.transcript import ClaudeCodeReader
from inspector.formats.codex import CodexReader
from inspector.formats.dataset import DatasetReader
from inspector.formats.native import NativeReader
from inspector.formats.otel.spans import OtelReader
from inspector.formats.pi import PiReader
from inspector.formats.reader import Reader
from inspector.formats.request_log import RequestLogReader
from inspector.formats.tail import Document, Tail
from inspector.formats.values import Json, RecordError
from inspector.model.builder import Builder
from inspector.model.tokens import Tokenizer
from inspector.model.trace import Skipped

# A data set's line is also a valid request body, so it is asked first.
READERS: tuple[type[Reader], ...] = (
    NativeReader,
    ClaudeCodeReader,
    CodexReader,
    PiReader,
    OtelReader,
    DatasetReader,
    RequestLogReader,
)
KNOWN_FORMATS = (
    "inspector traces, request logs (Anthropic, OpenAI Chat and Responses, Gemini, Bedrock, claude-trace), "
    "Claude Code, Codex, pi and OpenClaw sessions, OpenTelemetry spans and conversation data sets"
)
_GIVE_UP_AFTER = 5000
# What a record of the wrong shape raises on its way through a reader.
_MALFORMED = (TypeError, AttributeError, LookupError, ValueError, RecursionError)


def reader_for(record: Json) -> type[Reader] | None:
    try:
        return next((reader for reader in READERS if reader.claims(record)), None)
    except _MALFORMED:
        return None


class _File:
    def __init__(self, path: Path, reader: Reader | None = None) -> None:
        self.tail = Tail(path)
        self.reader = reader
        self.prefix = f"{path.name}: " if reader else ""
        self.unclaimed: list[tuple[int | None, Json]] = []


class Loader:
    def __init__(self, path: Path, tokenizer: Tokenizer) -> None:
        self.path = path
        self._builder = Builder(tokenizer)
        self.trace = self._builder.trace
        self._main = _File(path)
        self._files = {path: self._main}

    @property
    def agent_folder(self) -> Path:
        return self.path.with_suffix("") / "subagents"

    def idle_seconds(self) -> float:
        return time.time() - max(file.tail.modified for file in self._files.values())

    @property
    def unfinished(self) -> bool:
        return self._main.tail.unfinished

    @property
    def bytes_read(self) -> int:
        return sum(file.tail.offset for file in self._files.values())

    def progress(self) -> float:
        return min(self.bytes_read / (sum(file.tail.size() for file in self._files.values()) or 1), 1.0)

    def was_replaced(self) -> bool:
        return any(file.tail.was_replaced() for file in self._files.values())

    def read(self, seconds: float) -> bool:
        """Take in new records for about this long. True if more are waiting."""
        deadline = time.monotonic() + seconds
        if self._read(self._main, deadline) or self._read_agents(deadline):
            return True
        if isinstance(self._main.reader, ClaudeCodeReader):
            for path in sorted(self.agent_folder.rglob("agent-*.jsonl")):
                if path not in self._files and path.is_file():
                    self._files[path] = _File(path, ClaudeCodeReader(self._builder, path.stem))
        return self._read_agents(deadline)

    def _read_agents(self, deadline: float) -> bool:
        agents = [file for file in self._files.values() if file is not self._main]
        return any(self._read(file, deadline) for file in agents if file.tail.size() > file.tail.offset)

    def flush(self) -> None:
        """Add the calls that were waiting for a usage that is not going to come."""
        for file in self._files.values():
            if file.reader:
                file.reader.finish()

    def finish(self) -> None:
        """For a file that will not be followed. Raises if it gave no trace."""
        self.flush()
        if problem := self.problem():
            raise InspectorError(problem)
        if self.unfinished and not self.trace.format:
            raise InspectorError(
                f"{self.path} is cut short, or in no known format. The formats read are: {KNOWN_FORMATS}."
            )

    def problem(self) -> str | None:
        """Why the file is of no use so far, if that is so."""
        trace = self.trace
        if trace.turns:
            return None
        if self._main.reader is None:
            if not (trace.skipped or self._main.unclaimed):
                return None
            first = f" (line {trace.skipped[0].line}: {trace.skipped[0].reason})" if trace.skipped else ""
            return f"{self.path} is in no known format{first}. The formats read are: {KNOWN_FORMATS}."
        if trace.skipped:
            return f"{self.path} has no readable turn. Line {trace.skipped[0].line or 1}: {trace.skipped[0].reason}."
        return None

    def _read(self, file: _File, deadline: float) -> bool:
        for line, value in file.tail.records():
            if type(value) is dict:
                self._feed(file, value, line)
            elif isinstance(value, Document | list):
                self._feed_all(file, value.value if isinstance(value, Document) else value, line)
            else:
                self._skip(file, line, str(value) if isinstance(value, RecordError) else "not a JSON object")
            if not file.reader and (line or 0) > _GIVE_UP_AFTER:
                raise InspectorError(self.problem())
            if time.monotonic() > deadline and not file.tail.whole:
                return True
        return False

    def _feed_all(self, file: _File, value: Any, line: int | None) -> None:
        items = value if isinstance(value, list) else [value]
        records = [item for item in items if type(item) is dict]
        if len(records) < len(items):
            self._skip(file, line, "not a JSON object")
        if not file.reader and (found := next(filter(None, map(reader_for, records)), None)):
            self._start(file, found)
        for record in file.reader.gather(records) if file.reader else records:
            self._feed(file, record, line)

    def _start(self, file: _File, reader: type[Reader]) -> None:
        file.reader, self.trace.format = reader(self._builder), reader.name
        for line, record in file.unclaimed:
            self._feed(file, record, line)
        file.unclaimed = []
        self.trace.skipped.sort(key=lambda skipped: skipped.line or 0)

    def _feed(self, file: _File, record: Json, line: int | None) -> None:
        if file.reader is None and (found := reader_for(record)):
            self._start(file, found)
        if file.reader is None:
            file.unclaimed.append((line, record))
            return
        try:
            file.reader.feed(record, line)
        except RecordError as error:
            self._skip(file, line, str(error))
        except _MALFORMED:
            self._skip(file, line, f"a field is missing or of the wrong type for the {self.trace.format} format")

    def _skip(self, file: _File, line: int | None, reason: str) -> None:
        self.trace.skipped.append(Skipped(line, file.prefix + reason))
