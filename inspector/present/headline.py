"""What is most wrong, in one sentence. It says that nothing is only when all three runbooks were examined."""

from typing import Literal, NamedTuple

from inspector.analysis.finding import Severity
from inspector.analysis.report import Report
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.judgements import SUBJECTS, why
from inspector.present.figures import listed
from inspector.present.wording import Quoter


class Headline(NamedTuple):
    tone: Severity | Literal["ok", "unknown"]
    sentence: str


def headline(report: Report, quoter: Quoter) -> Headline:
    if not report.turns:
        return Headline("unknown", "The trace holds no model call yet.")
    if report.worst:
        return Headline(report.worst.severity, word(report.worst, quoter).message)
    runbooks = report.runbooks
    unknown = [runbook for runbook, judged in runbooks.items() if judged.status != "ok"]
    if not unknown:
        examined = "; ".join(why(judged, quoter) for judged in runbooks.values())
        return Headline("ok", f"Nothing is wrong: {examined}.")
    reason = why(runbooks[unknown[0]], quoter)
    if len(unknown) == len(runbooks):
        return Headline("unknown", f"No verdict: {reason}.")
    sound = listed([SUBJECTS[runbook] for runbook in runbooks if runbook not in unknown])
    unexamined = listed([SUBJECTS[runbook] for runbook in unknown])
    return Headline("unknown", f"{sound.capitalize()}: ok. {unexamined.capitalize()}: unknown, as {reason}.")
