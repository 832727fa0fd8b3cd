"""`inspector.Recorder`: writes our own trace format from inside an agent."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from inspector.errors import InspectorError
from inspector.formats.native import VERSION, as_block, write_block
from inspector.model.blocks import Block
from inspector.model.trace import Eviction
from inspector.record.log_file import LogFile

if TYPE_CHECKING:
    from inspector.assembling import Assembled

BlockLike = Block | Mapping[str, Any]
_USAGE_KEYS = ("input", "cache_read", "cache_write", "output")


class Recorder:
    """Appends one line a turn. Threads may share a recorder; processes should each have a file of their own."""

    def __init__(self, path: str | os.PathLike[str], *, model: str | None = None) -> None:
        self._file = LogFile(Path(path))
        self._model = model
        self._lock = threading.Lock()
        self._written: dict[str, str] = {}

    def record(
        self,
        window: Assembled | Iterable[BlockLike],
        *,
        answer: str | None = None,
        usage: Mapping[str, int | None] | None = None,
        evicted: Iterable[BlockLike | Eviction] | None = None,
        budget: int | None = None,
        reserve: int | None = None,
        model: str | None = None,
        thread: str = "main",
        timestamp: datetime | float | None = None,
    ) -> None:
        """Write one model call. In `usage`, `input` includes the cached tokens."""
        blocks: Any = window
        if hasattr(blocks, "evicted"):
            evicted = [*blocks.evicted, *(evicted or ())]
            blocks, budget, reserve = blocks.window, budget or blocks.budget, reserve or blocks.reserve
        if usage and (unknown := usage.keys() - set(_USAGE_KEYS)):
            raise InspectorError(f"usage has {min(unknown)!r}; its keys are {', '.join(_USAGE_KEYS)}")
        moment = datetime.now(UTC) if timestamp is None else timestamp
        fields = {
            "v": VERSION,
            "timestamp": moment.astimezone(UTC).isoformat() if isinstance(moment, datetime) else moment,
            "model": model or self._model,
            "thread": thread,
            "budget": budget,
            "reserve": reserve or None,
            "answer": answer,
            "usage": usage and dict(usage),
        }
        line: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
        kept, left = [as_block(block) for block in blocks], [_as_eviction(each) for each in evicted or ()]
        with self._lock:
            written: dict[str, str] = {}
            line["blocks"] = [self._entry(block, written) for block in kept]
            if evicted is not None:
                line["evicted"] = [self._evicted_entry(eviction, written) for eviction in left]
            self._file.append(json.dumps(line, separators=(",", ":")).encode())
            self._written |= written

    def _entry(self, block: Block, written: dict[str, str]) -> dict[str, Any]:
        entry = write_block(block)
        digest = hashlib.sha256(json.dumps(entry).encode()).hexdigest()[:20]
        name = block.id or digest
        if written.get(name, self._written.get(name)) == digest:
            return {"id": name}
        written[name] = digest
        return entry if block.id else {"id": name, "anonymous": True, **entry}

    def _evicted_entry(self, eviction: Eviction, written: dict[str, str]) -> dict[str, Any]:
        told = {"reason": eviction.reason, "how": eviction.how}
        if eviction.how == "truncated":
            # The id goes on naming the part that stayed.
            return {**write_block(eviction.block), **told, "lost": eviction.tokens}
        return self._entry(eviction.block, written) | told

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_eviction(given: BlockLike | Eviction) -> Eviction:
    if isinstance(given, Eviction):
        return given
    block, told = as_block(given), {} if isinstance(given, Block) else given
    return Eviction(block, block.lane, told.get("lost", 0), told.get("how", "dropped"), told.get("reason", ""))
