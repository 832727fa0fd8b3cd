"""R2 alone, for a hook that has no time for the other analyses."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from inspector.analysis.stale.judge import judge_copies
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.tracker import SourceTracker
from inspector.ingest.last_calls import last_calls
from inspector.ingest.loader import Loader
from inspector.model.blocks import Block
from inspector.model.tokens import Tokenizer

# The agent waits meanwhile. A session that takes longer to read gets no notice.
_PATIENCE_SECONDS = 3
# The trace itself shows every other kind of change, so the model has seen it.
_ONLY_ON_DISK = ("differs-on-disk", "gone-from-disk")


class HeldFiles(Struct, frozen=True, kw_only=True):
    paths: tuple[str, ...] = ()
    """The files in the main thread's newest window."""
    changed: frozenset[str] = frozenset()
    """Those that differ on disk, through nothing that the trace shows."""
    running: tuple[Block, ...] = ()
    """Tool calls whose results no window holds yet, so that R2 does not know what they did."""


def held_files(transcript: Path, project: Project) -> HeldFiles:
    last = last_calls(transcript)
    if last is None or last.just_compacted:
        return HeldFiles()
    loader = Loader(transcript, Tokenizer("estimate"))
    if loader.read(_PATIENCE_SECONDS):
        return HeldFiles()
    loader.flush()
    trace = loader.trace.snapshot()
    tracker = SourceTracker(rules=())
    tracker.cwd = trace.facts.cwd or ""
    for turn in trace.turns:
        tracker.add(turn)
    states = judge_copies(tracker, project, trace).states.values()
    held = [each for each in states if each.is_read and each.left_at is None and each.first.thread.name == "main"]
    last_replies = [block for thread in trace.threads.values() for block in thread.turns[-1].reply]
    return HeldFiles(
        paths=tuple(dict.fromkeys(each.location for each in held)),
        changed=frozenset(each.location for each in held if each.fails and each.note in _ONLY_ON_DISK),
        running=tuple(block for block in last_replies if block.kind == "call"),
    )
