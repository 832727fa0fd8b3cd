"""Reading sessions. An export is one record with all its messages; the database and the server give one for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.previews import first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name, objects, one_object

if TYPE_CHECKING:
    from inspector.ingest.formats.opencode.thread import SessionThread


class OpencodeReader(Reader):
    name = "opencode"
    description = "opencode's database and exports"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._factory = BlockFactory()
        self._threads: dict[str, SessionThread] = {}

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        fits = any(_is_session(record) or _is_message(record) for record in records)
        return Score.CERTAIN if fits else Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        messages = [as_dict(each) for record in records for each in as_list(record.get("messages")) or [record]]
        folders = (_folder_in(as_dict(record.get("info"))) for record in (*records, *messages))
        typed = (
            {"role": as_dict(message.get("info")).get("role"), "content": [part]}
            for message in messages
            for part in map(as_dict, as_list(message.get("parts")))
            if not part.get("synthetic")
        )
        return Preview(project=next(filter(None, folders), ""), prompt=first_prompt(typed))

    def feed(self, record: Json, line: int | None) -> None:
        if not _is_session(record):
            self._message(record, line)
            return
        session = record["info"]
        self._learn_folder(session)
        self._thread(session["id"], session)
        for message in objects(record["messages"], "a session's messages"):
            try:
                self._message(message, line, session["id"])
            except RecordError as error:
                self.builder.skip(line, str(error))

    def _message(self, record: Json, line: int | None, session_id: str = "main") -> None:
        info = one_object(record.get("info"), "a message's info")
        self._learn_folder(info)
        thread = self._thread(as_name(info.get("sessionID")) or session_id, {})
        thread.feed(info, objects(record.get("parts"), "a message's parts"), line)

    def _thread(self, session_id: str, session: Json) -> SessionThread:
        if session_id not in self._threads:
            from inspector.ingest.formats.opencode.thread import SessionThread

            own_file = bool(self._threads and session.get("parentID"))
            thread = SessionThread(self.builder, self._factory, session_id, session, own_file=own_file)
            self._threads[session_id] = thread
        return self._threads[session_id]

    def _learn_folder(self, info: Json) -> None:
        if not self.builder.trace.facts.cwd:
            self.builder.trace.learn(cwd=_folder_in(info))


def _is_session(record: Json) -> bool:
    session_id = as_dict(record.get("info")).get("id")
    return "messages" in record and isinstance(session_id, str) and "ses_" in session_id


def _is_message(record: Json) -> bool:
    return "parts" in record and "sessionID" in as_dict(record.get("info"))


def _folder_in(info: Json) -> str | None:
    """From a session or from an assistant's message."""
    return as_name(info.get("directory") or as_dict(info.get("path")).get("cwd"))
