"""The files that one thread has read, and what its later events show about those reads."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.stale.copies import Copy, Expected, Sighting, Staleness, falls_on, reads_differ
from inspector.analysis.stale.file_log import WATCHED_READS, FileLog, Written
from inspector.analysis.stale.git_watch import GitWatch
from inspector.analysis.stale.notes import Note, WrittenByAgent
from inspector.analysis.stale.overlap import Line, contains, differing_lines, line_set
from inspector.model.blocks import Block
from inspector.model.file_events import FileWrite, ShellCommand
from inspector.model.file_text import Excerpt
from inspector.model.paths import is_within
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

# How many commands may explain a change. With no limit, a long session would cost its square.
_RECENT_COMMANDS = 200

_WORD = lazy_pattern(r"\w+")


class ThreadFiles:
    def __init__(self) -> None:
        self.log = FileLog()
        self.git = GitWatch(self.log)
        self._commands: list[ShellCommand | None] = []
        """None stands for one that is known to have changed no file."""
        self._commands_sifted = 0
        self._commands_before_turn = 0
        self._commands_before_sync: dict[str, int] = {}
        """By path, how many commands had run when the client last took note of the file's content."""

    def start_turn(self) -> None:
        self._commands_before_turn = len(self._commands)

    def ran(self, command: ShellCommand) -> None:
        self._commands.append(command)

    def may_be_own_doing(self, copy: Copy) -> bool:
        """Whether the agent has since run a formatter on the file, or a script that names it."""
        return self._command_may_have_changed(copy.location, copy.commands_before)

    def _command_may_have_changed(self, path: str, first_command: int) -> bool:
        start = max(first_command, len(self._commands) - _RECENT_COMMANDS)
        # Most commands change nothing, and would be asked again about every file.
        for place in range(max(start, self._commands_sifted), len(self._commands)):
            command = self._commands[place]
            if command and not command.effects.may_change_any():
                self._commands[place] = None
        self._commands_sifted = len(self._commands)
        return any(command.effects.may_change(path) for command in filter(None, self._commands[start:]))

    def read(self, new: Copy, *, in_window: bool) -> None:
        """A read that a what-if kept out of the window still shows what became of the file."""
        new.commands_before = len(self._commands)
        self._commands_before_sync[new.location] = len(self._commands)
        watched = [new]
        for old in self.log.held(new.location):
            if old.block is new.block:
                continue
            self._compare(old, new)
            if in_window and old.newer is new and new.covers(old):
                old.replaced_at = new.first
            elif len(watched) < WATCHED_READS:
                watched.append(old)
        if in_window:
            self.log.watched[new.location] = watched
            self.log.reads.setdefault(new.location, []).append(new)

    def _compare(self, old: Copy, new: Copy) -> None:
        is_known_to_differ = old.newer is not None
        if (is_known_to_differ and not new.covers(old)) or not reads_differ(old, new):
            return
        old.newer = new
        if old.outside_changes:
            return
        if self._is_own_change(old, new):
            old.mark("own-edit", new.first, "later-read-differs")
        else:
            self.log.add_change(old, Staleness(reason="file-changed", since=new.first, note="later-read-differs"))

    def _is_own_change(self, old: Copy, new: Copy) -> bool:
        if old.lost_track or self.may_be_own_doing(old):
            return True
        if not old.own_writes:
            return False
        expected = old.expected()
        if expected is None or new.excerpt is None or not expected.is_exact:
            return True
        # Where two pages only meet, the agent's edits have moved the lines too much to tell.
        if not expected.excerpt.whole and not new.covers(old):
            return True
        return _is_only_layout(differing_lines(expected.excerpt, new.excerpt, shifted=True), expected.excerpt)

    def noticed(self, path: str, turn: Turn, notice: Block, pieces: Sequence[Excerpt]) -> None:
        """A client looks for changes before each call, so only what the agent did just now can explain one."""
        is_own = self.git.stashed_at is turn or self._command_may_have_changed(path, self._commands_before_turn)
        self._commands_before_sync[path] = len(self._commands)
        for copy in self.log.held(path):
            expected = copy.expected()
            if expected is None or not pieces:
                self._told_of_change(copy, turn, "change-noticed", is_own=is_own or self._just_edited(path, turn))
                continue
            if not expected.excerpt.whole and any(contains(piece, expected.excerpt) for piece in pieces):
                copy.outside_changes = [change for change in copy.outside_changes if change.is_proved]
            for piece in pieces:
                self._compare_with_notice(copy, expected, Sighting(notice, piece), turn, is_own=is_own)

    def _compare_with_notice(
        self, copy: Copy, expected: Expected, sighting: Sighting, turn: Turn, *, is_own: bool
    ) -> None:
        piece = sighting.excerpt
        lines = differing_lines(expected.excerpt, piece, shifted=bool(copy.own_writes))
        if copy.sightings or not expected.is_exact or (copy.newer and copy.outside_changes):
            lines = self._never_seen(lines, copy)
        if not lines:
            return
        copy.sightings.append(piece)
        # A hook may run a formatter after each edit.
        was_formatted = self._just_edited(copy.location, turn) and _is_only_layout(lines, expected.excerpt)
        if is_own or was_formatted or self._is_back_as_read(copy, piece, turn):
            self._told_of_change(copy, turn, "change-noticed", is_own=True)
            return
        change = Staleness(
            reason="file-changed",
            since=turn,
            note="notice-differs",
            lines=range(lines[0].number, lines[-1].number + 1),
            gained=frozenset(line.text for line in lines) - line_set(expected.excerpt.text),
            sighting=sighting,
        )
        self.log.add_change(copy, change)

    def _just_edited(self, path: str, turn: Turn) -> bool:
        writes = self.log.writes.get(path)
        return writes[-1].turn is turn if writes else False

    def _is_back_as_read(self, copy: Copy, piece: Excerpt, turn: Turn) -> bool:
        """The agent left the branch that has its edits, so the lines that it read are true again."""
        if self.git.last_step_at is not turn or not copy.own_writes or copy.excerpt is None:
            return False
        return not differing_lines(copy.excerpt, piece, shifted=True)

    def _never_seen(self, lines: list[Line], copy: Copy) -> list[Line]:
        """For a copy that is already known to differ from the file, the lines that show a further change."""
        if not lines:
            return lines
        texts = [piece.text for piece in copy.sightings[-WATCHED_READS:]]
        texts += [read.text for read in self.log.held(copy.location)]
        texts += [hunk.new for write in copy.own_writes for hunk in write.hunks() or ()]
        seen = line_set("\n".join(texts))
        return [line for line in lines if line.text not in seen]

    def edit_refused(self, path: str, turn: Turn) -> None:
        is_own = self._command_may_have_changed(path, self._commands_before_sync.get(path, 0))
        for copy in self.log.held(path):
            self._told_of_change(copy, turn, "edit-refused", is_own=is_own)

    def _told_of_change(self, copy: Copy, turn: Turn, note: Note, *, is_own: bool) -> None:
        if is_own:
            copy.mark("own-edit", turn, note)
            copy.lost_track = True
        else:
            self.log.add_change(copy, Staleness(reason="file-changed", since=turn, note=note))

    def written(self, write: FileWrite, turn: Turn) -> None:
        self.log.writes[write.path].append(Written(turn, write))
        self._commands_before_sync[write.path] = len(self._commands)
        for path in self._paths_of(write):
            for copy in self.log.held(path):
                if copy.stale is None and falls_on(write, copy):
                    copy.mark("own-edit", turn, WrittenByAgent(tool=write.tool))
                copy.add_own_write(write)

    def _paths_of(self, write: FileWrite) -> list[str]:
        if write.edits or write.path in self.log.watched:
            return [write.path]
        return [path for path in self.log.watched if is_within(path, write.path)]


def _is_only_layout(lines: list[Line], known: Excerpt) -> bool:
    """A formatter moves words about, and brings no new ones."""
    if not lines:
        return True
    words = _WORD.findall("\n".join(line.text for line in lines))
    return set(words) <= set(_WORD.findall(known.text))
