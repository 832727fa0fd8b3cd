"""What each change would have done to one session's bill, for better or worse."""

from __future__ import annotations

from collections.abc import Sequence, Set

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.index.from_report import paid_for
from inspector.model.agents import Agent, agent_of
from inspector.simulation.experiments import Simulate
from inspector.simulation.levers import Change, changes_felt_by
from inspector.simulation.savings import Saving, is_workable, saving_over


class Trial(Struct, frozen=True, kw_only=True):
    change: Change
    saving: Saving | None = None
    """None if it could not be measured. Its dollars are below 0 for a loss."""
    is_workable: bool = True


class Trials(Struct, frozen=True, kw_only=True):
    reader: Agent | None
    """The coding agent whose settings they are."""
    trials: list[Trial]


def trials_of(recording: Report, simulate: Simulate, *, left_out: Set[int], fixes: Sequence[tuple[str, ...]]) -> Trials:
    """The whole session is replayed, and the calls at the positions `left_out` are then not counted."""
    counted = [turn for position, turn in enumerate(recording.turns) if position not in left_out]
    before = {turn: usd for turn in counted if (usd := paid_for(recording, turn)) is not None}
    trials = []
    for change, standing in changes_felt_by(recording, fixes) if any(before.values()) else ():
        if standing != "to-replay":
            trials.append(Trial(change=change, is_workable=standing != "unworkable"))
            continue
        result = simulate(change.what_if)
        if result.no_effect:
            continue
        turns = [turn for turn in result.turns if turn.recorded in before]
        after = [usd for turn in turns if (usd := paid_for(result, turn)) is not None]
        saving = None
        if len(after) == len(before):
            saving = saving_over(turns, change, recording, before=sum(before.values()), after=sum(after))
        trials.append(Trial(change=change, saving=saving, is_workable=is_workable(change, recording, result)))
    return Trials(reader=agent_of(recording.trace), trials=trials)
