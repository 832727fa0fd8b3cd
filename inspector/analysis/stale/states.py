"""Fresh, stale or unchecked: the trace's own evidence first, then today's disk and git."""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_left, bisect_right
from typing import Literal, NamedTuple
from urllib.parse import unquote

from inspector.analysis.stale.copies import Copy, Reason, full_path, same_but_for_spacing
from inspector.analysis.stale.project import MISSING, Project, Unreadable
from inspector.analysis.stale.tool_use import Excerpt, tidy
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.blocks import Source
from inspector.model.names import name_of
from inspector.model.trace import INDEX, Turn
from inspector.text import duration

State = Literal["fresh", "stale", "unchecked"]
_NOT_THIS_PROJECT = "nothing confirms that the root is this trace's project; pass --root"
# Clients leave these out of the instruction files that they paste in.
_NOT_PASTED = re.compile(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)


class SourceState(NamedTuple):
    copy: Copy
    state: State
    note: str
    reason: Reason | None = None
    since: Turn | None = None
    """None where only today's disk shows the change."""
    on_disk: bytes | None = None
    """Today's content, for the screen. It never goes into an export."""

    @property
    def name(self) -> str:
        return self.copy.name or name_of(self.copy.block)

    @property
    def fails(self) -> bool:
        return self.state == "stale" and self.reason != "own-edit"

    @property
    def first_turn(self) -> Turn:
        """The first on which it counts as stale. A change seen only today counts against all of its turns."""
        return self.since or self.copy.first

    @property
    def held_text(self) -> str:
        return self.copy.excerpt.text if self.copy.excerpt else self.copy.block.text

    @property
    def newer_text(self) -> str | None:
        """What replaced it, where the trace shows that."""
        newer = self.copy.newer
        return None if newer is None else newer.excerpt.text if newer.excerpt else newer.block.text

    def versions(self, from_disk: bool) -> tuple[str, str] | None:
        """The held text and what is there now, cut to the lines that both have."""
        held, newer = self.copy.excerpt, self.copy.newer and self.copy.newer.excerpt
        if from_disk and self.on_disk is not None:
            newer = Excerpt(tidy(self.on_disk.decode("utf-8-sig", "replace")), 1, True)
        if not held or not newer or not held.first_line or not newer.first_line or (held.whole and newer.whole):
            current = newer.text if newer else self.newer_text
            return None if current is None else (self.held_text, current)
        start = max(held.first_line, newer.first_line)
        ours, theirs = held.lines_from(start), newer.lines_from(start)
        length = len(theirs) if held.whole else len(ours) if newer.whole else min(len(ours), len(theirs))
        return "\n".join(ours[:length]), "\n".join(theirs[:length])

    @property
    def condition(self) -> str:
        source = self.copy.source or Source()
        parts = ["the file changes"] * bool(self.copy.read) + [f"ttl {duration(source.ttl or 0)}"] * (
            source.ttl is not None
        )
        parts += ["expiry time"] * (source.expires_at is not None)
        parts += [
            f"{name} {value[:12]}" for name in ("version", "sha256", "commit") if (value := getattr(source, name))
        ]
        return ", ".join(parts) or "none"

    def stale_turns(self) -> list[Turn]:
        turns, first, last = self.copy.first.thread.turns, self.first_turn, self.copy.last
        return turns[bisect_left(turns, first.index, key=INDEX) : bisect_right(turns, last.index, key=INDEX)]

    def stale_at(self, turn: Turn) -> bool:
        copy = self.copy
        return (
            self.state == "stale"
            and turn.thread is copy.first.thread
            and self.first_turn.index <= turn.index <= copy.last.index
        )


def _file_of(copy: Copy) -> str | None:
    source = copy.source
    if copy.read or source is None:
        return copy.name if copy.read else None
    uri = source.uri or ""
    named = source.path or (
        unquote(uri.removeprefix("file://")) if uri.startswith("file://") or "://" not in uri else None
    )
    return full_path(named) if named and (source.sha256 or source.commit) else None


def judge_sources(tracker: SourceTracker, project: Project, commit: str | None) -> list[SourceState]:
    """`commit` is the one that the client recorded for the session, if any."""
    paths = {
        copy: project.relative(path, tracker.cwd)
        for copy in tracker.copies
        # A read that left the window does no harm today, whatever became of the file.
        if copy.reason in (None, "own-edit") and not (copy.read and copy.left_at) and (path := _file_of(copy))
    }
    commits = [(copy.source.commit, path) for copy, path in paths.items() if copy.source and copy.source.commit]
    if commit and paths and not project.named:
        commits.append((commit, None))
    project.look_up(commits)
    today = {copy: _today(copy, path, project, tracker) for copy, path in paths.items()}
    confirmed = project.named or any(project.has_commit(each) for each, _ in commits)
    confirmed = confirmed or any(found.state == "fresh" and len(found.on_disk or b"") > 15 for found in today.values())
    in_place = project.is_folder(tracker.cwd)
    return [_combined(copy, today.get(copy), confirmed, in_place) for copy in tracker.copies]


def _combined(copy: Copy, today: SourceState | None, confirmed: bool, in_place: bool) -> SourceState:
    if today and today.state == "stale" and not confirmed:
        resembles = today.on_disk is not None and (
            in_place or not copy.read or _resembles(today.held_text, today.on_disk)
        )
        today = today if resembles else SourceState(copy, "unchecked", _NOT_THIS_PROJECT)
    if copy.reason and not (today and today.fails):
        reread = copy.newer and copy.newer.first.thread is copy.first.thread and copy.read
        note = (
            f"{copy.note}; a fresh re-read is beside it from turn {copy.newer.first.number}"
            if reread and copy.newer
            else copy.note
        )
        return SourceState(copy, "stale", note, copy.reason, copy.since, today.on_disk if today else None)
    if today and (today.state != "unchecked" or copy.expires_at is None):
        return today
    source = copy.source or Source()
    if copy.expires_at is not None and copy.last.time is not None:
        return SourceState(copy, "fresh", "within its lifetime on every turn")
    if source.ttl is not None or source.expires_at is not None:
        return SourceState(copy, "unchecked", "the turns have no times")
    if source.version:
        return SourceState(copy, "fresh", "no newer version appears in the trace")
    if copy.read:
        return SourceState(copy, "unchecked", "it left the window, and the trace shows no change before that")
    return SourceState(
        copy, "unchecked", "it names no file" if source.has_condition else "it has no invalidation condition"
    )


def _today(copy: Copy, path: str | None, project: Project, tracker: SourceTracker) -> SourceState:
    source, content = copy.source or Source(), project.read(path)
    on_disk = content if isinstance(content, bytes) else None
    by_git = _by_git(copy, source.commit, path, project)._replace(on_disk=on_disk) if source.commit and path else None
    if by_git and (by_git.state == "stale" or not source.sha256) and not (source.sha256 and on_disk is not None):
        return by_git
    if isinstance(content, Unreadable):
        if content is not MISSING or copy.reason:
            return SourceState(copy, "unchecked", content.why)
        return SourceState(copy, "stale", "the file is gone from the disk today", "file-deleted")
    changed = SourceState(copy, "stale", "differs on disk today", "file-changed", None, content)
    if source.sha256:
        same = hashlib.sha256(content).hexdigest().startswith(source.sha256.lower().removeprefix("sha256:"))
        if by_git and by_git.state == "stale":
            return by_git
        return SourceState(copy, "fresh", "matches the file on disk", on_disk=content) if same else changed
    if copy.excerpt is None or b"\0" in content or copy.name.endswith((".ipynb", ".pdf")):
        return SourceState(copy, "unchecked", "the tool cut or converted the text")
    if _matches(copy, tidy(content.decode("utf-8-sig", "replace"))):
        return SourceState(copy, "fresh", "matches the file on disk", on_disk=content)
    own = (
        (copy.edits is None and copy.reason)
        or (copy.edits and copy.expected() is None)
        or tracker.may_be_own_doing(copy)
    )
    return (
        changed._replace(reason="own-edit", note="differs on disk today, after a command of the agent's own")
        if own
        else changed
    )


def _matches(copy: Copy, text: str) -> bool:
    held = copy.excerpt
    if not copy.edits and tidy(copy.output).strip() == text.strip():
        return True  # What looked like line numbers or wrapping is the file's own text.
    if held is None or copy.edits:
        expected = copy.expected()
        return expected is not None and same_but_for_spacing(expected, text)
    if not held.whole:
        return held.text in text
    if copy.block.files:
        pasted = _NOT_PASTED.sub("", text).strip()
        # Codex joins the user's own instructions and the project's.
        joined = held.text.endswith(f"--- project-doc ---\n\n{text.strip()}")
        return joined or any(same_but_for_spacing(held.text, version) for version in (text, pasted))
    return held.text.strip() == text.strip()


def _by_git(copy: Copy, commit: str, path: str, project: Project) -> SourceState:
    if not project.has_commit(commit):
        return SourceState(copy, "unchecked", "git is missing, or knows no such commit under the root")
    then, now = project.blob(commit, path), project.blob("HEAD", path)
    if then is None:
        return SourceState(copy, "unchecked", "the file is not in that commit")
    if then == now:
        return SourceState(copy, "fresh", "no later commit changed the file")
    if now is None:
        return SourceState(copy, "stale", f"deleted between {commit[:8]} and HEAD", "file-deleted")
    return SourceState(copy, "stale", f"changed between {commit[:8]} and HEAD", "behind-head")


def _resembles(held: str, on_disk: bytes) -> bool:
    """Whether this is another version of the same file, and not another project's file of the same name."""
    lines = {line for line in held.split("\n") if len(line.strip()) > 3}
    return len(lines & set(tidy(on_disk.decode(errors="replace")).split("\n"))) * 2 >= len(lines) > 0
