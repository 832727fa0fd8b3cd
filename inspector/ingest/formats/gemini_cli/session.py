"""Recognising sessions: a log of edits to a list of messages, or in older versions one document."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from inspector.ingest.builder import Builder
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name, as_text, objects, one_object
from inspector.ingest.sources.files import DiskFile
from inspector.model.patterns import lazy_pattern

_EDITS = ("$set", "$patch", "$rewindTo")
_MESSAGE_TYPES = ("user", "gemini", "info", "warning", "error")
_FILE_NAME = lazy_pattern(r"[\w-]+")
_LONGEST_PATH = 4096


class GeminiCliReader(Reader):
    name = "gemini-cli"
    description = "Gemini CLI sessions"

    def __init__(self, builder: Builder, sub_agent: str | None = None) -> None:
        from inspector.ingest.formats.gemini_cli.document import Document
        from inspector.ingest.formats.gemini_cli.history import History

        super().__init__(builder)
        self._history = History(builder, sub_agent or "main", own_file=sub_agent is not None)
        self._session_id: str | None = None
        self._document = Document()

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        if any("sessionId" in record and "projectHash" in record for record in records):
            return Score.CERTAIN
        return Score.LIKELY if any(_is_edit(record) or _is_message(record) for record in records) else Score.NO

    @classmethod
    def project_of(cls, path: Path) -> str:
        folder = path.absolute().parent
        if folder.name != "chats":
            return ""
        return DiskFile(folder.parent / ".project_root").start(_LONGEST_PATH).decode(errors="replace").strip()

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        from inspector.ingest.formats.gemini_cli.messages import preview_of

        listed = (as_list((as_dict(record.get("$set")) or record).get("messages")) or [record] for record in records)
        return preview_of(as_dict(each) for group in listed for each in group)

    def feed(self, record: Json, line: int | None) -> None:
        if "$rewindTo" in record:
            self._history.rewind_to(as_text(record["$rewindTo"]))
        elif "$patch" in record:
            self._history.patch(one_object(record["$patch"], "a patch"))
        elif "$set" in record:
            self._set(one_object(record["$set"], "a $set"), line)
        elif "sessionId" in record:
            self._header(record, line)
        elif "id" in record or "content" in record:
            self._history.take(record, line)

    def _header(self, record: Json, line: int | None) -> None:
        if self._session_id not in (None, as_name(record["sessionId"])):
            raise RecordError("a second session; put it in a file of its own")
        self._session_id = as_name(record["sessionId"])
        if record.get("kind") == "subagent":
            self._history.sent.is_delegated = True
        if self.builder.path and not self.builder.trace.facts.cwd:
            self.builder.trace.learn(cwd=self.project_of(self.builder.path) or None)
        if "messages" in record:
            self._history.take_all(self._document.take(objects(record["messages"], "a session's messages")), line)

    def version_check(self) -> Callable[[Json], bool]:
        return self._goes_on_in

    def _goes_on_in(self, document: Json) -> bool:
        is_same_session = document.get("sessionId") == self._session_id
        return is_same_session and self._document.goes_on_in(as_list(document.get("messages")))

    def _set(self, fields: Json, line: int | None) -> None:
        if "sessionId" in fields:
            self._history.restart()
        if "messages" in fields:
            self._history.replace_all(objects(fields["messages"], "a list of messages"), line)

    def companion_files(self, path: Path) -> Iterable[Path]:
        if not self._session_id or not _FILE_NAME.fullmatch(self._session_id):
            return ()
        files = (path.parent / self._session_id).glob("*.json*")
        return sorted(file for file in files if file.suffix in (".json", ".jsonl") and file.is_file())

    def companion_reader(self, path: Path) -> Reader:
        return GeminiCliReader(self.builder, sub_agent=f"agent-{path.stem}")

    def finish(self) -> None:
        self._history.settle()


def _is_edit(record: Json) -> bool:
    return len(record) == 1 and next(iter(record)) in _EDITS


def _is_message(record: Json) -> bool:
    has_its_fields = "id" in record and "timestamp" in record and "content" in record and "message" not in record
    return has_its_fields and record.get("type") in _MESSAGE_TYPES
