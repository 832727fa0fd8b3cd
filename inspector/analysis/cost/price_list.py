"""Looking models up in genai-prices.

Importing that library takes longer than analysing most traces, so its answers are kept in the user's cache folder
for as long as its code stays the same.
"""

from __future__ import annotations

import contextlib
import os
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import platformdirs
from xxhash import xxh3_64

from inspector.analysis.cost.routes import Question

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

PERIOD = 1800
"""Some prices change with the date or the time of day, always on a half hour."""

Tiers = list[tuple[int, float]]
"""Dollars for a million tokens, each with the prompt size above which it applies. The first size is 0."""

Terms = tuple[tuple[str, str], ...]
"""What was not standard about a call, in the library's words, such as ("speed", "fast")."""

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
    """Empty if the model is listed, but not on the terms that were asked about."""


_Answers = dict[str, Listing | None]


class PriceList:
    def __init__(self) -> None:
        self._path = platformdirs.user_cache_path("context-inspector") / "prices.json"
        self._edition = _edition()
        self._answers = self._saved_answers()
        self._unsaved = False

    def listing(self, question: Question, period: int, terms: Terms = ()) -> Listing | None:
        """`period` counts `PERIOD`s since the epoch."""
        key = f"{question.model} {question.seller} {period} {terms}"
        if key not in self._answers:
            self._answers[key] = _ask_library(question, period, terms)
            self._unsaved = True
        return self._answers[key]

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
            by_edition = _decoded(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        return dict(by_edition.get(self._edition, {}))


@lru_cache(maxsize=1)
def _decoded(saved: bytes) -> dict[str, _Answers]:
    """A process that reads many sessions meets the same file for each."""
    return msgspec.json.decode(saved, type=dict[str, _Answers])


@cache
def _edition() -> str:
    """A hash of the library's code and prices. `importlib.metadata` takes ten times as long to give its version."""
    spec = find_spec("genai_prices")
    assert spec and spec.origin, "genai-prices is a dependency"
    digest = xxh3_64()
    for module in sorted(Path(spec.origin).parent.glob("*.py")):
        digest.update(module.read_bytes())
    return digest.hexdigest()


def _ask_library(question: Question, period: int, terms: Terms) -> Listing | None:
    from genai_prices import Usage, calc_price

    seller = question.seller or ""
    by_seller: dict[str, Any] = {"provider_api_url" if "://" in seller else "provider_id": question.seller}
    moment = datetime.fromtimestamp(period * PERIOD, UTC)
    try:
        standard = calc_price(Usage(), question.model, genai_request_timestamp=moment, **by_seller)
    except LookupError:
        return None
    model = standard.model
    if not terms:
        timed = isinstance(model.prices, list)
        return Listing(window=model.context_window, timed=timed, prices=_prices(standard.model_price))
    # A seller that only borrows the maker's listing does not offer the maker's terms.
    prices = _on_terms(model, terms, moment) if model in standard.provider.models else {}
    return Listing(window=model.context_window, timed=True, prices=prices)


def _on_terms(model: ModelInfo, terms: Terms, moment: datetime) -> dict[str, Tiers]:
    """Many such rates are dated from the day that they were checked. They reach back as far as the standard one."""
    standard = model.get_prices(moment)
    starts = {getattr(variant.constraint, "start_date", None) for variant in model.price_variants or ()}
    checked = sorted(datetime(day.year, day.month, day.day, tzinfo=UTC) for day in starts if day)
    for when in (moment, *(day for day in checked if day > moment)):
        # For a term that it has no rate for, the library gives the standard price.
        has_rates = all(model.get_prices(when, dict([term])) != standard for term in terms)
        if has_rates and model.get_prices(when) == standard:
            return _prices(model.get_prices(when, dict(terms)))
    return {}


def _prices(listed: object) -> dict[str, Tiers]:
    found = {ours: getattr(listed, theirs, None) for ours, theirs in _FIELDS.items()}
    return {name: _tiers(price) for name, price in found.items() if price is not None}


def _tiers(price: Any) -> Tiers:
    if hasattr(price, "tiers"):
        return [(0, float(price.base)), *((tier.start, float(tier.price)) for tier in price.tiers)]
    return [(0, float(price))]
