"""`inspector.Recorder`: writes our own trace format from inside an agent."""

from __future__ import annotations

import json
import os
import threading
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from xxhash import xxh3_128_hexdigest

from inspector.errors import InspectorError
from inspector.ingest.formats.native_declared import BlockLike, checked_block
from inspector.ingest.formats.native_fields import VERSION, without_none, write_block
from inspector.ingest.json_values import Json
from inspector.model.blocks import Block
from inspector.model.declared import DeclaredEviction
from inspector.model.turns import Eviction
from inspector.record.log_file import FileState, LogFile

EvictionLike = DeclaredEviction | Eviction | BlockLike
"""One from `assemble` or from a loaded turn, or a block. An entry may hold `reason`, `how` and `lost`."""

_USAGE_KEYS = ("input", "cache_read", "cache_write", "output")
# 80 bits: short enough to repeat on every line as an id, and too long for two blocks to share.
_DIGEST_LENGTH = 20


@runtime_checkable
class FittedWindow(Protocol):
    """What `assemble` returns."""

    @property
    def window(self) -> Sequence[BlockLike]: ...
    @property
    def evicted(self) -> Sequence[EvictionLike]: ...
    @property
    def budget(self) -> int: ...
    @property
    def reserve(self) -> int: ...


class Recorder:
    """Appends one line a turn. Threads may share a recorder, and recorders a file, which may also be rotated."""

    def __init__(self, path: str | os.PathLike[str], *, model: str | None = None) -> None:
        self._path = Path(path)
        self._file = LogFile(self._path)
        self._model = model
        self._lock = threading.Lock()
        self._digests: dict[str, str] = {}
        """For each id in the file, a digest of the entry that it names now."""

    def record(
        self,
        window: FittedWindow | Iterable[BlockLike],
        *,
        answer: str | None = None,
        usage: Mapping[str, int | None] | None = None,
        evicted: Iterable[EvictionLike] | None = None,
        budget: int | None = None,
        reserve: int | None = None,
        model: str | None = None,
        thread: str = "main",
        timestamp: datetime | float | None = None,
    ) -> None:
        """Write one model call. In `usage`, `input` includes the cached tokens."""
        if isinstance(window, FittedWindow):
            evicted = [*window.evicted, *(evicted or ())]
            budget = budget or window.budget
            reserve = reserve or window.reserve
            window = window.window
        line = without_none(
            {
                "v": VERSION,
                "timestamp": _written_time(timestamp),
                "model": model or self._model,
                "thread": thread,
                "budget": budget,
                "reserve": reserve or None,
                "answer": answer,
                "usage": _checked_usage(usage),
            }
        )
        blocks = [checked_block(block) for block in window]
        evictions = [_checked_eviction(each) for each in evicted or ()]
        # Kept apart until the line is written, so that no later line repeats a block that the file never got.
        new_digests: dict[str, str] = {}

        def make_line(state: FileState) -> bytes:
            self._forget_what_may_be_gone(state)
            digests = ChainMap(new_digests, self._digests)
            line["blocks"] = [_block_entry(block, digests) for block in blocks]
            if evicted is not None:
                line["evicted"] = [_eviction_entry(eviction, digests) for eviction in evictions]
            return json.dumps(line, separators=(",", ":")).encode()

        with self._lock:
            try:
                self._file.append_from(make_line)
            except OSError as error:
                raise InspectorError(f"cannot write {self._path}: {error.strerror}") from None
            self._digests |= new_digests

    def _forget_what_may_be_gone(self, state: FileState) -> None:
        if state is FileState.NEW:
            self._digests.clear()
        elif state is FileState.SHARED:
            # Another writer may have given one of our ids to a block of its own. An id that is a digest cannot differ.
            self._digests = {block_id: digest for block_id, digest in self._digests.items() if block_id == digest}

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _written_time(timestamp: datetime | float | None) -> str | float:
    if timestamp is None:
        timestamp = datetime.now(UTC)
    if isinstance(timestamp, datetime):
        return timestamp.astimezone(UTC).isoformat()
    return timestamp


def _checked_usage(usage: Mapping[str, int | None] | None) -> Json | None:
    if usage is None:
        return None
    if unknown := usage.keys() - _USAGE_KEYS:
        raise InspectorError(f"usage has {min(unknown)!r}; its keys are {', '.join(_USAGE_KEYS)}")
    return dict(usage)


def _checked_eviction(given: EvictionLike) -> Eviction:
    if isinstance(given, DeclaredEviction | Eviction):
        block = checked_block(given.block)
        return Eviction(block=block, lane=given.lane, tokens=given.tokens, how=given.how, reason=given.reason)
    block = checked_block(given)
    fields = given if isinstance(given, Mapping) else {}
    return Eviction(
        block=block,
        lane=block.lane,
        tokens=fields.get("lost", 0),
        how=fields.get("how", "dropped"),
        reason=fields.get("reason", ""),
    )


def _block_entry(block: Block, digests: MutableMapping[str, str]) -> Json:
    """The id alone if the file has the block already. Otherwise the whole entry, which is noted in `digests`."""
    entry = write_block(block)
    digest = xxh3_128_hexdigest(json.dumps(entry).encode())[:_DIGEST_LENGTH]
    block_id = block.id or digest
    if digests.get(block_id) == digest:
        return {"id": block_id}
    digests[block_id] = digest
    if block.id:
        return entry
    return {"id": block_id, "anonymous": True, **entry}


def _eviction_entry(eviction: Eviction, digests: MutableMapping[str, str]) -> Json:
    fields = {"reason": eviction.reason, "how": eviction.how}
    if eviction.how == "truncated":
        # Written whole and not noted, because the id goes on naming the part that stayed.
        return {**write_block(eviction.block), **fields, "lost": eviction.tokens}
    return _block_entry(eviction.block, digests) | fields
