"""The formats that are read, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.ingest.formats.claude_code.transcript import ClaudeCodeReader
from inspector.ingest.formats.claude_stream.stream import ClaudeStreamReader
from inspector.ingest.formats.cline.session import ClineReader
from inspector.ingest.formats.codex.rollout import CodexReader
from inspector.ingest.formats.dataset import DatasetReader
from inspector.ingest.formats.gemini_cli.session import GeminiCliReader
from inspector.ingest.formats.har import HarReader
from inspector.ingest.formats.native import NativeReader
from inspector.ingest.formats.opencode.session import OpencodeReader
from inspector.ingest.formats.otel.spans import OtelReader
from inspector.ingest.formats.pi.openclaw_session import OpenClawReader
from inspector.ingest.formats.pi.session import PiReader
from inspector.ingest.formats.reader import Reader, Score
from inspector.ingest.formats.refused import RefusedFormat, refused_by_record
from inspector.ingest.formats.request_log import RequestLogReader
from inspector.ingest.json_values import Json

READERS: tuple[type[Reader], ...] = (
    NativeReader,
    RequestLogReader,
    HarReader,
    ClaudeCodeReader,
    ClaudeStreamReader,
    CodexReader,
    PiReader,
    OpenClawReader,
    GeminiCliReader,
    OpencodeReader,
    ClineReader,
    OtelReader,
    DatasetReader,
)
"""In the order that messages list them. Of two with the same score, the earlier wins."""

# Records are scored together up to this many, and after that one at a time, or the work would grow with their square.
_SCORED_TOGETHER = 20


def best_reader(records: Sequence[Json]) -> type[Reader] | None:
    """The format with the highest score, unless none fits."""
    scores = {reader: reader.score(records) for reader in READERS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > Score.NO else None


class FormatChoice:
    """Chooses a file's format at the first record that makes any format fit.

    Later records have no say. A file that is still being written must be shown before they exist, and must come out the
    same as when it is loaded whole.
    """

    def __init__(self) -> None:
        self._first_records: list[Json] = []
        self.refused: RefusedFormat | None = None
        """Set once a record has shown a format that is not read. No reader is chosen after that."""

    def after(self, record: Json) -> type[Reader] | None:
        """Take the file's next record. Returns the format, if it is now known."""
        self.refused = self.refused or refused_by_record(record)
        if self.refused:
            return None
        if len(self._first_records) == _SCORED_TOGETHER:
            return best_reader([record])
        self._first_records.append(record)
        return best_reader(self._first_records)


def known_formats() -> str:
    """All the formats, as part of a sentence."""
    *others, last = (reader.description for reader in READERS)
    return f"{', '.join(others)} and {last}"
