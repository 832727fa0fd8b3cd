"""A what-if, and the simulated trace that it gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from inspector.assembly.budgeted import BudgetedReplay, simulated
from inspector.assembly.fixes import FixedReplay, with_long_ttl
from inspector.assembly.policy import FIXES, POLICIES, Policy
from inspector.errors import InspectorError
from inspector.model.builder import Builder
from inspector.model.tokens import ESTIMATE, Tokenizer
from inspector.model.trace import Trace, Turn
from inspector.text import short


class WhatIf(NamedTuple):
    budget: int | None = None
    reserve: int | None = None
    policy: Policy | None = None
    fixes: tuple[str, ...] = ()

    @property
    def is_budgeted(self) -> bool:
        return self.budget is not None or self.reserve is not None or self.policy is not None

    @property
    def changes_anything(self) -> bool:
        return self.is_budgeted or bool(self.fixes)

    def resolved(self) -> Policy:
        """The policy with this budget and reserve in it."""
        policy = self.policy or POLICIES["priority"]
        reserve = policy.reserve if self.reserve is None else self.reserve
        return policy._replace(budget=self.budget or policy.budget, reserve=reserve)

    def describe(self) -> str:
        policy = self.resolved()
        parts = [f"budget {short(policy.budget)}"] * bool(policy.budget) + [f"reserve {short(policy.reserve)}"] * bool(
            policy.reserve
        )
        parts += [policy.name] * self.is_budgeted + [f"{len(policy.pin)} pinned"] * bool(policy.pin)
        return ", ".join([*parts, *[f"{len(policy.drop)} dropped"] * bool(policy.drop), *self.fixes])


class Simulation:
    """Folds recorded turns into a simulated trace. `known` is what the fixes may learn from."""

    def __init__(
        self, recording: Trace, what_if: WhatIf, known: Sequence[Turn], budget_of: Callable[[Turn], int | None]
    ) -> None:
        if unknown := [fix for fix in what_if.fixes if fix not in FIXES]:
            raise InspectorError(f"unknown fix {unknown[0]!r}; the fixes are {', '.join(FIXES)}")
        policy = what_if.resolved()
        if policy.budget and (policy.reserve or 0) >= policy.budget:
            raise InspectorError(f"a reserve of {policy.reserve} leaves nothing of a budget of {policy.budget}")
        self._stages: list[tuple[FixedReplay | BudgetedReplay, Trace]] = []
        if what_if.fixes or not what_if.is_budgeted:
            builder = _builder(recording, what_if)
            self._stages.append((FixedReplay(builder, what_if.fixes, known), builder.trace))
        if what_if.is_budgeted:
            builder = _builder(recording, what_if)
            replay = BudgetedReplay(
                builder, policy, lambda turn: policy.budget or budget_of(turn.recorded), policy.reserve
            )
            self._stages.append((replay, builder.trace))
        self.trace = self._stages[-1][1]

    def add(self, turn: Turn) -> None:
        for stage, trace in self._stages:
            stage.add(turn)
            turn = trace.turns[-1]


def fixed_turns(recording: Trace, turns: Sequence[Turn], fixes: tuple[str, ...]) -> Iterator[Turn]:
    """For the cache model alone. A longer lifetime changes no window, so then none is built again."""
    simulation = None if fixes == ("ttl-1h",) else Simulation(recording, WhatIf(fixes=fixes), turns, lambda _: None)
    for turn in turns:
        if simulation:
            simulation.add(turn)
            yield simulation.trace.turns[-1]
        else:
            twin = simulated(turn)
            twin.thread, twin.parent, twin.window, twin.change = turn.thread, turn.parent, turn.window, turn.change
            twin.tools_end, twin.head_end, twin.evicted = turn.tools_end, turn.head_end, turn.evicted
            twin.settings = with_long_ttl(turn.settings)
            yield twin


def _builder(recording: Trace, what_if: WhatIf) -> Builder:
    trace = Trace(
        recording.format, skipped=recording.skipped, tokenizer=recording.tokenizer, what_if=what_if.describe()
    )
    trace.cwd, trace.commit, trace.declares_lanes = recording.cwd, recording.commit, recording.declares_lanes
    trace.window = recording.window
    return Builder(Tokenizer(ESTIMATE), trace)
