"""Looking models up in genai-prices.

Importing that library takes longer than analysing most traces, so its answers are kept in the user's cache folder
for as long as its data file stays the same.
"""

from __future__ import annotations

import contextlib
import os
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

PERIOD = 1800
"""Some prices change with the date or the time of day, always on a half hour."""

Tiers = list[tuple[int, float]]
"""Dollars for a million tokens, each with the prompt size above which it applies. The first size is 0."""

# Our name for each price, and the library's.
_FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_long": "cache_write_1h_mtok",
}
# The file is read at every start, so only this many of the newest answers are kept.
_KEPT = 2000


class Listing(msgspec.Struct, frozen=True, kw_only=True):
    window: int | None = None
    timed: bool = False
    """Whether the prices depend on the period."""
    prices: dict[str, Tiers] = {}


UNLISTED = Listing()

_Answers = dict[str, Listing | None]


class PriceList:
    def __init__(self) -> None:
        self._path = platformdirs.user_cache_path("context-inspector") / "prices.json"
        self._edition = _edition()
        self._answers = self._saved_answers()
        self._unsaved = False

    def listing(self, model: str, provider: str | None, period: int) -> Listing:
        """`period` counts `PERIOD`s since the epoch."""
        question = f"{model} {provider} {period}"
        if question not in self._answers:
            self._answers[question] = _ask_library(model, provider, period)
            self._unsaved = True
        return self._answers[question] or UNLISTED

    def save(self) -> None:
        """A folder that cannot be written only makes the next start slower."""
        if not self._unsaved:
            return
        self._unsaved = False
        newest = dict(list(self._answers.items())[-_KEPT:])
        draft = self._path.with_suffix(f".{os.getpid()}")
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(msgspec.json.encode({self._edition: newest}))
            draft.replace(self._path)

    def _saved_answers(self) -> _Answers:
        try:
            by_edition = msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Answers])
        except (OSError, ValueError):
            return {}
        return by_edition.get(self._edition, {})


def _edition() -> str:
    """Tells one version of the library's data from another, without importing it."""
    spec = find_spec("genai_prices")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'genai_prices'")
    data = Path(spec.origin).with_name("data.py").stat()
    return f"{data.st_size}-{data.st_mtime_ns}"


def _ask_library(model: str, provider: str | None, period: int) -> Listing | None:
    from genai_prices import Usage, calc_price

    # A gateway may put its own prefix before the name. "anthropic." begins Bedrock's names.
    bare = model.rpartition("/")[2]
    bare_provider = "aws" if "anthropic." in bare else None
    for name, provider_id in ((model, provider), (model, None), (bare, bare_provider)):
        try:
            info = calc_price(Usage(), name, provider_id=provider_id).model
        except LookupError:
            continue
        listed = vars(info.get_prices(datetime.fromtimestamp(period * PERIOD, UTC)))
        prices = {ours: _tiers(listed[theirs]) for ours, theirs in _FIELDS.items() if listed.get(theirs) is not None}
        return Listing(window=info.context_window, timed=isinstance(info.prices, list), prices=prices)
    return None


def _tiers(price: Any) -> Tiers:
    if hasattr(price, "tiers"):
        return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]
    return [(0, float(price))]
