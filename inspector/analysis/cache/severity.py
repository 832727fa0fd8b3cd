"""How serious a group of misses is. That depends on whose doing they are, how often they come, and what they cost."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from inspector.analysis.cache.causes import Cause, SettingsSwitch
from inspector.analysis.cache.rules import CHOSEN_SETTINGS
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Severity

Nature = Literal[
    "fault",  # in how the prompt is built
    "damage",  # the model did not get what was sent
    "expected",  # the provider or the client does it by itself, or it cannot be helped
    "tool-load",  # the client's doing too, but it can be turned off
    "event",  # something that happens to any session now and then
    "switch",  # a choice of model, host or setting
    "timing",  # when the calls were sent
    "sharing",  # what threads could have shared
    "unknown",
]

_NATURES: dict[Cause | None, Nature] = {
    "prompt-cut": "damage",
    "compaction": "expected",
    "below-minimum": "expected",
    "thinking-dropped": "expected",
    "content-cleared": "expected",
    "resumed": "event",
    "retried": "event",
    "model-changed": "switch",
    "host-changed": "switch",
    "expired": "timing",
    "cold-fan-out": "timing",
    "per-thread-text": "sharing",
    "unexplained": "unknown",
}
# A fault in the prompt is an error once it loses this share of all prompt tokens.
_ERROR_SHARE = 0.1
# A miss that no change to the prompt would mend is worth a warning only from this share, or this many dollars.
_WARNING_SHARE = 0.01
_WARNING_USD = 0.1
# Fewer times than this are a choice or an accident: there and back is two.
_PATTERN = 3
# What comes on this share of the calls comes turn after turn.
_HABIT_SHARE = 0.25
# A cache that loses this share of what it should have served is not working, whatever the reason.
_BROKEN_SHARE = 0.5


class Extent(Struct, frozen=True, kw_only=True):
    """A group of misses, set against all the calls in scope."""

    times: int
    """How often it happened. A switch counts even where it was cheap."""
    calls: int
    share: float
    """The lost tokens' part of all prompt tokens."""
    share_of_reads: float
    """Their part of what would have been read without these misses."""
    usd: float | None

    @property
    def is_habit(self) -> bool:
        return self.times >= max(_PATTERN, self.calls * _HABIT_SHARE)

    @property
    def breaks_the_cache(self) -> bool:
        return self.times >= _PATTERN and self.share_of_reads >= _BROKEN_SHARE and self.share >= _ERROR_SHARE


def nature_of(miss: Verdict) -> Nature:
    detail = miss.detail
    if detail == "tools-loaded":
        return "tool-load"
    if isinstance(detail, SettingsSwitch) and all(change.name in CHOSEN_SETTINGS for change in detail.changes):
        return "switch"
    if detail == "new-key":
        return "sharing"
    return _NATURES.get(miss.cause, "fault")


def severity_of(nature: Nature, extent: Extent) -> Severity:
    if _is_error(nature, extent):
        return "error"
    if nature == "fault":
        return "warning"
    is_notable = extent.share >= _WARNING_SHARE or (extent.usd or 0) >= _WARNING_USD
    return "warning" if is_notable and not _is_ordinary(nature, extent) else "info"


def _is_error(nature: Nature, extent: Extent) -> bool:
    is_costly = extent.share >= _ERROR_SHARE
    match nature:
        case "damage":
            return True
        case "fault":
            return is_costly
        case "switch" | "event":
            return is_costly and extent.is_habit
        case "sharing":
            return is_costly and extent.times >= _PATTERN
        case "unknown":
            return extent.breaks_the_cache
        case _:
            return False


def _is_ordinary(nature: Nature, extent: Extent) -> bool:
    if nature in ("event", "tool-load"):
        return not extent.is_habit
    return nature == "expected" or (nature == "switch" and extent.times == 1)
