"""Fresh, stale or unchecked: the trace's own evidence first, then today's disk and git."""

from __future__ import annotations

from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.states import SourceState, text_on_disk
from inspector.analysis.stale.today import Judgement, file_of, judge_today
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.blocks import Source
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn

# A file of up to this many bytes, or a line of up to this many characters, could be the same in any project.
_TRIVIAL_FILE = 15
_TRIVIAL_LINE = 3
# Two files are versions of one if the one on disk has this share of the lines that were read.
_SAME_FILE_SHARE = 0.5


def judge_sources(tracker: SourceTracker, project: Project, trace: TraceSnapshot) -> dict[Copy, SourceState]:
    """The state of every copy, in the order that they arrived."""
    today = _judge_on_disk(tracker, project, trace.facts.commit)
    return {copy: _state_of(copy, today.get(copy), trace) for copy in tracker.copies}


def _judge_on_disk(tracker: SourceTracker, project: Project, session_commit: str | None) -> dict[Copy, Judgement]:
    paths = {copy: project.relative(path, tracker.cwd) for copy in tracker.copies if (path := _file_to_check(copy))}
    commits = [(copy.source.commit, path) for copy, path in paths.items() if copy.source and copy.source.commit]
    if session_commit and paths and not project.named:
        commits.append((session_commit, None))
    project.look_up(commits)
    today = {copy: judge_today(copy, path, project, tracker) for copy, path in paths.items()}
    if project.named or any(project.has_commit(commit) for commit, _ in commits):
        return today
    if any(map(_confirms_the_root, today.values())):
        return today
    in_place = project.is_folder(tracker.cwd)
    return {copy: _in_doubt(copy, judgement, in_place) for copy, judgement in today.items()}


def _file_to_check(copy: Copy) -> str | None:
    # A read that left the window does no harm today, whatever became of the file.
    if copy.is_settled or (copy.is_read and copy.left_at):
        return None
    return file_of(copy)


def _confirms_the_root(judgement: Judgement) -> bool:
    return judgement.state == "fresh" and len(judgement.on_disk or b"") > _TRIVIAL_FILE


def _in_doubt(copy: Copy, judgement: Judgement, in_place: bool) -> Judgement:
    """What is left of a judgement when the root may be another project's. `in_place`: the agent ran in that folder."""
    if judgement.state != "stale":
        return judgement
    if judgement.on_disk is not None and (in_place or not copy.is_read or _resembles(copy.text, judgement.on_disk)):
        return judgement
    return Judgement(state="unchecked", note="root-unconfirmed")


def _resembles(held: str, on_disk: bytes) -> bool:
    """Whether this is another version of the same file, and not another project's file of the same name."""
    lines = {line for line in held.split("\n") if len(line.strip()) > _TRIVIAL_LINE}
    shared = lines.intersection(text_on_disk(on_disk).split("\n"))
    return bool(lines) and len(shared) >= len(lines) * _SAME_FILE_SHARE


def _state_of(copy: Copy, today: Judgement | None, trace: TraceSnapshot) -> SourceState:
    last = trace.last_held(copy.first.thread, copy.left_at)
    fails_today = today is not None and today.state == "stale" and today.reason != "own-edit"
    since = None
    read_again_at = None
    if copy.stale and not fails_today:
        on_disk = today.on_disk if today else None
        judgement = Judgement(state="stale", note=copy.stale.note, reason=copy.stale.reason, on_disk=on_disk)
        since = copy.stale.since
        if copy.is_read and copy.newer:
            read_again_at = copy.newer.first
    elif today and (today.state != "unchecked" or copy.expires_at is None):
        judgement = today
    else:
        judgement = _by_its_conditions(copy, last)
    return SourceState(
        block=copy.block,
        tokens=copy.tokens,
        location=copy.location,
        source=copy.source,
        file_text=copy.file_text,
        fetched_at=copy.fetched_at,
        first=copy.first,
        last=last,
        left_at=copy.left_at,
        state=judgement.state,
        note=judgement.note,
        reason=judgement.reason,
        since=since,
        on_disk=judgement.on_disk,
        newer_block=copy.newer.block if copy.newer else None,
        newer_file_text=copy.newer.file_text if copy.newer else None,
        read_again_at=read_again_at,
    )


def _by_its_conditions(copy: Copy, last: Turn) -> Judgement:
    """For a copy that neither the trace nor the disk speaks against."""
    source = copy.source or Source()
    if copy.expires_at is not None and last.time is not None:
        return Judgement(state="fresh", note="within-lifetime")
    if source.ttl is not None or source.expires_at is not None:
        return Judgement(state="unchecked", note="no-times")
    if source.version:
        return Judgement(state="fresh", note="no-newer-version")
    if copy.is_read:
        return Judgement(state="unchecked", note="left-the-window")
    return Judgement(state="unchecked", note="names-no-file" if source.has_condition else "no-condition")
