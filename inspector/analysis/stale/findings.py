"""R2's findings about sources."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.finding import Finding, Severity
from inspector.analysis.stale.notes import Reason
from inspector.analysis.stale.spells import Overwrite
from inspector.analysis.stale.stale_names import StaleUse
from inspector.analysis.stale.states import SourceState
from inspector.analysis.stale.tracker import DanglingRead
from inspector.model.blocks import Block
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn

# More sources than this that are stale for one reason are one finding.
_LISTED_SINGLY = 3
# Enough blocks to find a few different names among.
_EXAMPLES = 50


class StaleSources(Struct, frozen=True, kw_only=True):
    """The evidence of `stale-source`: copies of one thread, or chunks of any."""

    reason: Reason
    states: tuple[SourceState, ...]


class StaleWrite(Struct, frozen=True, kw_only=True):
    """The evidence of `stale-write`."""

    state: SourceState
    overwrite: Overwrite


class Unconditioned(Struct, frozen=True, kw_only=True):
    """The evidence of `no-invalidation`."""

    count: int
    examples: tuple[Block, ...]


def source_findings(states: Iterable[SourceState], trace: TraceSnapshot) -> Iterator[Finding[StaleSources]]:
    groups: dict[tuple[Thread | None, Reason, bool], list[SourceState]] = {}
    for state in states:
        if state.fails and state.reason:
            only_today = state.since is None
            # An outdated index is one fault, however many conversations it served.
            is_shared = state.block.chunk and not state.first.thread.own_file
            thread = None if is_shared else state.first.thread
            groups.setdefault((thread, state.reason, only_today), []).append(_exportable(state))
    for (_, reason, _), group in groups.items():
        for part in _parts(group):
            if turns := _stale_turns(part, trace):
                yield _source_finding(StaleSources(reason=reason, states=tuple(part)), turns)


def _exportable(state: SourceState) -> SourceState:
    """Findings are exported, and disk content never is."""
    return state if state.on_disk is None else replace(state, on_disk=None)


def _parts(group: list[SourceState]) -> list[list[SourceState]]:
    by_name: dict[str, list[SourceState]] = {}
    for state in group:
        by_name.setdefault(state.name, []).append(state)
    return list(by_name.values()) if len(by_name) <= _LISTED_SINGLY else [group]


def _stale_turns(states: Sequence[SourceState], trace: TraceSnapshot) -> tuple[Turn, ...]:
    """Every turn on which any of them was stale in the window."""
    by_thread: dict[Thread, list[Turn]] = {}
    for state in sorted(states, key=lambda state: state.first_turn.index):
        turns = by_thread.setdefault(state.first.thread, [])
        if not turns or state.first_turn.index > turns[-1].index:
            turns += trace.between(state.first_turn, state.last)
        else:
            turns += trace.between(turns[-1], state.last)[1:]
    return tuple(sorted(chain.from_iterable(by_thread.values()), key=lambda turn: turn.index))


def _source_finding(evidence: StaleSources, turns: tuple[Turn, ...]) -> Finding[StaleSources]:
    first = evidence.states[0]
    return Finding(
        code="stale-source",
        runbook="R2",
        severity=_severity(evidence),
        turns=turns,
        evidence=evidence,
        tokens=sum(state.tokens for state in evidence.states),
        block=first.block,
        diff=first.versions(from_disk=False),
    )


def _severity(evidence: StaleSources) -> Severity:
    # Files change under every working agent. That is an error only once it does harm, which has findings of its own.
    if evidence.reason != "expired" and all(state.is_read for state in evidence.states):
        return "warning"
    return "error"


def stale_name_finding(use: StaleUse) -> Finding[StaleUse]:
    state = use.state
    may_have_been_right = state.is_read and state.since is None
    return Finding(
        code="stale-name-used",
        runbook="R2",
        severity="warning" if may_have_been_right else "error",
        turns=use.turns,
        evidence=replace(use, state=_exportable(state)),
        block=state.block,
    )


def stale_write_findings(overwrites: Iterable[tuple[SourceState, Overwrite]]) -> Iterator[Finding[StaleWrite]]:
    """One for each write, however many copies and changes lie behind it."""
    by_write: dict[tuple[Turn, str], StaleWrite] = {}
    for state, overwrite in sorted(overwrites, key=lambda pair: not pair[1].is_loss_proved):
        by_write.setdefault((overwrite.turn, state.location), StaleWrite(state=_exportable(state), overwrite=overwrite))
    for evidence in by_write.values():
        yield Finding(
            code="stale-write",
            runbook="R2",
            severity="error" if evidence.overwrite.is_loss_proved else "warning",
            turns=(evidence.overwrite.turn,),
            evidence=evidence,
            block=evidence.state.block,
        )


def dangling_finding(read: DanglingRead) -> Finding[DanglingRead]:
    return Finding(
        code="dangling-read", runbook="R2", severity="warning", turns=(read.turn,), evidence=read, block=read.block
    )


def unconditioned_findings(turns: Sequence[Turn], states: Sequence[SourceState]) -> Iterator[Finding[Unconditioned]]:
    """Retrieved blocks that nothing could ever show to be stale."""
    covered = {(state.block.key, state.block.source) for state in states if state.source and state.source.has_condition}
    covered |= {(state.block.key, state.block.source) for state in states if state.state != "unchecked"}
    bare = [
        (turn, placed.block)
        for turn in turns
        for placed in turn.change.added
        if placed.block.lane == "retrieval" and (placed.block.key, placed.block.source) not in covered
    ]
    if not bare:
        return
    examples = tuple(block for _, block in bare[:_EXAMPLES])
    yield Finding(
        code="no-invalidation",
        runbook="R2",
        severity="info",
        turns=tuple(dict.fromkeys(turn for turn, _ in bare)),
        evidence=Unconditioned(count=len(bare), examples=examples),
        block=examples[0],
    )
