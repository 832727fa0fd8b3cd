"""Fresh, stale or unchecked: the trace's own evidence first, then today's disk and git."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.stale.chunk_text import document_of
from inspector.analysis.stale.copies import Copy, Sighting
from inspector.analysis.stale.other_threads import OtherThreads
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.spells import Overwrite, Spell, overwrites, spells_of
from inspector.analysis.stale.states import SourceState, text_on_disk
from inspector.analysis.stale.today import Judgement, file_of, judge_today
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.blocks import Source
from inspector.model.file_text import Excerpt
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn

# A file of up to this many bytes, or a line of up to this many characters, could be the same in any project.
_TRIVIAL_FILE = 15
_TRIVIAL_LINE = 3
# Two files are versions of one if the one on disk has this share of the lines that were read.
_SAME_FILE_SHARE = 0.5


class Judged(Struct, frozen=True, kw_only=True):
    states: dict[Copy, SourceState]
    """In the order that the copies arrived."""
    overwrites: list[tuple[Copy, Overwrite]]


def judge_copies(tracker: SourceTracker, project: Project, trace: TraceSnapshot) -> Judged:
    files = tracker.files_by_thread()
    others = OtherThreads(files, trace)
    spells = {copy: spells_of(copy, files[copy.first.thread], others) for copy in tracker.copies if copy.is_read}
    today = _judge_on_disk(tracker, project, trace.facts.commit)
    states = {}
    written = []
    for copy in tracker.copies:
        judgement = today.get(copy)
        if judgement and judgement.state == "stale" and copy.is_read and others.wrote_after_thread(copy):
            judgement = Judgement(state="fresh", note="written-after-thread")
        if copy_spells := spells.get(copy):
            states[copy] = _state_after(copy_spells, copy, judgement, trace)
            written += [(copy, each) for each in overwrites(copy, copy_spells, files[copy.first.thread])]
        else:
            states[copy] = _state_of(copy, judgement, trace)
    return Judged(states=states, overwrites=written)


def _judge_on_disk(tracker: SourceTracker, project: Project, session_commit: str | None) -> dict[Copy, Judgement]:
    paths = {copy: project.relative(path, tracker.cwd) for copy in tracker.copies if (path := _file_to_check(copy))}
    commits = [(copy.source.commit, path) for copy, path in paths.items() if copy.source and copy.source.commit]
    if session_commit and paths and not project.named:
        commits.append((session_commit, None))
    project.look_up(commits)
    today = {copy: judge_today(copy, path, project, tracker) for copy, path in paths.items()}
    today |= _judge_chunks(tracker, project)
    if project.named or any(project.has_commit(commit) for commit, _ in commits):
        return today
    if any(map(_confirms_the_root, today.values())):
        return today
    in_place = project.is_folder(tracker.cwd)
    return {copy: _in_doubt(copy, judgement, in_place) for copy, judgement in today.items()}


def _judge_chunks(tracker: SourceTracker, project: Project) -> dict[Copy, Judgement]:
    # A superseded chunk is checked too: the file may show that the two texts are different parts of it.
    chunks = [copy for copy in tracker.copies if copy.is_chunk and copy.reason != "expired"]
    if not chunks:
        return {}
    from inspector.analysis.stale.chunk_files import judge_chunks

    judged = judge_chunks(chunks, project, tracker.cwd)
    for copy, judgement in judged.items():
        if judgement.state == "stale" and tracker.wrote_source_of(copy):
            judged[copy] = replace(judgement, note="differs-after-own-command", reason="own-edit")
    return judged


def _file_to_check(copy: Copy) -> str | None:
    # A read that left the window, or that a later one replaced, does no harm today, whatever became of the file.
    if copy.is_settled or (copy.is_read and (copy.left_at or copy.replaced_at)):
        return None
    return file_of(copy)


def _confirms_the_root(judgement: Judgement) -> bool:
    return judgement.state == "fresh" and len(judgement.on_disk or b"") > _TRIVIAL_FILE


def _in_doubt(copy: Copy, judgement: Judgement, in_place: bool) -> Judgement:
    """What is left of a judgement when the root may be another project's. `in_place`: the agent ran in that folder."""
    if judgement.state != "stale":
        return judgement
    if judgement.on_disk is not None and (in_place or _resembles(copy, judgement.on_disk)):
        return judgement
    return Judgement(state="unchecked", note="root-unconfirmed")


def _resembles(copy: Copy, on_disk: bytes) -> bool:
    """Whether this is another version of the same file, and not another project's file of the same name."""
    if copy.is_chunk:
        return document_of(on_disk).resembles(copy.text)
    if not copy.is_read:
        return True  # A hash or a commit leaves no text to compare.
    lines = {line for line in copy.text.split("\n") if len(line.strip()) > _TRIVIAL_LINE}
    shared = lines.intersection(text_on_disk(on_disk).split("\n"))
    return bool(lines) and len(shared) >= len(lines) * _SAME_FILE_SHARE


def _state_after(spells: list[Spell], copy: Copy, today: Judgement | None, trace: TraceSnapshot) -> SourceState:
    """For a read that the trace shows to have gone stale. The first spell that still lasts is the one to tell of."""
    spell = next((spell for spell in spells if spell.cleared_by is None), spells[0])
    fresh = spell.cleared_by
    newer = fresh or copy.newer
    return replace(
        _state_of(copy, None, trace),
        state="stale",
        note=spell.change.note,
        reason=spell.change.reason,
        since=spell.change.since,
        on_disk=today.on_disk if today else None,
        expected=today.expected if today else None,
        newer=_sighting_of(newer) or spell.change.sighting,
        read_again_at=fresh.first if fresh else None,
    )


def _sighting_of(copy: Copy | None) -> Sighting | None:
    if copy is None:
        return None
    return Sighting(copy.block, copy.excerpt or Excerpt(text=copy.text, first_line=None, whole=False))


def _state_of(copy: Copy, today: Judgement | None, trace: TraceSnapshot) -> SourceState:
    last = trace.last_held(copy.first.thread, copy.left_at)
    fails_today = today is not None and today.state == "stale" and today.reason != "own-edit"
    since = None
    read_again_at = None
    if today and today.note == "in-its-file":
        judgement = today
    elif copy.stale and (copy.is_chunk or not fails_today):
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
        location=copy.location or (today and today.path) or "",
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
        expected=today.expected if today else None,
        newer=_sighting_of(copy.newer),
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
