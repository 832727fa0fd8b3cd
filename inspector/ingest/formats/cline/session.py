"""Recognising sessions. Each is one document, which the client writes anew after every step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.places import CLINE_ENDING
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name
from inspector.ingest.sources.files import MAX_LINE_BYTES, DiskFile
from inspector.ingest.sources.values import value_or_error


class ClineReader(Reader):
    name = "cline"
    description = "Cline sessions"

    def __init__(self, builder: Builder, sub_agent_file: Path | None = None) -> None:
        from inspector.ingest.formats.cline.thread import SessionThread

        super().__init__(builder)
        path = sub_agent_file or builder.path
        self._thread = SessionThread(
            builder,
            _stem(sub_agent_file) if sub_agent_file else "main",
            own_file=sub_agent_file is not None,
            compaction_path=path.with_name(f"{_stem(path)}.compaction.json") if path else None,
        )

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        fits = any(record.keys() >= {"version", "agent", "sessionId", "messages"} for record in records)
        return Score.CERTAIN if fits else Score.NO

    @classmethod
    def project_of(cls, path: Path) -> str:
        if not path.name.endswith(CLINE_ENDING):
            return ""
        manifest = DiskFile(path.with_name(f"{_stem(path)}.json"))
        return as_name(as_dict(value_or_error(manifest.start(min(manifest.size(), MAX_LINE_BYTES)))).get("cwd")) or ""

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        from inspector.ingest.formats.cline.messages import message_blocks

        first = next((as_dict(each) for record in records for each in as_list(record.get("messages"))), {})
        try:
            blocks = message_blocks(BlockFactory(), first)
        except RecordError:
            return Preview()
        return Preview(prompt=next((block.text for block in blocks if block.kind == "prompt"), ""))

    def feed(self, record: Json, line: int | None) -> None:
        if self.builder.path and not self.builder.trace.facts.cwd:
            self.builder.trace.learn(cwd=self.project_of(self.builder.path) or None)
        self._thread.feed(record, line)

    def version_check(self) -> Callable[[Json], bool]:
        return self._thread.goes_on_in

    def caught_up(self) -> None:
        self._thread.look_for_compaction()

    def finish(self) -> None:
        self._thread.tell_of_unusable_compaction()

    def companion_files(self, path: Path) -> Iterable[Path]:
        if path.name != path.absolute().parent.name + CLINE_ENDING:
            return ()
        return sorted(file for file in path.parent.glob(f"*{CLINE_ENDING}") if file != path and file.is_file())

    def companion_reader(self, path: Path) -> Reader:
        return ClineReader(self.builder, sub_agent_file=path)


def _stem(path: Path) -> str:
    return path.name.removesuffix(CLINE_ENDING)
