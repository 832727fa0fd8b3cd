"""The audit of each compaction, and how fast the window grows towards the next."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Entry
from inspector.analysis.decisions.ledger import Cut
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.stale.states import SourceState
from inspector.model.agents import agent_of
from inspector.model.blocks import Block
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn

SOON = 10
"""A file that is read again within this many turns of a compaction was needed all along."""

# A summary is near empty if much was replaced, and it is small both by itself and beside that.
_MUCH_REPLACED = 5000
_TINY_SUMMARY = 200
_TINY_SHARE = 1 / 200
# A sound summary of a real session quotes over half of the messages, and one that collapsed quoted 7%.
_FEW_QUOTED = 0.25
# A summary that rewords most of them is sound too.
_MANY_MISSING = 0.5
# With fewer messages than this, a share says little.
_MANY_MESSAGES = 8


class Compaction(Struct, frozen=True, kw_only=True):
    turn: Turn
    cut: Cut
    before: int
    """The window's size before it."""
    summary: Block | None
    summary_tokens: int
    replaced: int
    decisions: tuple[DecisionOutcome, ...]
    of_a_summary: bool
    collapsed: bool = False
    """A coding agent's summary has most of the messages that it replaced. This one has few."""
    read_again: tuple[SourceState, ...]
    """Later reads of files that were in what it replaced."""

    @property
    def summary_size(self) -> int | None:
        """Unknown for an encrypted summary that reported usage left no tokens for."""
        if self.summary and self.summary.opaque and not self.summary_tokens:
            return None
        return self.summary_tokens

    @property
    def near_empty(self) -> bool:
        if self.summary is None or self.summary.opaque or self.replaced < _MUCH_REPLACED:
            return False
        return self.summary_tokens < min(_TINY_SUMMARY, self.replaced * _TINY_SHARE)


def audit(
    cuts: Sequence[Cut], outcomes: Sequence[DecisionOutcome], sources: Sequence[SourceState], trace: TraceSnapshot
) -> tuple[Compaction, ...]:
    compacted = [cut for cut in cuts if cut.turn.compacted]
    if not compacted:
        return ()
    decisions: dict[Turn, list[DecisionOutcome]] = defaultdict(list)
    for outcome in outcomes:
        decisions[outcome.turn].append(outcome)
    reads = _ToolReads(sources)
    audits = [_compaction(cut, decisions[cut.turn], reads.again_after(cut.turn)) for cut in compacted]
    if agent_of(trace) is None:
        return tuple(audits)  # Another program's summary may be meant to be brief.
    return tuple(replace(each, collapsed=True) if _has_collapsed(each) else each for each in audits)


def replaced_remarks(cut: Cut) -> list[Entry]:
    """What the person had said, nods and plans aside, in the messages that a compaction replaced."""
    return [entry for entry in cut.judged if not entry.was_in_summary and entry.weight > Weight.PLAN]


def _has_collapsed(compaction: Compaction) -> bool:
    entries = replaced_remarks(compaction.cut)
    if len(entries) < _MANY_MESSAGES or compaction.near_empty:
        return False
    fates = Counter(entry.fate for entry in entries)
    return fates["quoted"] < len(entries) * _FEW_QUOTED and fates["missing"] >= len(entries) * _MANY_MISSING


def _compaction(cut: Cut, decisions: Sequence[DecisionOutcome], read_again: tuple[SourceState, ...]) -> Compaction:
    turn = cut.turn
    summary = turn.summary
    replaced = sum(eviction.tokens for eviction in turn.evicted if eviction.how == "compacted")
    return Compaction(
        turn=turn,
        cut=cut,
        before=turn.parent.tokens if turn.parent else turn.tokens + replaced,
        summary=summary.block if summary else None,
        summary_tokens=summary.tokens if summary else 0,
        replaced=replaced,
        decisions=tuple(decisions),
        of_a_summary=any(placed.block.kind == "summary" for placed in turn.change.removed),
        read_again=read_again,
    )


class _ToolReads:
    """The files that the agent read with a tool, by thread and by the turn on which they left."""

    def __init__(self, sources: Sequence[SourceState]) -> None:
        self._by_thread: dict[Thread, list[SourceState]] = defaultdict(list)
        self._left_at: dict[Turn | None, set[str]] = defaultdict(set)
        for state in sources:
            if state.is_read and state.block.call:
                self._by_thread[state.first.thread].append(state)
                self._left_at[state.left_at].add(state.name)

    def again_after(self, turn: Turn) -> tuple[SourceState, ...]:
        reads = self._by_thread[turn.thread]
        start = bisect_left(reads, turn.index, key=_first_index)
        stop = bisect_right(reads, turn.index + SOON, key=_first_index)
        return tuple(state for state in reads[start:stop] if state.name in self._left_at[turn])


def _first_index(state: SourceState) -> int:
    return state.first.index
