"""R3's findings about what was forgotten."""

from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.findings import LostDecision
from inspector.analysis.finding import Finding
from inspector.present.figures import plural, short
from inspector.present.wording import Entry, Quoter, Wording

KEEP_ACTION = "Pin decisions word for word, or keep them in a note that stays."
_PASSAGE_WIDTH = 120

_Compactions = Finding[tuple[Compaction, ...]]


def _decision_lost(finding: Finding[LostDecision], quoter: Quoter) -> Wording:
    outcome = finding.evidence.outcome
    if outcome.fate == "weakened":
        now = f'the summary no longer forbids it: "{quoter.text(outcome.passage, _PASSAGE_WIDTH)}"'
    elif outcome.turn.compacted:
        now = "the summary lacks it"
    else:
        now = "nothing in the window repeats it"
    message = f'Lost at turn {outcome.turn.number}: "{quoter.text(outcome.text)}" '
    message += f"Its message was {outcome.eviction.how}, and {now}."
    if largest := finding.evidence.crowded_by:
        message += f" The most room went to {quoter.name(largest.block)} ({short(largest.tokens)} tokens)."
    return Wording(message=message, fix=KEEP_ACTION)


def _empty_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    sizes = f"A summary of {short(first.summary_tokens)} tokens replaced {short(first.replaced)}"
    return Wording(
        message=f"{sizes}; the summary call may have failed.",
        fix="Check the summariser's result, and keep the history when it fails.",
    )


def _summary_of_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    compactions = plural(len(finding.evidence), "compaction")
    return Wording(
        message=f"{compactions} summarised an earlier summary, so early detail is now second-hand.",
        fix="Carry decisions over word for word instead of summarising them again.",
    )


def _read_again(finding: _Compactions, quoter: Quoter) -> Wording:
    names = {state.name for compaction in finding.evidence for state in compaction.read_again}
    files = plural(len(names), "file")
    return Wording(
        message=f"{files} had to be read again soon after a compaction: {short(finding.tokens)} tokens.",
        fix="Keep the files in use through a compaction, or note what matters in them.",
    )


ENTRIES: dict[str, Entry] = {
    "decision-lost": _decision_lost,
    "empty-summary": _empty_summary,
    "summary-of-summary": _summary_of_summary,
    "read-again": _read_again,
}
