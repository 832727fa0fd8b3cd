"""R3's findings about what was forgotten."""

from collections.abc import Sequence

from inspector.analysis.decisions.compactions import Compaction, own_stretch
from inspector.analysis.decisions.cues import sentences_of, sounds_like_a_rule
from inspector.analysis.decisions.findings import Loss, LostDecision
from inspector.analysis.decisions.instruction_files import LeftFile
from inspector.analysis.finding import Finding
from inspector.present.figures import plural, short
from inspector.present.said import in_one_line
from inspector.present.wording import Entry, Quoter, Wording

KEEP_ACTION = "Pin decisions word for word, or keep them in a note that stays."
RECALL_ACTION = "Paste what `inspector recall` prints, and keep lasting rules where no summary touches them."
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
    return Wording(message=message, fix=KEEP_ACTION)


def _empty_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    sizes = f"A summary of {short(first.summary_tokens)} tokens replaced {short(first.replaced)}"
    return Wording(
        message=f"{sizes}; the summary call may have failed.",
        fix="Check the summariser's result, and keep the history when it fails.",
    )


def _collapsed_summary(finding: _Compactions, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    entries = own_stretch(first.cut)
    missing = sum(entry.fate == "missing" for entry in entries)
    return Wording(
        message=f"Summary {first.cut.number} collapsed: it lacks {missing:,} of the {len(entries):,} messages of yours "
        "that it replaced.",
        fix=RECALL_ACTION,
    )


def forgotten_sentence(loss: Loss) -> str:
    count = len(loss.entries)
    were, are = ("was", "is") if count == 1 else ("were", "are")
    number = loss.cut.number
    earlier = f"summary {number - 1}" if number > 1 else "the last summary"
    return f"{plural(count, 'thing')} that you said {were} in {earlier} and {are} not in summary {number}"


def _summary_forgot(finding: _Losses, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    message = f"{forgotten_sentence(first)}{_example(first, quoter)}{_later(finding.evidence)}"
    return Wording(message=message, fix=RECALL_ACTION)


def _said_missing(finding: _Losses, quoter: Quoter) -> Wording:
    first = finding.evidence[0]
    count = len(first.entries)
    sounds = "sounds like a rule or a choice, and is" if count == 1 else "sound like rules or choices, and are"
    turn = first.cut.turn
    where = f"not in summary {first.cut.number}" if turn.summary else f"out of the window from turn {turn.number}"
    message = f"{plural(count, 'thing')} that you said {sounds} {where}{_example(first, quoter)}"
    return Wording(message=message + _later(finding.evidence), fix=RECALL_ACTION)


def _example(loss: Loss, quoter: Quoter) -> str:
    said = loss.entries[0].said
    words = in_one_line(said, _MESSAGE_LENGTH)
    if said.how == "answer":
        words = f"{words} ({said.question})"
    elif len(words) > _PASSAGE_WIDTH:
        words = next(filter(sounds_like_a_rule, sentences_of(said.text)), words)
    lead = ":" if len(loss.entries) == 1 else ", such as"
    return f'{lead} "{quoter.text(words, _PASSAGE_WIDTH)}".'


def _later(losses: Sequence[Loss]) -> str:
    more = sum(len(loss.entries) for loss in losses[1:])
    return f" {more:,} more went at later turns." if more else ""


def _instructions_left(finding: Finding[LeftFile], quoter: Quoter) -> Wording:
    left = finding.evidence
    path = quoter.path(left.path)
    return Wording(
        message=f"{path} left the window at turn {left.turn.number}: it was {left.eviction.how}, and not put back.",
        fix=f"Have the agent read {path} again, or put it in the system prompt, which no compaction touches.",
    )


ENTRIES: dict[str, Entry] = {
    "decision-lost": _decision_lost,
    "summary-forgot": _summary_forgot,
    "said-missing": _said_missing,
    "collapsed-summary": _collapsed_summary,
    "empty-summary": _empty_summary,
    "instructions-left": _instructions_left,
}
