"""`inspector.load`, for scripts, notebooks and tests."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from inspector.analysis.cost.profile import profile_of
from inspector.analysis.cost.profile_tree import USUAL_LEVELS, levels_from
from inspector.analysis.finding import Finding, Runbook, Severity
from inspector.analysis.judgement import Status
from inspector.analysis.report import Report
from inspector.analysis.search import Found
from inspector.assembly.policy import load_policy
from inspector.assembly.what_if import WhatIf
from inspector.config import ProbeSettings, load_config
from inspector.errors import UnanswerableError
from inspector.model.blocks import Block
from inspector.model.turns import Turn
from inspector.present.catalogue.cost import WordedSummary, worded_summary
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.judgements import why
from inspector.present.checks import Assertions, Check, run_checks
from inspector.present.json_data import report_data
from inspector.present.profile import named
from inspector.present.profile_text import profile_data
from inspector.present.recall import Recall, recall
from inspector.present.request_lacks import lack_sentences
from inspector.present.savings import WordedSaving, worded_savings
from inspector.present.wording import Quoter
from inspector.session.savings_run import savings_of
from inspector.session.session import Options, Session

if TYPE_CHECKING:
    from inspector.api.probing import PlannedProbe

StrPath = str | os.PathLike[str]


class WordedFinding(Struct, frozen=True, kw_only=True, eq=False):
    """A finding, with the sentences that the commands print for it."""

    code: str
    runbook: Runbook
    severity: Severity
    message: str
    fix: str
    paste: str | None
    """A command, a setting or a line to paste. `fix` says where."""
    fixes: tuple[str, ...]
    """The fixes that were replayed and helped, as `simulate` takes them."""
    turns: list[Turn]
    tokens: int | None
    usd: float | None
    block: Block | None
    """The block to look at in the first of the turns."""


def _worded(finding: Finding[Any], quoter: Quoter) -> WordedFinding:
    wording = word(finding, quoter)
    return WordedFinding(
        code=finding.code,
        runbook=finding.runbook,
        severity=finding.severity,
        message=wording.message,
        fix=wording.fix,
        paste=wording.paste,
        fixes=finding.fixes,
        turns=list(finding.turns),
        tokens=finding.tokens,
        usd=finding.usd,
        block=finding.block,
    )


class RunbookVerdict(Struct, frozen=True, kw_only=True):
    status: Status
    why: str
    """What was examined, or why it could not be."""


class WindowRequest(Struct, frozen=True, kw_only=True):
    body: dict[str, Any]
    lacks: list[str]
    """A sentence for each way in which it falls short of the window."""


class Inspection:
    """A trace with everything that was found in it."""

    def __init__(self, session: Session, report: Report) -> None:
        self._session = session
        self.report = report
        self.turns: list[Turn] = list(report.turns)
        self.summary: WordedSummary = worded_summary(report.summary)
        quoter = Quoter.of(report)
        self.findings: list[WordedFinding] = [_worded(finding, quoter) for finding in report.findings]
        self.runbooks: dict[Runbook, RunbookVerdict] = {
            runbook: RunbookVerdict(status=judged.status, why=why(judged, quoter))
            for runbook, judged in report.runbooks.items()
        }

    def __repr__(self) -> str:
        return f"<Inspection of {self._session.path.name}: {len(self.turns)} turns, {len(self.findings)} findings>"

    def to_dict(self) -> dict[str, Any]:
        """What `inspector report --json` prints."""
        return report_data(self.report)

    def profile(self, *, by: str | Iterable[str] = USUAL_LEVELS, turn: int | None = None) -> dict[str, Any]:
        """Where the money went: what `inspector profile --json` prints."""
        levels = levels_from(by)
        found = profile_of(self.report, None if turn is None else self.report.turn(turn))
        savings = self.savings if turn is None else []
        return profile_data(named(self.report, found, levels, Quoter.of(self.report)), savings)

    @cached_property
    def savings(self) -> list[WordedSaving]:
        """The changes that pay, the best first. They are replayed on first use."""
        return worded_savings(savings_of(self.report, self._session.workbench()), self.report)

    def recall(self, turn: int | None = None, *, max_tokens: int | None = None, reworded: bool = False) -> Recall:
        """What the person said that this turn's window no longer holds. None is the last turn."""
        return recall(self.report, self.report.turn(turn), max_tokens, reworded=reworded)

    def find(self, text: str) -> Found:
        return self.report.find(text)

    def request(self, turn: int | None = None, *, api: str = "openai") -> WindowRequest:
        """What `inspector show --request` prints."""
        from inspector.session.requests import TurnRequests, api_named

        file = self._session.loader.plain_file
        rendered = TurnRequests(file, self.report.trace.facts, self.report.turn(turn), api_named(api)).whole()
        return WindowRequest(body=rendered.body, lacks=lack_sentences(rendered.lacks))

    def probe(
        self,
        ask: str,
        expect: str,
        *,
        endpoint: str | None = None,
        model: str | None = None,
        api: str | None = None,
        key_env: str | None = None,
        turn: int | None = None,
        **options: Any,
    ) -> PlannedProbe:
        """Plans `inspector probe`, whose other options it takes by name. Nothing is sent until the plan's `run`."""
        from inspector.api.probing import PlannedProbe
        from inspector.probe.endpoint import endpoint_from
        from inspector.probe.probing import Probe
        from inspector.probe.question import Question

        planned = Probe(
            self._session.loader.plain_file,
            self.report,
            self.report.turn(turn),
            question=Question(ask=ask, expect=expect, **options),
            endpoint=endpoint_from(ProbeSettings(endpoint=endpoint, model=model, api=api, key_env=key_env)),
            config=self._session.options.config,
        )
        return PlannedProbe(planned, Quoter.of(self.report))

    def simulate(
        self,
        *,
        budget: int | None = None,
        reserve: int | None = None,
        policy: str | Path | None = None,
        fixes: Iterable[str] = (),
        max_result: int | None = None,
    ) -> Inspection:
        """The recording, replayed under a what-if."""
        rules = load_policy(policy) if policy else None
        what_if = WhatIf(budget=budget, reserve=reserve, policy=rules, fixes=_several(fixes), max_result=max_result)
        recording = None if self.report.what_if else self.report
        return Inspection(self._session, self._session.simulate(what_if, recording=recording))

    def check(
        self,
        *,
        stable_prefix: bool = False,
        min_hit_rate: float | None = None,
        no_stale: bool = False,
        keep: Iterable[str] = (),
        max_tokens: int | None = None,
        allow: Iterable[str] = (),
    ) -> list[Check]:
        """The assertions of `inspector check`.

        Raises `AssertionError` if one fails, and `UnanswerableError` if the trace cannot answer one.
        """
        __tracebackhide__ = True
        asked = Assertions(
            stable_prefix=stable_prefix,
            min_hit_rate=min_hit_rate,
            no_stale=no_stale,
            keep=_several(keep),
            max_tokens=max_tokens,
            allow=_several(allow),
        )
        checks = run_checks(self.report, asked)
        for status, error in (("fail", AssertionError), ("unknown", UnanswerableError)):
            if told := [f"{check.name}: {check.evidence}" for check in checks if check.status == status]:
                raise error("\n".join(told))
        return checks


def _several(given: Iterable[str]) -> tuple[str, ...]:
    """One string stands for a list of one, and not for its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def load(
    path: StrPath,
    *,
    thread: str | None = None,
    root: StrPath | None = None,
    tokenizer: str | None = None,
    config: StrPath | None = None,
) -> Inspection:
    """Read and analyse a trace in any known format. Raises `InspectorError` if that cannot be done."""
    options = Options(thread=thread, root=Path(root) if root else None, tokenizer=tokenizer, config=load_config(config))
    session = Session(Path(path), options)
    session.read_all()
    return Inspection(session, session.recording())
