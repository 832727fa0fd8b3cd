"""A judgement in words: what was examined, or why it could not be and how to get the evidence."""

from __future__ import annotations

from collections.abc import Callable

from inspector.analysis.finding import Runbook
from inspector.analysis.judgement import Ground, Judgement
from inspector.analysis.search import Presence
from inspector.model.turns import Turn
from inspector.present.catalogue.cache import describe, describe_break
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.stale import note_of, source_name
from inspector.present.figures import about, percent, place, plural, short
from inspector.present.remedies.evidence import REMEDIES, UNCHECKED_SOURCES
from inspector.present.wording import Quoter

SUBJECTS: dict[Runbook, str] = {"R1": "cache", "R2": "sources", "R3": "decisions"}

_REWORDING_WIDTH = 120

_FIXED: dict[Ground, str] = {
    "no-turns": "the trace has no turns",
    "half-written": "the last line is half-written and was left out; try again when the file is complete",
    "no-cache-usage": "the trace reports no cache usage",
    "nothing-to-compare": "no thread has two turns to compare",
    "nothing-read": "no call read anything from the cache, and the trace does not show why",
    "too-short-to-cache": "nothing was read from the cache, because the prompts are below the model's minimum",
    "no-sources": "the trace has no source to check",
    "phrase-absent": "no window ever held this text; `inspector find` shows near matches",
}


def why(judgement: Judgement, quoter: Quoter) -> str:
    """A clause with no full stop of its own, unless it ends in a finding's message."""
    ground = judgement.ground
    told = _FIXED[ground] if ground in _FIXED else _WORDED[ground](judgement, quoter)
    if ground in REMEDIES:
        return f"{told}; {REMEDIES[ground].remedy_for(quoter.reader).fix}"
    return told


def _turn(judgement: Judgement) -> Turn:
    assert judgement.turn, f"the ground {judgement.ground} is about a turn"
    return judgement.turn


def _where(judgement: Judgement) -> str:
    """The first place, and how many others there are."""
    first = place(_turn(judgement))
    return f"{first} (and {judgement.count - 1:,} more)" if judgement.count > 1 else first


def _share_of_calls(judgement: Judgement) -> str:
    return f"{judgement.count:,} of {plural(judgement.total, 'call')}"


def _skipped_lines(judgement: Judgement, quoter: Quoter) -> str:
    line, reason = judgement.subject
    first = f"line {line}: {reason}" if line else reason
    return f"{plural(judgement.count, 'line')} could not be read ({first})"


def _failed_calls(judgement: Judgement, quoter: Quoter) -> str:
    return f"{_share_of_calls(judgement)} failed and never got an answer, from {place(_turn(judgement))}"


def _not_captured(judgement: Judgement, quoter: Quoter) -> str:
    return f"the prompt of {_where(judgement)} was not captured; turn content capture on, or use `inspector record`"


def _unseen_loss(judgement: Judgement, quoter: Quoter) -> str:
    lost = short(_turn(judgement).unseen_loss)
    return f"about {lost} tokens left at {_where(judgement)}, and the file does not show which"


def _partial_cache_usage(judgement: Judgement, quoter: Quoter) -> str:
    return f"no cache usage is reported for {_share_of_calls(judgement)}, from {place(_turn(judgement))}"


def _finding(judgement: Judgement, quoter: Quoter) -> str:
    finding = judgement.subject
    told = f"{finding.code} on {place(*finding.turns)}"
    return f"{told}, and {plural(judgement.count - 1, 'more finding')}" if judgement.count > 1 else told


def in_full(judgement: Judgement, quoter: Quoter) -> str:
    """For a judgement that rests on a finding: its place and its message."""
    return f"{place(*judgement.subject.turns)}: {word(judgement.subject, quoter).message}"


def _no_errors(judgement: Judgement, quoter: Quoter) -> str:
    states = ", ".join(f"{runbook} {judged.status}" for runbook, judged in judgement.subject.items())
    return f"no error-level finding in {plural(judgement.total, 'turn')} ({states})"


def _cache_holds(judgement: Judgement, quoter: Quoter) -> str:
    rate = about(percent(judgement.subject), judgement.ground == "cache-would-hold")
    misses = f"only {judgement.count:,} with an expected or slight miss" if judgement.count else "none with a miss"
    return f"hit rate {rate} over {plural(judgement.total, 'turn')}, {misses}"


def _prefix_changed(judgement: Judgement, quoter: Quoter) -> str:
    verdict = judgement.subject
    return f"{_where(judgement)}: {describe_break(verdict.diff or verdict.where, quoter)}"


def _prefix_changed_unseen(judgement: Judgement, quoter: Quoter) -> str:
    return f"{_where(judgement)}: {describe(judgement.subject, quoter)}"


def _prefix_unproved(judgement: Judgement, quoter: Quoter) -> str:
    return f"the file lacks part of the prompt, and at {_where(judgement)} no cache read shows that it stayed the same"


def _prefix_holds(judgement: Judgement, quoter: Quoter) -> str:
    held = f"no earlier content changed in {plural(judgement.total, 'turn')}"
    return f"{held}, but for {plural(judgement.count, 'allowed change')}" if judgement.count else held


def _hit_rate(judgement: Judgement, quoter: Quoter) -> str:
    return f"hit rate is {judgement.subject:.1%}"


def _share_of_sources(judgement: Judgement) -> str:
    noun = "read" if judgement.subject.is_read else "source"
    return f"{judgement.count:,} of {plural(judgement.total, noun)} checked"


def _sources_unchecked(judgement: Judgement, quoter: Quoter) -> str:
    state = judgement.subject
    told = f"{_share_of_sources(judgement)}: {note_of(state, quoter)}"
    if "--root" in told:
        return told
    if state.is_read or state.note in ("no-such-file", "outside-root"):
        return f"{told}; pass --root with the project's folder"
    return f"{told}; {UNCHECKED_SOURCES.remedy_for(quoter.reader).fix}"


def _source_stale(judgement: Judgement, quoter: Quoter) -> str:
    state = judgement.subject
    told = f"{place(state.first_turn)}: {source_name(state, quoter)} is {state.reason}: {note_of(state, quoter)}"
    return f"{told} (and {judgement.count - 1:,} more)" if judgement.count > 1 else told


def _sources_fresh(judgement: Judgement, quoter: Quoter) -> str:
    return f"{_share_of_sources(judgement)}, and none is stale now"


def _reads_fresh_by_trace(judgement: Judgement, quoter: Quoter) -> str:
    return f"{_share_of_sources(judgement)} against later reads and edits; --root also checks today's files"


def _nothing_said_left(judgement: Judgement, quoter: Quoter) -> str:
    return f"nothing that the user said left the window in {plural(judgement.total, 'turn')}"


def _remarks_missing(judgement: Judgement, quoter: Quoter) -> str:
    messages = plural(judgement.count, "message")
    return f"{messages} of yours left from {place(_turn(judgement))} on, none an evident rule; see `inspector recall`"


def _said_before_the_file(judgement: Judgement, quoter: Quoter) -> str:
    return f"the compaction at {place(_turn(judgement))} replaced conversation from before the file begins"


def _prompt_not_in_file(judgement: Judgement, quoter: Quoter) -> str:
    return f"a prompt that the stream does not echo left at {place(_turn(judgement))}; open the session's transcript"


def _may_have_been_summarised(judgement: Judgement, quoter: Quoter) -> str:
    return f"{place(_turn(judgement))} starts a thread, but may be the summary of an earlier conversation"


def _unreadable_summary(judgement: Judgement, quoter: Quoter) -> str:
    messages = plural(judgement.count, "message")
    return f"{messages} went into a summary that cannot be read, at {place(_turn(judgement))}; see `inspector recall`"


def _said_survives(judgement: Judgement, quoter: Quoter) -> str:
    told = f"{plural(judgement.total, 'message')} of yours left, and the window still quotes or rewords"
    if judgement.count == judgement.total:
        return f"{told} each"
    return f'{told} all but nods such as "yes"'


def _how_it_left(judgement: Judgement, presence: Presence, quoter: Quoter) -> str:
    return f"{place(_turn(judgement))}: {presence.left_by} with {quoter.name(presence.blocks[-1])}"


def _phrase_left(judgement: Judgement, quoter: Quoter) -> str:
    presence, reworded = judgement.subject
    told = _how_it_left(judgement, presence, quoter)
    return f'{told}; reworded as "{quoter.text(reworded, _REWORDING_WIDTH)}"' if reworded else told


def _phrase_in_unreadable_summary(judgement: Judgement, quoter: Quoter) -> str:
    return f"{_how_it_left(judgement, judgement.subject, quoter)}, into a summary that cannot be read"


def _doubtful_link(judgement: Judgement, quoter: Quoter) -> str:
    return f"{place(_turn(judgement))} lacks it, and may or may not belong to the conversation that held it"


def _phrase_held(judgement: Judgement, quoter: Quoter) -> str:
    return f"held from {place(_turn(judgement))} to the end"


def _exact_size(turn: Turn) -> str:
    return about(f"{turn.tokens:,}", turn.basis == "estimated")


def _too_large(judgement: Judgement, quoter: Quoter) -> str:
    turn = _turn(judgement)
    told = f"{place(turn)} holds {_exact_size(turn)} tokens"
    return f"{told} (and {judgement.count - 1:,} more)" if judgement.count > 1 else told


def _size_unknown(judgement: Judgement, quoter: Quoter) -> str:
    size = _exact_size(_turn(judgement))
    return f"{_where(judgement)} reports no size, and our {size} tokens may be too low"


def _size_fits(judgement: Judgement, quoter: Quoter) -> str:
    return f"the peak is {_exact_size(_turn(judgement))} tokens"


_WORDED: dict[Ground, Callable[[Judgement, Quoter], str]] = {
    "skipped-lines": _skipped_lines,
    "failed-calls": _failed_calls,
    "not-captured": _not_captured,
    "unseen-loss": _unseen_loss,
    "partial-cache-usage": _partial_cache_usage,
    "finding": _finding,
    "no-errors": _no_errors,
    "cache-holds": _cache_holds,
    "cache-would-hold": _cache_holds,
    "prefix-changed": _prefix_changed,
    "prefix-changed-unseen": _prefix_changed_unseen,
    "prefix-unproved": _prefix_unproved,
    "prefix-holds": _prefix_holds,
    "hit-rate": _hit_rate,
    "sources-unchecked": _sources_unchecked,
    "source-stale": _source_stale,
    "sources-fresh": _sources_fresh,
    "reads-fresh-by-trace": _reads_fresh_by_trace,
    "nothing-said-left": _nothing_said_left,
    "remarks-missing": _remarks_missing,
    "said-before-the-file": _said_before_the_file,
    "prompt-not-in-file": _prompt_not_in_file,
    "unreadable-summary": _unreadable_summary,
    "may-have-been-summarised": _may_have_been_summarised,
    "said-survives": _said_survives,
    "phrase-left": _phrase_left,
    "phrase-in-unreadable-summary": _phrase_in_unreadable_summary,
    "doubtful-link": _doubtful_link,
    "phrase-held": _phrase_held,
    "too-large": _too_large,
    "size-unknown": _size_unknown,
    "size-fits": _size_fits,
}
