"""The assertions of `inspector check`, each with a name and its evidence in words."""

from __future__ import annotations

from typing import Literal, NamedTuple

from msgspec import Struct

from inspector.analysis import assertions
from inspector.analysis.judgement import Judgement, Status
from inspector.analysis.report import Report
from inspector.errors import InspectorError
from inspector.model.names import one_line
from inspector.present.catalogue.findings import ENTRIES, word
from inspector.present.catalogue.judgements import in_full, why
from inspector.present.figures import place
from inspector.present.wording import Quoter

Outcome = Literal["pass", "fail", "unknown"]

_OUTCOMES: dict[Status, Outcome] = {"ok": "pass", "problem": "fail", "unknown": "unknown"}
_PHRASE_WIDTH = 60


class Check(NamedTuple):
    name: str
    status: Outcome
    evidence: str


class Assertions(Struct, frozen=True, kw_only=True):
    stable_prefix: bool = False
    min_hit_rate: float | None = None
    no_stale: bool = False
    keep: tuple[str, ...] = ()
    max_tokens: int | None = None
    allow: tuple[str, ...] = ()
    """The codes of findings that are meant. They fail neither `stable_prefix` nor a check with no assertion."""


def run_checks(report: Report, asked: Assertions) -> list[Check]:
    """With no assertion given, any error-level finding fails."""
    for code in asked.allow:
        if code not in ENTRIES:
            raise InspectorError(f"cannot allow {code!r}, which is no finding's code; choose from {', '.join(ENTRIES)}")
    quoter = Quoter.of(report)
    if not report.turns:
        return [_check("turns", report.runbooks["R1"], quoter)]
    checks = []
    if asked.stable_prefix:
        checks.append(_check("stable-prefix", assertions.stable_prefix(report, asked.allow), quoter))
    if asked.min_hit_rate is not None:
        checks.append(_hit_rate_check(report, asked.min_hit_rate, quoter))
    if asked.no_stale:
        checks.append(_check("no-stale", assertions.no_stale(report), quoter))
    for text in asked.keep:
        checks.append(_check(f'keep "{one_line(text, _PHRASE_WIDTH)}"', assertions.keep(report, text), quoter))
    if asked.max_tokens is not None:
        checks.append(_check(f"max-tokens {asked.max_tokens}", assertions.max_tokens(report, asked.max_tokens), quoter))
    return checks or [_error_check(judgement, quoter) for judgement in assertions.no_errors(report, asked.allow)]


def _check(name: str, judgement: Judgement, quoter: Quoter) -> Check:
    return Check(name=name, status=_OUTCOMES[judgement.status], evidence=why(judgement, quoter))


def _error_check(judgement: Judgement, quoter: Quoter) -> Check:
    if judgement.status == "problem":
        return Check(name=judgement.subject.code, status="fail", evidence=in_full(judgement, quoter))
    return _check("no-errors", judgement, quoter)


def _hit_rate_check(report: Report, least: float, quoter: Quoter) -> Check:
    check = _check(f"min-hit-rate {least:g}", assertions.min_hit_rate(report, least), quoter)
    if check.status == "unknown":
        return check
    evidence = f"the predicted {check.evidence}" if report.what_if else f"the {check.evidence}"
    cause = next((finding for finding in report.findings if finding.runbook == "R1"), None)
    if check.status == "fail" and cause:
        evidence += f"; from {place(cause.turns[0])}: {word(cause, quoter).message}"
    return check._replace(evidence=evidence)
