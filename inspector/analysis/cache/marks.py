"""Explanations that lie in a request's cache breakpoints."""

from __future__ import annotations

from inspector.analysis.cache.breakpoint_cache import lowest_reachable
from inspector.analysis.cache.causes import OutOfReach
from inspector.analysis.cache.miss import NOISE, Explanation, Miss, cached_total
from inspector.analysis.cache.prefix import break_at

# A tail of no more tokens than this is not worth moving a breakpoint for.
_SHORT_TAIL = NOISE * 2


def caching_not_asked_for(miss: Miss) -> Explanation | None:
    """For a file that does not show breakpoints."""
    if not miss.rule.opt_in or miss.turn.breakpoints is not None:
        return None
    if cached_total(miss.turn) == 0 and cached_total(miss.before.turn) == 0:
        return Explanation(cause="no-breakpoint", detail="nothing-cached")
    return None


def no_breakpoint(miss: Miss) -> Explanation | None:
    if miss.read or not _breakpoints_fit(miss) or _both_marked(miss):
        return None
    return Explanation(cause="no-breakpoint")


def breakpoint_on_changing_text(miss: Miss) -> Explanation | None:
    if miss.turn.rewound or not (_breakpoints_fit(miss) and _both_marked(miss)):
        return None
    if miss.before.prediction.breakpoints[-1].end <= miss.turn.change.shared:
        return None
    return Explanation(cause="breakpoint-misplaced", where=miss.diff, detail="on-changing-text")


def breakpoint_does_not_move(miss: Miss) -> Explanation | None:
    entry_end = _intact_entry_end(miss)
    if entry_end is None:
        return None
    turn = miss.turn
    end = miss.prediction.breakpoints[-1].end
    tail = turn.window.tokens_before(turn.change.shared) - turn.window.tokens_before(end)
    if end > entry_end or tail <= _SHORT_TAIL:
        return None
    return Explanation(cause="breakpoint-misplaced", where=break_at(turn, end), detail="does-not-move")


def beyond_look_back(miss: Miss) -> Explanation | None:
    entry_end = _intact_entry_end(miss)
    breakpoints = miss.prediction.breakpoints
    if entry_end is None or breakpoints[-1].end <= entry_end:
        return None
    nearest = next(point.end for point in breakpoints if point.end >= entry_end)
    if entry_end >= lowest_reachable(miss.turn, nearest, miss.rule):
        return None
    detail = OutOfReach(blocks_added=nearest - entry_end, look_back=miss.rule.look_back)
    return Explanation(cause="look-back", where=break_at(miss.turn, entry_end), detail=detail)


def shows_breakpoints(miss: Miss) -> bool:
    return miss.rule.by_breakpoint and miss.turn.breakpoints is not None


def _both_marked(miss: Miss) -> bool:
    return bool(miss.prediction.breakpoints and miss.before.prediction.breakpoints)


def _breakpoints_fit(miss: Miss) -> bool:
    """Whether the request's breakpoints predict a loss, and the read is nearer to that than to a full hit."""
    predicted = miss.prediction.read
    if not shows_breakpoints(miss) or predicted >= miss.reusable - NOISE:
        return False
    return miss.read <= (predicted + miss.reusable) / 2


def _intact_entry_end(miss: Miss) -> int | None:
    """Where the earlier turn's last entry ends, if this prompt still starts with it and missed as predicted."""
    if not (_breakpoints_fit(miss) and _both_marked(miss)) or miss.shortfall > miss.slack:
        return None
    end = miss.before.prediction.breakpoints[-1].end
    return end if end <= miss.turn.change.shared else None
