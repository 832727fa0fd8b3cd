"""Holes in a trace's evidence. A problem can be shown in spite of them, but nothing can be cleared over them."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from inspector.analysis.judgement import Ground, Judgement
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Thread, Turn


class Gaps(Struct, frozen=True, kw_only=True):
    """Each is None where the evidence is whole."""

    calls: Judgement | None
    """Calls are missing, or never got an answer. This bears on every question."""
    content: Judgement | None
    """Some prompts were not captured."""
    unseen_loss: Judgement | None
    """Something left a window, and the file does not show what."""
    cache_usage: Judgement | None
    """Some calls do not say what they read from the cache."""


def find_gaps(trace: TraceSnapshot, turns: Sequence[Turn]) -> Gaps:
    """A what-if has the gaps of its recording."""
    recorded = [turn.recorded for turn in turns] if trace.facts.simulated else turns
    answered = [turn for turn in recorded if not turn.failed]
    no_reads = [turn for turn in answered if turn.usage is None or turn.usage.cache_read is None]
    usage_ground: Ground = "no-cache-usage" if len(no_reads) == len(answered) else "partial-cache-usage"
    shrunk = [turn for turn in answered if turn.evicted and turn.unseen_loss]
    return Gaps(
        calls=_missing_calls(trace, recorded),
        content=_gap("not-captured", [turn for turn in answered if not is_captured(turn)], answered),
        unseen_loss=_gap("unseen-loss", shrunk, answered),
        cache_usage=_gap(usage_ground, no_reads, answered),
    )


def is_captured(turn: Turn) -> bool:
    """Whether the file holds any of the conversation that this call sent."""
    window = turn.window
    if not window.length:
        return False
    if window.lane_tokens("unrecorded") < window.tokens:
        return True
    last = window[window.length - 1].block
    # A prompt that is not echoed is in question only once it has left, which R3 looks for.
    return last.kind != "missing" or last.is_missing_prompt


def _gap(ground: Ground, affected: Sequence[Turn], among: Sequence[Turn]) -> Judgement | None:
    if not affected:
        return None
    return Judgement(status="unknown", ground=ground, count=len(affected), total=len(among), turn=affected[0])


def _missing_calls(trace: TraceSnapshot, turns: Sequence[Turn]) -> Judgement | None:
    if trace.skipped:
        return Judgement(status="unknown", ground="skipped-lines", count=len(trace.skipped), subject=trace.skipped[0])
    if trace.facts.cut_short:
        return Judgement(status="unknown", ground="half-written")
    if not turns:
        return Judgement(status="unknown", ground="no-turns")
    return _gap("failed-calls", _never_answered(turns), turns)


def _never_answered(turns: Sequence[Turn]) -> list[Turn]:
    """Failed calls that no answered call of their thread follows. One that was retried hides nothing."""
    waiting: dict[Thread, list[Turn]] = {}
    for turn in turns:
        if turn.failed:
            waiting.setdefault(turn.thread, []).append(turn)
        elif waiting:
            waiting.pop(turn.thread, None)
    return [turn for failed in waiting.values() for turn in failed]
