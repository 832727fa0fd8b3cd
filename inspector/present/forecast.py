"""A forecast in words, for the status line, the hook and the app."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from inspector.analysis.forecast import Forecast
from inspector.present.figures import about, clock, dollars, plural, short

SEPARATOR = " · "

_MINUTE = 60
_HOUR = 3600
_DAY = 86400


class Phrase(NamedTuple):
    text: str
    is_warning: bool = False


def phrases(forecast: Forecast, now: float, width: int | None = None, remark: str = "") -> list[Phrase]:
    """In fewer words, if the usual ones would be wider than `width`. A `remark` comes last."""
    if forecast.just_compacted:
        return [Phrase("just compacted; the next call will show the new window")]
    for brief in (False, True):
        said = [*_turn_and_cache(forecast, now, brief), _limit(forecast, brief), *_damage(forecast, brief)]
        if remark:
            said.append(Phrase(remark))
        if width is None or len(joined(said)) <= width:
            break
    return said


def joined(said: Sequence[Phrase]) -> str:
    return SEPARATOR.join(phrase.text for phrase in said)


def cold_cache_warning(forecast: Forecast, now: float) -> str:
    idle = _span(now - (forecast.called_at or now))
    return (
        f"inspector: the cache has expired after {idle} idle, so this prompt sends {short(forecast.room.tokens)} tokens"
        f" anew: {_cost(forecast.cold_usd)} instead of {_cost(forecast.warm_usd)}."
        " Before a long break, /compact makes that smaller; for a new task, start a new session."
    )


def _turn_and_cache(forecast: Forecast, now: float, brief: bool) -> list[Phrase]:
    expires_at = forecast.expires_at
    if forecast.is_cold(now):
        resuming = Phrase(f"resuming {_cost(forecast.cold_usd)}", forecast.cold_matters)
        return [Phrase("cache expired", forecast.cold_matters), resuming]
    next_turn = Phrase(f"{'next' if brief else 'next turn'} {_cost(forecast.warm_usd)}")
    if expires_at is None:
        return [next_turn]
    # The time of day stays true on a line that is not drawn again.
    cache = f"cache until {clock(expires_at)}"
    if not brief:
        cache += f" ({_span(expires_at - now)})"
    if forecast.cold_usd is not None:
        cache += f", then {_cost(forecast.cold_usd)}"
    return [next_turn, Phrase(cache, forecast.is_expiry_near(now))]


def _limit(forecast: Forecast, brief: bool) -> Phrase:
    room = forecast.room
    if room.limit is None:
        return Phrase(f"{short(room.tokens)} tokens")
    event = "compacts" if room.compacts else "full"
    if room.turns_left is None:
        return Phrase(f"{short(room.tokens)}, {event} at {short(room.limit)}")
    turns = about(plural(room.turns_left, "turn"))
    if brief:
        return Phrase(f"{turns} left", forecast.is_limit_near)
    when = f"in {turns}" if room.turns_left else "any turn now"
    return Phrase(f"{event} at {short(room.limit)} {when}", forecast.is_limit_near)


def _damage(forecast: Forecast, brief: bool) -> list[Phrase]:
    """Counts only: a line that is always on show holds no text of the session."""
    said = []
    if forecast.stale:
        count = len(forecast.stale)
        said.append(Phrase(f"{count} stale" if brief else plural(count, "stale file"), is_warning=True))
    if forecast.lost:
        lost = f"{forecast.lost} lost" if brief else f"{plural(forecast.lost, 'thing')} you said lost"
        said.append(Phrase(lost, is_warning=True))
    return said


def _cost(amount: float | None) -> str:
    return "cost unknown" if amount is None else about(dollars(amount))


def _span(seconds: float) -> str:
    """Rounded down, so that time left is never overstated."""
    if seconds < _MINUTE:
        return f"{int(seconds)} s"
    if seconds < 2 * _HOUR:
        return f"{int(seconds // _MINUTE)} min"
    if seconds < 2 * _DAY:
        return f"{int(seconds // _HOUR)} h"
    return f"{int(seconds // _DAY)} days"
