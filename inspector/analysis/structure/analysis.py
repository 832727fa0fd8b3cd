"""Looks at each turn as it comes, and at the budget once the whole trace is known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.analysis.protocol import Result, Results, Scope, Setup
from inspector.analysis.structure.faults import Fault, gather
from inspector.analysis.structure.layout import layout_faults
from inspector.analysis.structure.pairs import PairCheck
from inspector.analysis.structure.unused_tools import unused_tool_findings
from inspector.analysis.structure.waste import WasteCheck
from inspector.model.calls import MAX_BREAKPOINTS
from inspector.model.trace import TraceFacts
from inspector.model.turns import REPLACED, Eviction, Thread, Turn


class StructureAnalysis:
    def __init__(self, setup: Setup) -> None:
        self._prices = setup.prices
        self._faults: list[Fault] = []
        self._unlisted: list[Fault] = []
        """These count only if the trace lists evictions at all, which a later turn may be the first to show."""
        self._threads: dict[Thread, tuple[PairCheck, WasteCheck]] = {}
        self._called: set[str | None] = set()

    def add(self, turns: Sequence[Turn], facts: TraceFacts) -> None:
        for turn in turns:
            if turn.thread not in self._threads:
                self._threads[turn.thread] = PairCheck(facts.declares_lanes), WasteCheck(facts.declares_lanes)
            pairs, waste = self._threads[turn.thread]
            if lone := pairs.lone_half(turn):
                self._faults.append(Fault(code="severed-pair", turn=turn, block=lone))
            self._faults += waste.faults(turn)
            for placed in turn.change.added:
                if placed.block.kind == "call":
                    self._called.add(placed.block.tool)
            if turn.api == "anthropic" and not turn.usage and not turn.origin:
                self._faults += _breakpoint_faults(turn)
            if turn.evicted:
                self._faults += _protected_faults(turn)
            if facts.declares_lanes:
                self._unlisted += _unlisted_evictions(turn)
                self._faults += layout_faults(turn)

    def conclude(self, scope: Scope, earlier: Results) -> Result:
        faults = [*self._faults, *_budget_faults(scope)]
        if scope.trace.facts.declares_evictions:
            faults += self._unlisted
        in_scope = (fault for fault in faults if scope.covers(fault.turn))
        return Result(findings=(*gather(in_scope), *unused_tool_findings(scope, self._called, self._prices)))


def _breakpoint_faults(turn: Turn) -> Iterator[Fault]:
    count = len(turn.breakpoints or ())
    if count > MAX_BREAKPOINTS or (turn.failed and "marked deferred tool" in turn.settings):
        yield Fault(code="invalid-breakpoints", turn=turn, detail=count)


def _protected_faults(turn: Turn) -> Iterator[Fault]:
    for eviction in turn.evicted:
        if eviction.lane in ("system", "task") and _was_traded_for_space(turn, eviction):
            code = f"{eviction.lane}-evicted"
            yield Fault(code=code, turn=turn, block=eviction.block, tokens=eviction.tokens, detail=eviction)


def _was_traded_for_space(turn: Turn, eviction: Eviction) -> bool:
    if eviction.lane == "system":
        traded = eviction.declared or not (turn.compacted or turn.rewound)
    else:
        traded = eviction.for_space and not turn.compacted
    if not traded or eviction.reason == REPLACED:
        return False
    # An eviction that we only inferred counts if nothing of its lane is left.
    return eviction.declared or not turn.lanes[eviction.lane]


def _unlisted_evictions(turn: Turn) -> Iterator[Fault]:
    if turn.origin:
        return
    for eviction in turn.evicted:
        if not eviction.declared and not _gave_way_to_next_question(turn, eviction):
            yield Fault(code="silent-eviction", turn=turn, block=eviction.block, tokens=eviction.tokens)


def _gave_way_to_next_question(turn: Turn, eviction: Eviction) -> bool:
    return eviction.reason == REPLACED and any(placed.block.lane == "task" for placed in turn.change.added)


def _budget_faults(scope: Scope) -> Iterator[Fault]:
    most_needed = max((turn.needed or 0 for turn in scope.turns), default=0)
    for turn in scope.turns:
        if turn.needed:
            yield Fault(code="cannot-fit", turn=turn, detail=most_needed)
            continue
        if turn.usage and not turn.budget and not turn.reserve:
            continue  # It was answered, so it fitted the model's window.
        budget = scope.budgets.of(turn)
        if budget and turn.tokens > budget:
            yield Fault(code="over-budget", turn=turn, tokens=turn.tokens - budget, detail=budget)
        elif budget and turn.tokens + turn.reserve > budget:
            yield Fault(code="no-reserve", turn=turn, detail=budget)
