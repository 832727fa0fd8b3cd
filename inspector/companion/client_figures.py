"""What Claude Code tells its status line. That is newer than its file, and follows the user's settings."""

from __future__ import annotations

from msgspec.structs import replace

from inspector.analysis.forecast import Forecast, Room
from inspector.ingest.json_values import Json, as_count, as_dict, as_name, as_number, as_time
from inspector.ingest.last_calls import LastCalls, claude_usage
from inspector.model.agents import CLAUDE_CODE
from inspector.model.calls import ModelCall

_LIFETIMES = {"5m": 300.0, "1h": 3600.0}
# People choose round windows, and a whole percentage cannot tell closer ones apart.
_WINDOW_STEP = 10_000


def with_clients_call(last: LastCalls | None, payload: Json, now: float) -> LastCalls | None:
    """The file's last calls, brought up to the one that the client reports."""
    counts = as_dict(payload.get("context_window")).get("current_usage")
    if counts is None:
        return last
    usage = claude_usage(as_dict(counts))
    if not usage.input:
        return replace(last, just_compacted=True) if last else None
    earlier = last.calls if last and not last.just_compacted else ()
    if last and last.calls[-1].usage and last.calls[-1].usage.input == usage.input:
        return last
    ttl = as_name(as_dict(payload.get("prompt_cache")).get("ttl"))
    model = as_name(as_dict(payload.get("model")).get("id")) or ""
    call = ModelCall(
        time=now,
        model=model.removesuffix("[1m]"),
        api="anthropic",
        settings={"ttl": ttl} if ttl else {},
        rebuilt=True,
        usage=usage,
    )
    return LastCalls(agent=CLAUDE_CODE, calls=(*earlier, call))


def with_clients_limits(forecast: Forecast, payload: Json, now: float) -> Forecast:
    forecast = replace(forecast, room=_room(forecast.room, as_dict(payload.get("context_window"))))
    cache = as_dict(payload.get("prompt_cache"))
    lifetime = _LIFETIMES.get(as_name(cache.get("ttl")) or "", forecast.lifetime)
    expires_at = as_time(cache.get("expires_at"))
    if cache.get("warm") is False and cache.get("caching_observed"):
        expires_at = min(expires_at or now, now)
    if expires_at is None or lifetime is None:
        return forecast
    return replace(forecast, called_at=expires_at - lifetime, lifetime=lifetime)


def _room(room: Room, reported: Json) -> Room:
    """The percentage is of the window that the client compacts by, so it gives that window away."""
    size = as_count(reported.get("context_window_size"))
    percentage = as_number(reported.get("used_percentage"))
    if not size or percentage is None:
        return room
    usual = min(size, CLAUDE_CODE.default_window_cap or size)
    likely = [window for window in (room.window, usual, size) if window and window <= size]
    window = next((each for each in likely if abs(100 * room.tokens / each - percentage) < 1), None)
    if window is None and percentage > 0:
        chosen = round(100 * room.tokens / percentage / _WINDOW_STEP) * _WINDOW_STEP
        window = min(max(chosen, CLAUDE_CODE.least_window), size)
    if window is None or window == room.window:
        return room
    return replace(room, limit=CLAUDE_CODE.trigger(window), compacts=True, window=window)
