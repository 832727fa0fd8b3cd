"""What the trace itself shows: each copy of a source, and the turn from which it was stale."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.stale.conditions import Versions, configured_source, mark_if_expired
from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.file_log import FileLog
from inspector.analysis.stale.files import ThreadFiles
from inspector.analysis.stale.passages import Passages
from inspector.config import SourceRule
from inspector.model.blocks import Block, Source
from inspector.model.file_events import (
    ChangeNotice,
    FileRead,
    FileWrite,
    GitChange,
    GitStep,
    PastedFile,
    RefusedEdit,
    ShellCommand,
    UnchangedRead,
)
from inspector.model.file_text import numbered_pieces
from inspector.model.paths import full_path
from inspector.model.turns import Change, Thread, Turn


class DanglingRead(Struct, frozen=True, kw_only=True):
    """A read that only answered "unchanged", although the earlier read had left the window."""

    path: str
    turn: Turn
    block: Block


class _ThreadCopies:
    def __init__(self) -> None:
        self.by_key: dict[int, list[Copy]] = {}
        """The copies in the window, by their block's content key."""
        self.conditional: list[Copy] = []
        """Those that may yet expire or be superseded."""
        self.files = ThreadFiles()

    def carry_over(self, old: Block, new: Block) -> None:
        """A client may blank one file in a result that holds several. The others are still in the window."""
        if len(old.file_events) <= 1 or old.call_id != new.call_id or old.key not in self.by_key:
            return
        kept = {(event.path, event.text.shown()) for event in new.file_events if isinstance(event, FileRead)}
        for copy in self.by_key.pop(old.key):
            is_kept = copy.file_text and (copy.location, copy.file_text.shown()) in kept
            self.by_key.setdefault(new.key if is_kept else old.key, []).append(copy)

    def close(self, key: int, turn: Turn) -> None:
        for copy in self.by_key.pop(key, ()):
            copy.left_at = turn


class SourceTracker:
    def __init__(self, rules: Sequence[SourceRule]) -> None:
        self.copies: list[Copy] = []
        """In the order that they arrived."""
        self.dangling: list[DanglingRead] = []
        self.cwd = ""
        self._rules = rules
        self._threads: defaultdict[Thread, _ThreadCopies] = defaultdict(_ThreadCopies)
        self._versions = Versions()
        self._passages = Passages()
        # For a simulated turn and its origin, which may bring thousands of files at once.
        self._added_keys = lru_cache(maxsize=2)(_added_keys)

    def files_by_thread(self) -> dict[Thread, FileLog]:
        return {thread: held.files.log for thread, held in self._threads.items()}

    def may_be_own_doing(self, copy: Copy) -> bool:
        return self._threads[copy.first.thread].files.may_be_own_doing(copy)

    def wrote_source_of(self, chunk: Copy) -> bool:
        """Whether its thread changed the file after it had found the chunk."""
        writes = self._threads[chunk.first.thread].files.log.writes.get(full_path(chunk.location, self.cwd))
        return writes is not None and any(each.turn.index >= chunk.first.index for each in writes[-1:])

    def add(self, turn: Turn) -> None:
        held = self._threads[turn.thread]
        held.files.start_turn()
        change = turn.change
        for old, new in change.edits:
            held.carry_over(old.block, new.block)
        for key in change.ended:
            held.close(key, turn)
        if change.moved:
            self._fetched_again(held, turn)
        self._tool_results(held, turn)
        for placed in change.added:
            block = placed.block
            if block.file_events and block.kind != "result":
                self._client_note(held, turn, block, placed.tokens)
            if block.quoted and block.key not in held.by_key:
                self._search_result(held, turn, block, placed.tokens)
            if (block.source or block.chunk or self._rules) and block.key not in held.by_key:
                self._declared(held, turn, block, placed.tokens)
        if held.conditional:
            self._test_conditions(held, turn)

    def _fetched_again(self, held: _ThreadCopies, turn: Turn) -> None:
        """The same text from another fetch is another copy."""
        for _, position in turn.change.moved:
            placed = turn.window[position]
            block = placed.block
            if block.source and any(copy.block.source != block.source for copy in held.by_key.get(block.key, ())):
                held.close(block.key, turn)
                self._declared(held, turn, block, placed.tokens)

    def _tool_results(self, held: _ThreadCopies, turn: Turn) -> None:
        # Tools ran as they did in the recording, whatever a what-if let into the window.
        happened = turn.recorded.change
        rewritten = _rewritten_results(happened) if happened.edits else ()
        for placed in happened.added:
            block = placed.block
            if block.file_events and block.kind == "result" and not block.source and placed.position not in rewritten:
                self._tool_result(held, turn, block, placed.tokens)

    def _tool_result(self, held: _ThreadCopies, turn: Turn, block: Block, tokens: int) -> None:
        files = held.files
        for event in block.file_events:
            if isinstance(event, ShellCommand):
                files.ran(event)
            elif isinstance(event, FileRead):
                copy = Copy(
                    block=block,
                    tokens=tokens,
                    first=turn,
                    location=event.path,
                    file_text=event.text,
                    partial=event.partial,
                )
                self._read(held, copy)
            elif isinstance(event, FileWrite):
                files.written(event, turn)
            elif isinstance(event, RefusedEdit):
                files.edit_refused(event.path, turn)
            elif isinstance(event, GitChange):
                files.git.changed(event, turn)
            elif isinstance(event, GitStep):
                files.git.took_step(event, turn)
            elif isinstance(event, UnchangedRead):
                earlier = files.log.reads.get(event.path)
                if earlier and earlier[-1].left_at:
                    self.dangling.append(DanglingRead(path=event.path, turn=turn, block=block))

    def _client_note(self, held: _ThreadCopies, turn: Turn, block: Block, tokens: int) -> None:
        for event in block.file_events:
            if isinstance(event, PastedFile):
                path = full_path(event.path, self.cwd)
                share = tokens // len(block.file_events)
                self._read(held, Copy(block=block, tokens=share, first=turn, location=path, file_text=event))
            elif isinstance(event, FileRead):
                path = full_path(event.path, self.cwd)
                copy = Copy(
                    block=block, tokens=tokens, first=turn, location=path, file_text=event.text, partial=event.partial
                )
                self._read(held, copy)
            # A what-if may cut an old notice or bring it back, and the file has not changed again for that.
            elif isinstance(event, ChangeNotice) and (not turn.origin or block.key in self._added_keys(turn.origin)):
                pieces = numbered_pieces(event.snippet or block.text)
                held.files.noticed(full_path(event.path, self.cwd), turn, block, pieces)

    def _read(self, held: _ThreadCopies, copy: Copy) -> None:
        turn = copy.first
        in_window = turn.origin is None or copy.block.key in self._added_keys(turn)
        held.files.read(copy, in_window=in_window)
        if in_window:
            copy.source = configured_source(copy, self._rules, self.cwd)
            self._open(held, copy)

    def _search_result(self, held: _ThreadCopies, turn: Turn, result: Block, tokens: int) -> None:
        for source, text in result.quoted:
            chunk = replace(result, source=Source(uri=source), chunk=text)
            self._declared(held, turn, chunk, tokens // len(result.quoted))

    def _declared(self, held: _ThreadCopies, turn: Turn, block: Block, tokens: int) -> None:
        """Follow a block that has a source, or that the config gives one."""
        declared = block.source or Source()
        location = declared.path or declared.uri or ""
        copy = Copy(block=block, tokens=tokens, first=turn, location=location, source=block.source)
        copy.source = configured_source(copy, self._rules, self.cwd)
        if copy.source or copy.is_chunk:
            self._open(held, copy)
            self._versions.add(copy)
        if copy.is_chunk:
            self._passages.add(copy)

    def _open(self, held: _ThreadCopies, copy: Copy) -> None:
        self.copies.append(copy)
        held.by_key.setdefault(copy.block.key, []).append(copy)
        if copy.source and (copy.source.version or copy.expires_at is not None or copy.is_chunk):
            held.conditional.append(copy)

    def _test_conditions(self, held: _ThreadCopies, turn: Turn) -> None:
        still_good = []
        for copy in held.conditional:
            if copy.left_at:
                continue
            self._versions.mark_if_superseded(copy, turn)
            self._passages.mark_if_superseded(copy, turn)
            mark_if_expired(copy, turn)
            if not copy.is_settled:
                still_good.append(copy)
        held.conditional = still_good


def _added_keys(turn: Turn) -> set[int]:
    return {placed.block.content.key for placed in turn.change.added}


def _rewritten_results(change: Change) -> set[int]:
    """The positions of results that the client only shortened or cleared. No tool ran for them."""
    added = {placed.block for placed in change.added}
    positions = set()
    for old, new in change.edits:
        old_call = old.block.call
        call = new.block.call
        # Where a client uses one call id again and again, a new result looks like a version of one that just left.
        answers_another_call = old_call and call and call in added and call.text != old_call.text
        if not answers_another_call:
            positions.add(new.position)
    return positions
