"""OpenClaw's sessions. One from its database is known as OpenClaw's, and one in an older file passes for pi's."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.ingest.formats.pi.session import PiReader
from inspector.ingest.formats.reader import Score
from inspector.ingest.json_values import Json, as_name
from inspector.model.agents import OPENCLAW


class OpenClawReader(PiReader):
    name = OPENCLAW.key
    description = "OpenClaw"

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        is_marked = any(record.get("type") == "session" and record.get("client") == cls.name for record in records)
        return Score.CERTAIN if is_marked else Score.NO

    def _header(self, header: Json) -> None:
        """The thread takes the session's id, by which `--thread` picks it from the database."""
        super()._header(header)
        self._thread = as_name(header.get("id")) or self._thread
