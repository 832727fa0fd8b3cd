"""`Inspection.probe`: a probe that has a plan and a price, and sends nothing until it is run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from inspector.present.safe_text import visible
from inspector.present.wording import Quoter
from inspector.probe import wording
from inspector.probe.probing import Probe
from inspector.probe.results import Ask, Outcome
from inspector.probe.verdicts import verdict


class ProbeResult:
    def __init__(self, outcome: Outcome, quoter: Quoter) -> None:
        self._outcome = outcome
        self._quoter = quoter
        self.conclusion = outcome.result.conclusion
        self.verdict = verdict(outcome)
        self.asks = [ask for ask in outcome.asks if not ask.is_control]
        self.control = [ask for ask in outcome.asks if ask.is_control]
        self.lost_at = outcome.result.lost_at.number if outcome.result.lost_at else None
        self.blame = [block for group in outcome.result.blame for block in group]
        self.cost_usd = outcome.usd

    def __repr__(self) -> str:
        return visible("\n".join(wording.outcome_lines(self._outcome, self._quoter)))

    def to_dict(self) -> dict[str, Any]:
        """What `inspector probe --json` prints."""
        return wording.outcome_data(self._outcome, self._quoter)


class PlannedProbe:
    """`calls`, `tokens` and `cost_usd` are the most that `run` is expected to take."""

    def __init__(self, probe: Probe, quoter: Quoter) -> None:
        self._probe = probe
        self._quoter = quoter
        self.calls = probe.plan.calls
        self.tokens = probe.plan.tokens
        self.cost_usd = probe.plan.usd
        self.result: ProbeResult | None = None
        """Of the last run. After Ctrl-C, it has the finished answers."""

    def __repr__(self) -> str:
        return visible("\n".join([*wording.plan_lines(self._probe.plan), "Call run() to send it."]))

    def run(self, on_ask: Callable[[Ask], None] = lambda _ask: None) -> ProbeResult:
        """Sends the calls. `on_ask` gets each answer as it comes."""
        outcome = self._probe.run(on_ask)
        self.result = ProbeResult(outcome, self._quoter)
        if outcome.interrupted:
            raise KeyboardInterrupt
        return self.result
