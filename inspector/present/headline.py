"""What is most wrong, in one sentence."""

from inspector.analysis.report import Report
from inspector.present.catalogue.findings import word
from inspector.present.figures import percent
from inspector.present.wording import Quoter


def headline(report: Report, quoter: Quoter) -> str:
    if not report.turns:
        return "The trace holds no model call yet."
    if report.worst:
        return word(report.worst, quoter).message
    rate = report.summary.cache_hit_rate
    cache = "no avoidable cache miss" if rate is None else f"cache hit rate {percent(rate)}"
    return f"Nothing is wrong: {cache}, no stale source found, no decision found lost."
