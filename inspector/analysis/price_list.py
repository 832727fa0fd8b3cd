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

import orjson
import platformdirs

PERIOD = 1800
"""Some prices change with the date or the time of day, always on a half hour."""

_FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_long": "cache_write_1h_mtok",
}
_KEPT = 2000


def _ask_library(model: str, provider: str | None, period: int) -> dict[str, Any] | None:
    from genai_prices import Usage, calc_price

    bare = model.rpartition("/")[2]
    for name, provider_id in ((model, provider), (model, None), (bare, "aws" if "anthropic." in bare else None)):
        try:
            info = calc_price(Usage(), name, provider_id=provider_id).model
        except LookupError:
            continue
        listed = vars(info.get_prices(datetime.fromtimestamp(period * PERIOD, UTC)))
        prices = {name: _tiers(listed[field]) for name, field in _FIELDS.items() if listed.get(field) is not None}
        return {"window": info.context_window, "timed": isinstance(info.prices, list), "prices": prices}
    return None


def _tiers(price: Any) -> list[tuple[int, float]]:
    if hasattr(price, "tiers"):
        return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]
    return [(0, float(price))]


class PriceList:
    def __init__(self) -> None:
        self._path = platformdirs.user_cache_path("context-inspector") / "prices.json"
        spec = find_spec("genai_prices")
        data = Path((spec and spec.origin) or "").with_name("data.py").stat()
        self._edition = f"{data.st_size}-{data.st_mtime_ns}"
        self._unsaved = False
        try:
            self._known: dict[str, Any] = orjson.loads(self._path.read_bytes())[self._edition]
        except (OSError, ValueError, LookupError, TypeError):
            self._known = {}

    def entry(self, model: str, provider: str | None, period: int = 0) -> dict[str, Any] | None:
        """`window`, whether prices are `timed`, and `prices` a million tokens by the prompt size where they start."""
        key = f"{model} {provider} {period}"
        if key not in self._known:
            self._known[key], self._unsaved = _ask_library(model, provider, period), True
        found: dict[str, Any] | None = self._known[key]
        return found

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            draft = self._path.with_suffix(f".{os.getpid()}")
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(orjson.dumps({self._edition: dict(list(self._known.items())[-_KEPT:])}))
                draft.replace(self._path)
