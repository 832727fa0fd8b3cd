"""R3's findings about what was forgotten."""

from collections.abc import Sequence

from inspector.analysis.decisions.compactions import Compaction, replaced_remarks
from inspector.analysis.decisions.cues import sentences_of, sounds_like_a_rule
from inspector.analysis.decisions.findings import Loss, LostDecision
from inspector.analysis.decisions.instruction_files import LeftFile
from inspector.analysis.finding import Finding
from inspector.present.figures import plural, short
from inspector.present.remedies.advice import as_text, worded
from inspector.present.remedies.decisions import REMEDIES
from inspector.present.said import in_one_line
from inspector.present.wording import Entry, Quoter, Wording

_PASSAGE_WIDTH = 120
_MESSAGE_LENGTH = 1000

_Losses = Finding[tuple[Loss, ...]]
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
    return worded(message, REMEDIES[finding.code], quoter)


def _empty_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    sizes = f"A summary of {short(first.summary_tokens)} tokens replaced {short(first.replaced)}"
    return worded(f"{sizes}; the summary call may have failed.", REMEDIES[finding.code], quoter)


def _collapsed_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    entries = replaced_remarks(first.cut)
    missing = sum(entry.fate == "missing" for entry in entries)
    lacks = f"it lacks {missing:,} of the {len(entries):,} messages of yours that it replaced"
    return worded(f"Summary {first.cut.number} collapsed: {lacks}.", REMEDIES[finding.code], quoter)


def _forgotten(loss: Loss) -> str:
    count = len(loss.entries)
    were, are = ("was", "is") if count == 1 else ("were", "are")
    number = loss.cut.number
    earlier = f"summary {number - 1}" if number > 1 else "the last summary"
    return f"{plural(count, 'thing')} that you said {were} in {earlier} and {are} not in summary {number}"


def _summary_forgot(finding: _Losses, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    message = f"{_forgotten(first)}{_example(first, quoter)}{_later(finding.evidence)}"
    return worded(message, REMEDIES[finding.code], quoter)


def _said_missing(finding: _Losses, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    count = len(first.entries)
    sounds = "sounds like a rule or a choice, and is" if count == 1 else "sound like rules or choices, and are"
    turn = first.cut.turn
    where = f"not in summary {first.cut.number}" if turn.summary else f"out of the window from turn {turn.number}"
    message = f"{plural(count, 'thing')} that you said {sounds} {where}{_example(first, quoter)}"
    return worded(message + _later(finding.evidence), REMEDIES[finding.code], quoter)


def _example(loss: Loss, quoter: Quoter) -> str:
    said = loss.entries[0].said
    words = in_one_line(said, _MESSAGE_LENGTH)
    if said.how == "answer":
        words = f"{words} ({said.question})"
    elif len(words) > _PASSAGE_WIDTH:
        words = next(filter(sounds_like_a_rule, sentences_of(said.text)), words)
    lead = ":" if len(loss.entries) == 1 else ", such as"
    quoted = quoter.text(words, _PASSAGE_WIDTH)
    full_stop = "" if quoted.endswith((".", "!", "?")) else "."
    return f'{lead} "{quoted}"{full_stop}'


def _later(losses: Sequence[Loss]) -> str:
    more = sum(len(loss.entries) for loss in losses[1:])
    return f" {more:,} more went at later turns." if more else ""


def _instructions_left(finding: Finding[LeftFile], quoter: Quoter) -> Wording:
    left = finding.evidence
    path = quoter.path(left.path)
    message = f"{path} left the window at turn {left.turn.number}: it was {left.eviction.how}, and not put back."
    return worded(message, REMEDIES[finding.code], quoter, path=as_text(path))


ENTRIES: dict[str, Entry] = {
    "decision-lost": _decision_lost,
    "summary-forgot": _summary_forgot,
    "said-missing": _said_missing,
    "collapsed-summary": _collapsed_summary,
    "empty-summary": _empty_summary,
    "instructions-left": _instructions_left,
}
