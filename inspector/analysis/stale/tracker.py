"""What the trace itself shows: each copy of a source, and the turn from which it was stale."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from inspector.analysis.stale.copies import Copy, excerpts_differ, full_path, same_but_for_spacing, touches
from inspector.analysis.stale.shell import Read, Write, may_change
from inspector.analysis.stale.tool_use import file_use, is_unchanged_stub, output_of, was_cut
from inspector.config import Config
from inspector.model.blocks import Block, Source
from inspector.model.trace import Thread, Trace, Turn
from inspector.text import duration

_CHANGE_NOTICE = re.compile(r"Note: (\S[^\n]{0,400}?) was modified, either by the user or by a linter")
_STATED_FOLDER = re.compile(r"[wW]orking directory: ([/A-Z][^\n]*)|<cwd>([^<\n]+)</cwd>")
_CD = re.compile(r"(?:^|[;&|] *)cd ")
_RECENT_COMMANDS = 200
_ORDERED_VERSION = re.compile(r"[vr]?\d[\d.:TZ_ -]*")


class _ThreadCopies:
    def __init__(self) -> None:
        self.by_key: dict[int, list[Copy]] = {}
        self.by_path: dict[str, list[Copy]] = {}
        """Copies in the window that nothing has yet shown to be changed from outside."""
        self.conditional: list[Copy] = []
        self.ever_read: dict[str, Copy] = {}
        self.commands: list[str] = []
        self.changed_folder = False


class SourceTracker:
    def __init__(self, trace: Trace, config: Config) -> None:
        self.copies: list[Copy] = []
        self.dangling: list[tuple[Turn, Block, Copy]] = []
        """Reads that only answered "unchanged", although the earlier read had left the window."""
        self.cwd = ""
        self._trace = trace
        self._rules = config.sources
        self._threads: dict[Thread, _ThreadCopies] = {}
        self._newest: dict[str, Copy] = {}
        self._versions: set[tuple[str, str]] = set()

    def _ran_commands_since(self, copy: Copy) -> bool:
        return len(self._threads[copy.first.thread].commands) > copy.commands_seen

    def may_be_own_doing(self, copy: Copy) -> bool:
        """Whether the agent has since run a formatter, or a script that names the file."""
        commands, name = self._threads[copy.first.thread].commands, posixpath.basename(copy.name)
        since = commands[max(copy.commands_seen, len(commands) - _RECENT_COMMANDS) :]
        return any(may_change(command, name) for command in since)

    def add(self, turn: Turn) -> None:
        held = self._threads.get(turn.thread) or self._threads.setdefault(turn.thread, _ThreadCopies())
        change = turn.change
        if not self.cwd:
            self.cwd = self._trace.cwd or (_stated_folder(turn) if turn.parent is None else "")
        for stay in change.ended:
            if stay.block.key in held.by_key:
                self._close(held, stay.block.key, turn)
        for _, position in change.moved:
            _, block, tokens = turn.window[position]
            if block.source and any(copy.block.source != block.source for copy in held.by_key.get(block.key, ())):
                self._close(held, block.key, turn)  # The same text, fetched again.
                self._declared(held, turn, block, tokens)
        # Tools ran as they did in the recording, whatever a what-if let into the window.
        happened = turn.recorded.change
        shortened = {placed.position for _, placed in happened.edits}
        for position, block, tokens in happened.added:
            if block.call and block.kind == "result" and not block.source and position not in shortened:
                self._tool_result(held, turn, block, block.call, tokens)
        for _, block, tokens in change.added:
            if block.files:
                for path, text in block.files:
                    self._read(
                        held,
                        turn,
                        block,
                        tokens // len(block.files),
                        Read(full_path(path, self.cwd), numbered=False),
                        text.strip(),
                    )
            elif block.kind == "note" and (notice := _CHANGE_NOTICE.search(block.text, 0, 600)):
                self._changed_outside(held, turn, full_path(notice[1], self.cwd), "the client noticed a change")
            if (block.source or self._rules) and block.key not in held.by_key:
                self._declared(held, turn, block, tokens)
        if held.conditional:
            held.conditional = [copy for copy in held.conditional if not copy.left_at and not self._judge(copy, turn)]

    @staticmethod
    def _close(held: _ThreadCopies, key: int, turn: Turn) -> None:
        for copy in held.by_key.pop(key):
            copy.left_at = turn

    def _open(self, held: _ThreadCopies, copy: Copy) -> None:
        if self._rules:
            copy.source = self._configured(copy)
        self.copies.append(copy)
        held.by_key.setdefault(copy.block.key, []).append(copy)
        if copy.source and (copy.source.version or copy.expires_at is not None):
            held.conditional.append(copy)

    def _configured(self, copy: Copy) -> Source | None:
        source = copy.source
        for rule in self._rules if source is None or not source.has_condition else ():
            relative = copy.name.removeprefix(f"{self.cwd}/")
            named = "uri" not in rule or (
                copy.name and any(fnmatchcase(name, rule["uri"]) for name in (copy.name, relative))
            )
            if named and rule.get("lane", copy.block.lane) == copy.block.lane and (copy.name or "lane" in rule):
                source = (source or Source())._replace(
                    **{key: rule[key] for key in ("ttl", "refreshed_by") if key in rule}
                )
        return source

    def _declared(self, held: _ThreadCopies, turn: Turn, block: Block, tokens: int) -> None:
        source = block.source
        copy = Copy(block, tokens, turn, (source and (source.path or source.uri)) or "", source)
        if source or self._configured(copy):
            self._open(held, copy)
        if source and source.version and (source.uri or copy.name):
            uri = source.uri or copy.name
            newest = self._newest.get(uri)
            if (uri, source.version) not in self._versions and (newest is None or _is_newer(source, newest.source)):
                self._newest[uri] = copy
            self._versions.add((uri, source.version))

    def _judge(self, copy: Copy, turn: Turn) -> bool:
        source, expires_at = copy.source, copy.expires_at
        newest = self._newest.get(source.uri or copy.name) if source and source.version else None
        if source and newest and newest.source and newest.source.version != source.version:
            copy.newer = newest
            copy.mark(
                "superseded",
                turn,
                f"version {source.version}; {newest.source.version} appeared at turn {newest.first.number}",
            )
        elif expires_at is not None and turn.time is not None and turn.time > expires_at:
            copy.mark(
                "expired", turn, f"already {duration(turn.time - expires_at)} past its expiry at turn {turn.number}"
            )
        return copy.reason not in (None, "own-edit")

    def _tool_result(self, held: _ThreadCopies, turn: Turn, result: Block, call: Block, tokens: int) -> None:
        use = file_use(call)
        if use is None:
            return
        output = output_of(result) if use.events else None
        # Claude Code's shell stays where `cd` left it. Its session files say where that is; a request log does not.
        asked = turn.recorded.parent
        shell_folder = asked.cwd if asked and use.command else None
        is_lost = held.changed_folder and not shell_folder and call.tool == "Bash"
        held.changed_folder |= call.tool == "Bash" and _CD.search(use.command or "") is not None
        for event in use.events:
            path = full_path(event.path, use.folder, shell_folder or self.cwd)
            if is_lost and path != full_path(event.path, use.folder):
                continue
            if output is None:
                if "modified since" in result.text[:300]:
                    self._changed_outside(held, turn, path, "an edit was refused because the file had changed")
            elif isinstance(event, Write):
                self._written(held, turn, path, event, call.tool or "a tool")
            elif is_unchanged_stub(output):
                if (earlier := held.ever_read.get(path)) and earlier.left_at:
                    self.dangling.append((turn, result, earlier))
            elif output:
                self._read(held, turn, result, tokens, event._replace(path=path), output)
        if use.command and not (use.events and isinstance(use.events[0], Read)):
            held.commands.append(use.command)

    def _changed_outside(self, held: _ThreadCopies, turn: Turn, path: str, note: str) -> None:
        for copy in held.by_path.get(path, ()):
            if not copy.left_at:
                # Right after the agent's own edit or format run, such a notice is a formatter's work.
                own = copy.reason == "own-edit" or self.may_be_own_doing(copy)
                copy.mark("own-edit" if own else "file-changed", turn, note)
                copy.edits = None

    @staticmethod
    def _written(held: _ThreadCopies, turn: Turn, path: str, write: Write, tool: str) -> None:
        names = [path]
        if write.hunks is None and path not in held.by_path:  # It may be a pattern or a folder.
            names = [
                name
                for name in held.by_path
                if name.startswith(f"{path}/") or ("*" in path and PurePosixPath(name).match(path))
            ]
        hunks = ((write.replaced, ""),) if write.replaced else write.hunks
        for copy in (copy for name in names for copy in held.by_path.get(name, ())):
            if copy.left_at:
                continue
            if copy.reason is None and (hunks is None or touches(copy, hunks)):
                copy.mark("own-edit", turn, f"the agent changed the file with {tool}")
            if write.hunks is None or copy.read is None or copy.read.span is not None:
                copy.edits = None
            elif copy.edits is not None:
                copy.edits += write.hunks

    def _read(self, held: _ThreadCopies, turn: Turn, block: Block, tokens: int, read: Read, output: str) -> None:
        new = Copy(block, tokens, turn, read.path, None, read, output, commands_seen=len(held.commands))
        waiting = [new]
        for old in held.by_path.get(read.path, ()):
            if old.left_at or old.block is block:
                continue
            if self._differs(old, new):
                own = (
                    old.edits is None
                    or (old.reason == "own-edit" and not self._beyond_edits(old, new))
                    or self.may_be_own_doing(old)
                )
                old.mark("own-edit" if own else "file-changed", turn, "a later read shows other content")
                old.newer = new
            elif len(waiting) < 32:
                waiting.append(old)
        if turn.origin is None or any(placed.block.key == block.key for placed in turn.change.added):
            held.by_path[read.path] = waiting
            held.ever_read[read.path] = new
            self._open(held, new)

    @staticmethod
    def _differs(old: Copy, new: Copy) -> bool:
        if old.output == new.output or not old.read or not new.read:
            return False
        shifted = old.read.span is not None and old.edits is None and old.reason is None
        same_call = old.block.call and new.block.call and old.block.call.text == new.block.call.text
        if same_call and not shifted and not was_cut(old.output) and not was_cut(new.output):
            return True
        return excerpts_differ(old, new, shifted)

    def _beyond_edits(self, old: Copy, new: Copy) -> bool:
        """Whether the new read holds changes that the agent's edits do not account for."""
        if self._ran_commands_since(old) or not new.excerpt or not new.excerpt.whole:
            return False
        expected = old.expected()
        return expected is not None and not same_but_for_spacing(expected, new.excerpt.text)


def _is_newer(source: Source, than: Source | None) -> bool:
    if than is None or not source.version or not than.version:
        return True
    if _ORDERED_VERSION.fullmatch(source.version) and _ORDERED_VERSION.fullmatch(than.version):
        one, other = (
            [int(part[:30]) for part in re.findall(r"\d+", version)] for version in (source.version, than.version)
        )
        return one > other
    return source.fetched_at is None or than.fetched_at is None or source.fetched_at >= than.fetched_at


def _stated_folder(turn: Turn) -> str:
    """A request log has no field for it, but coding agents tell the model where they are."""
    for block in turn.window.blocks(turn.tools_end, turn.head_end + 12):
        if (block.lane == "system" or block.kind == "note") and (found := _STATED_FOLDER.search(block.text)):
            return (found[1] or found[2]).strip()
    return ""
