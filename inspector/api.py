"""`inspector.load`, for scripts, notebooks and tests."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from inspector.analysis.checks import Check, run_checks
from inspector.analysis.finding import Finding
from inspector.analysis.memory.search import Found
from inspector.analysis.report import Report, Summary
from inspector.assembly.policy import load_policy
from inspector.assembly.what_if import WhatIf
from inspector.config import load_config
from inspector.errors import UnanswerableError
from inspector.model.trace import Turn
from inspector.output.data import report_data
from inspector.session import Options, Session

StrPath = str | os.PathLike[str]


class Inspection:
    """A trace with everything that was found in it."""

    def __init__(self, session: Session, report: Report) -> None:
        self._session = session
        self.report = report
        self.turns: list[Turn] = report.turns
        self.summary: Summary = report.summary
        self.findings: list[Finding] = report.findings

    def __repr__(self) -> str:
        return f"<Inspection of {self._session.path.name}: {len(self.turns)} turns, {len(self.findings)} findings>"

    def to_dict(self) -> dict[str, Any]:
        """What `inspector report --json` prints."""
        return report_data(self.report)

    def find(self, text: str) -> Found:
        return self.report.find(text)

    def simulate(
        self,
        *,
        budget: int | None = None,
        reserve: int | None = None,
        policy: str | Path | None = None,
        fixes: Iterable[str] = (),
    ) -> Inspection:
        """The recording, replayed under a what-if."""
        what_if = WhatIf(budget, reserve, load_policy(policy) if policy else None, _several(fixes))
        return Inspection(self._session, self._session.simulate(what_if))

    def check(
        self,
        *,
        stable_prefix: bool = False,
        min_hit_rate: float | None = None,
        no_stale: bool = False,
        keep: Iterable[str] = (),
        max_tokens: int | None = None,
    ) -> list[Check]:
        """The assertions of `inspector check`.

        Raises `AssertionError` if one fails, and `UnanswerableError` if the trace cannot answer one.
        """
        __tracebackhide__ = True
        checks = run_checks(
            self.report,
            stable=stable_prefix,
            hit_rate=min_hit_rate,
            fresh=no_stale,
            kept=_several(keep),
            tokens=max_tokens,
        )
        for status, error in (("fail", AssertionError), ("unknown", UnanswerableError)):
            if told := [f"{check.name}: {check.evidence}" for check in checks if check.status == status]:
                raise error("\n".join(told))
        return checks


def _several(given: Iterable[str]) -> tuple[str, ...]:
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
    session = Session(Path(path), Options(thread, Path(root) if root else None, tokenizer, load_config(config)))
    session.read_all()
    return Inspection(session, session.recording())
