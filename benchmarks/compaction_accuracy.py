"""How near a simulated compaction comes to a real one: `python -m benchmarks.compaction_accuracy FOLDER`.

Each coding agent's session under FOLDER is cut before each of its compactions. The compaction is then simulated from
what the session had shown so far, and the window that results is compared with the next one that was really sent.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from unittest.mock import patch

import inspector
from inspector.analysis.report import Report
from inspector.assembly.policy import POLICIES
from inspector.assembly.what_if import WhatIf
from inspector.model.agents import AGENTS, Agent, agent_of
from inspector.model.trace import Trace
from inspector.model.turns import Turn
from inspector.simulation.compaction_model import DEFAULTS, Aftermath, own_aftermaths, typical
from inspector.simulation.replay import Replay

TARGET = 0.2


def sessions_that_compacted(folder: Path) -> Iterator[Report]:
    for path in sorted(folder.rglob("*.jsonl")):
        # A sub-agent's file is read with its session.
        if "subagents" not in path.parts:
            report = inspector.load(path).report
            if report.compactions:
                yield report


def simulated_size(session: Report, before: Turn) -> int:
    """The window after a compaction of this turn's, knowing nothing of any later turn."""
    cut = Trace(session.trace.facts)
    for turn in session.trace.turns[: before.index + 1]:
        cut.add(turn)
    one_token_short = WhatIf(budget=before.tokens - 1, policy=POLICIES["compact"])
    replay = Replay(cut.snapshot(), session.budgets, one_token_short)
    replay.add(before, session.budgets.of(before))
    return replay.trace.turns[-1].tokens


def errors(sessions: Sequence[Report]) -> list[float]:
    return [
        abs(simulated_size(session, turn.parent) / turn.tokens - 1)
        for session in sessions
        for turn in session.turns
        if turn.compacted and turn.parent
    ]


def fitted(agent: Agent, sessions: Sequence[Report]) -> Aftermath:
    own = [each for session in sessions for each in own_aftermaths(session.trace, agent)]
    return typical(own) or DEFAULTS[agent.key]


def held_out_errors(agent: Agent, sessions: Sequence[Report]) -> list[float]:
    """Each half of the sessions, with defaults that were fitted on the other half."""
    halves = sessions[0::2], sessions[1::2]
    found = []
    for tested, other in (halves, halves[::-1]):
        with patch.dict(DEFAULTS, {agent.key: fitted(agent, other)}):
            found += errors(tested)
    return found


def described(found: Sequence[float]) -> str:
    near = sum(error <= TARGET for error in found)
    return f"median error {median(found):.1%}, worst {max(found):.0%}, {near} of {len(found)} within {TARGET:.0%}"


def main(folder: Path) -> None:
    sessions = list(sessions_that_compacted(folder))
    for agent in AGENTS:
        own = [session for session in sessions if agent_of(session.trace) is agent]
        if own:
            print(f"{agent.name}, {len(own)} sessions: {fitted(agent, own)}")
            print(f"  built-in defaults: {described(errors(own))}")
            print(f"  held out:          {described(held_out_errors(agent, own))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
