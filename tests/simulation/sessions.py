"""Coding agents' sessions for the replays' tests, and what must hold of any what-if."""

import pytest

from tests.traces import Transcript, load, prose, tool_result, tool_use

FIRST_WINDOW = 20_100
STEP = 10_000


class Work(Transcript):
    """A Claude Code session in a window of 200k, which reads one file of `STEP` tokens a turn."""

    def __init__(self):
        super().__init__()
        self.say("Audit the modules.")
        self._unsent = 100

    def answer(self, part):
        self.reply(part, grow=self._unsent)
        self.rows[-1]["message"]["model"] = "claude-opus-4-5"
        self._unsent = 0

    def read(self, turns, path=None, tokens=STEP):
        for _ in range(turns):
            name = f"file_{len(self.rows)}"
            self.answer(tool_use(name, "Read", file_path=f"/elsewhere/project/{path or name}.py"))
            self.say([tool_result(name, "1\t" + prose(name, tokens))])
            self._unsent = tokens
        return self

    def compacts(self, trigger, after=30_000):
        self.compact(prose(f"Summary {len(self.rows)}", 2000), trigger=trigger, preTokens=self.tokens)
        self._unsent = after - self.tokens
        return self

    def finished(self):
        self.answer("Done.")
        return self.rows

    def loaded(self):
        return load(self.finished())


def compacted_at(inspection):
    return [turn.number for turn in inspection.turns if turn.compacted]


def figures(inspection):
    """All that a what-if which changes nothing must leave as it was."""
    report = inspection.report
    turns = [
        (
            turn.tokens,
            turn.lanes,
            list(turn.evicted),
            turn.compacted,
            report.verdict(turn).prediction.read,
            report.cost(turn).paid,
        )
        for turn in inspection.turns
    ]
    return turns, report.summary.cost_usd, report.summary.predicted_cost_usd


def assert_nothing_changes(recording):
    last = recording.report.timeline[-1]
    reserve = last.reserve if recording.report.trace.facts.declares_lanes else 0
    budget = max(filter(None, map(recording.report.budgets.of, recording.turns)), default=None)
    for asked in ({}, {"reserve": reserve}, {"budget": budget}, {"policy": "as-recorded"}, {"max_result": 10**9}):
        what_if = recording.simulate(**asked)
        assert figures(what_if) == figures(recording), asked
        assert what_if.report.no_effect, asked


def assert_adds_up(recording, what_if):
    """The turns' costs make the total, and both costs give the same saving."""
    before = recording.summary
    after = what_if.summary
    paid = [what_if.report.cost(turn).paid for turn in what_if.turns]
    assert min(paid) >= 0
    assert sum(paid) == pytest.approx(after.cost_usd)
    saving = before.predicted_cost_usd - after.predicted_cost_usd
    assert before.cost_usd - after.cost_usd == pytest.approx(saving, abs=1e-9)
