"""What a probe showed and what to do about it, in a sentence or two."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.present.figures import listed, percent, plural, turn_ranges
from inspector.probe.results import Outcome, Rate
from inspector.probe.searches import MOST_CULPRITS

_WHY_WRONG = {
    "not-used": "the fact is in the window, but not used. Restate it near the end, or shorten the window.",
    "not-in-window": "the fact is no longer in the window. Pin it, or say it again.",
    "unread-summary": (
        "the fact is no longer in the window's text. The request lacks a summary that is encrypted or only simulated,"
        " and the real one may keep the fact. Pin it to be sure."
    ),
    "wrong": "no window so far has the fact's words. If the answer rests on other words, name them with --fact.",
}


def verdict(outcome: Outcome) -> str:
    conclusion = outcome.result.conclusion
    if conclusion == "undecided":
        return _why_undecided(outcome)
    if outcome.plan.question.blame:
        return _blame_verdict(outcome)
    if conclusion == "guessed":
        return _guess_verdict(outcome)
    if conclusion == "charted":
        doubt = "" if outcome.rates[-1].scored else " The control could not be scored, so a guess is not ruled out."
        return _position_verdict(_asked(outcome)) + doubt
    if conclusion == "right":
        return _right_verdict(outcome)
    return f"Wrong {_when_wrong(outcome)}: {_WHY_WRONG[conclusion]}"


def _asked(outcome: Outcome) -> list[Rate]:
    return [rate for rate in outcome.rates if not rate.asks[0].is_control]


def _turns_of(rates: Sequence[Rate]) -> str:
    return turn_ranges(sorted(rate.asks[0].turn.number for rate in rates))


def _why_undecided(outcome: Outcome) -> str:
    if outcome.interrupted:
        return "Stopped before the end. The finished answers are kept."
    return f"No verdict: {outcome.asks[-1].error}"


def _when_wrong(outcome: Outcome) -> str:
    lost_at = outcome.result.lost_at
    if lost_at and any(rate.is_right for rate in outcome.rates):
        return f"from turn {lost_at.number}"
    return f"at {_turns_of(outcome.rates)}"


def _guess_verdict(outcome: Outcome) -> str:
    has_window = outcome.rates[-1].asks[0].blocks > 0
    why = "the model guesses it, or the window has it anyway" if has_window else "the model can guess it"
    return f"The control is right without the fact, so this question shows nothing: {why}. Ask a harder one."


def _right_verdict(outcome: Outcome) -> str:
    asked = _asked(outcome)
    right = f"Right at {_turns_of([rate for rate in asked if rate.is_right])}"
    has_control = len(asked) < len(outcome.rates)
    if asked[-1].asks[0].in_window:
        return f"{right}, and wrong without the fact." if has_control else f"{right}. --control would rule out a guess."
    why = "it has the fact in other words" if has_control else "it is reworded, or guessed. --control would tell"
    return f"{right}, though the last window lacks these words: {why}."


def _position_verdict(rates: Sequence[Rate]) -> str:
    """`rates` run from the first position to the last."""
    scored = [rate for rate in rates if rate.scored]
    unscored = len(rates) - len(scored)
    gap = f" {plural(unscored, 'position')} could not be scored." if unscored else ""
    missed = [percent(rate.asks[0].position) for rate in scored if not rate.is_right]
    if not missed and unscored:
        return f"The fact is recalled wherever there was an answer.{gap}"
    if not missed and any(rate.right < rate.scored for rate in scored):
        return "The fact is recalled in most answers at every position. Compare the intervals."
    if not missed:
        return 'The fact is recalled at every position, so order = "fold" has nothing to mend here.'
    if len(missed) == len(scored):
        return f"The fact is recalled at no position.{gap} Try a plainer question, or a shorter window."
    advice = "Put what matters where it is recalled."
    if rates[0].is_right and rates[-1].is_right:
        advice = 'Both ends are read, so order = "fold" should help this model.'
    return f"The fact is missed at depth {listed(missed)}.{gap} {advice}"


def _blame_verdict(outcome: Outcome) -> str:
    result = outcome.result
    if result.conclusion == "wrong":
        return "The expected text is not in the answer to the whole window, so there is nothing to blame."
    if result.conclusion == "guessed":
        return "No block is to blame: the model can guess the expected text with no window at all."
    if result.conclusion == "partly-blamed":
        found = " The text stays in the answer even without these sources:" if result.blame else ""
        return f"More is involved than the {MOST_CULPRITS} blocks that a search can name.{found}"
    if len(result.blame) > 1:
        return "The expected text has several sources. It leaves the answer only without all of them:"
    if len(result.blame[0]) > 1:
        return "The expected text rests on these blocks together:"
    return "The expected text leaves the answer without this block:"
