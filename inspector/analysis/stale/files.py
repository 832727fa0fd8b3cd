"""The files that one thread has read, and what later events show about those reads."""

from __future__ import annotations

import posixpath
from pathlib import PurePosixPath

from inspector.analysis.stale.copies import Copy, reads_differ, touches
from inspector.analysis.stale.notes import Note, Reason, WrittenByAgent
from inspector.model.file_events import FileWrite, ShellCommand
from inspector.model.file_text import Hunk, same_but_for_spacing
from inspector.model.turns import Turn

# Limits that keep a long session from costing its square: how many commands may explain a change, and how many reads
# of one file are compared with the next.
_RECENT_COMMANDS = 200
_WATCHED_READS = 32


class ThreadFiles:
    def __init__(self) -> None:
        self._watched: dict[str, list[Copy]] = {}
        """By path, the reads that no later read has contradicted, newest first."""
        self._commands: list[ShellCommand] = []

    def latest_read(self, path: str) -> Copy | None:
        return self._watched[path][0] if path in self._watched else None

    def ran(self, command: ShellCommand) -> None:
        self._commands.append(command)

    def may_be_own_doing(self, copy: Copy) -> bool:
        """Whether the agent has since run a formatter, or a script that names the file."""
        name = posixpath.basename(copy.location)
        start = max(copy.commands_before, len(self._commands) - _RECENT_COMMANDS)
        return any(command.effects.may_change(name) for command in self._commands[start:])

    def read(self, new: Copy, *, in_window: bool) -> None:
        """A read that a what-if kept out of the window still shows what became of the file."""
        new.commands_before = len(self._commands)
        watched = [new]
        for old in self._held(new.location):
            if old.block is new.block:
                continue
            if reads_differ(old, new):
                if not old.is_settled:
                    reason: Reason = "own-edit" if self._is_own_change(old, new) else "file-changed"
                    old.mark(reason, new.first, "later-read-differs")
                old.newer = new
            elif len(watched) < _WATCHED_READS:
                watched.append(old)
        if in_window:
            self._watched[new.location] = watched

    def changed_outside(self, path: str, turn: Turn, note: Note) -> None:
        for copy in self._held(path):
            # Right after the agent's own edit or format run, such a change is a formatter's work.
            is_own = copy.reason == "own-edit" or self.may_be_own_doing(copy)
            copy.mark("own-edit" if is_own else "file-changed", turn, note)
            copy.edits = None

    def written(self, write: FileWrite, turn: Turn) -> None:
        copies = [copy for path in self._paths_of(write) for copy in self._held(path)]
        # The call is parsed again for its hunks, so first leave out the copies that have nothing more to learn.
        copies = [copy for copy in copies if copy.stale is None or copy.edits is not None]
        if not copies:
            return
        hunks = write.edits.hunks() if write.edits else None
        reach = (Hunk(write.replaced, ""),) if write.replaced else hunks
        for copy in copies:
            if copy.stale is None and (reach is None or touches(copy, reach)):
                copy.mark("own-edit", turn, WrittenByAgent(tool=write.tool))
            if hunks is None or copy.partial:
                copy.edits = None
            elif copy.edits is not None:
                copy.edits += hunks

    def _held(self, path: str) -> list[Copy]:
        return [copy for copy in self._watched.get(path, ()) if not copy.left_at]

    def _paths_of(self, write: FileWrite) -> list[str]:
        target = write.path
        if write.edits or target in self._watched:
            return [target]
        folder = f"{target}/"
        is_pattern = "*" in target
        return [
            path
            for path in self._watched
            if path.startswith(folder) or (is_pattern and PurePosixPath(path).match(target))
        ]

    def _is_own_change(self, old: Copy, new: Copy) -> bool:
        if old.edits is None:
            return True
        if old.reason == "own-edit" and not self._goes_beyond_edits(old, new):
            return True
        return self.may_be_own_doing(old)

    def _goes_beyond_edits(self, old: Copy, new: Copy) -> bool:
        """Whether the new read holds changes that the agent's edits do not account for."""
        ran_commands = len(self._commands) > old.commands_before
        if ran_commands or not new.excerpt or not new.excerpt.whole:
            return False
        expected = old.expected()
        return expected is not None and not same_but_for_spacing(expected, new.excerpt.text)
