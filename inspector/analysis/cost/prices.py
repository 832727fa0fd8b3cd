"""Prices and window sizes, with the user's overrides. An unknown model stays unknown."""

from __future__ import annotations

import time
from collections.abc import Mapping

from msgspec import Struct

from inspector.analysis.cost.price_list import PERIOD, UNLISTED, Listing, PriceList, Tiers
from inspector.config import Config, ModelOverrides
from inspector.model.calls import ModelCall, Usage

# A word in the host or the API, and genai-prices' id for that provider.
_PROVIDERS = {"bedrock": "aws", "openrouter": "openrouter", "azure": "azure", "deepseek": "deepseek"}
# genai-prices has no rate for OpenAI's 12-hour writes, which cost twice the 30-minute ones.
_LONG_WRITE_FACTOR = 2
_MILLION = 1e6


class Rates(Struct, frozen=True, kw_only=True):
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_long: float

    def cost(self, *, prompt: int, read: int = 0, write: int = 0, long_write: int = 0, output: int = 0) -> float:
        """`read` and `write` are parts of `prompt`, and `long_write` is a part of `write`."""
        return (
            max(prompt - read - write, 0) * self.input
            + read * self.cache_read
            + (write - long_write) * self.cache_write
            + long_write * self.cache_write_long
            + output * self.output
        )


_RatesBySize = list[tuple[int, Rates]]
"""Each with the prompt size above which it applies, largest first. Empty if the price is unknown."""


class Prices:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._price_list = PriceList()
        self._models: dict[tuple[str | None, str | None, str | None], _ModelPrices] = {}

    def window(self, call: ModelCall) -> int | None:
        return self._model(call).window

    def rates(self, call: ModelCall, prompt: int) -> Rates | None:
        """For a prompt of this many tokens, at the time of the call."""
        by_size = self._model(call).rates_at(call.time)
        for start, rates in by_size:
            if prompt > start or start == 0:
                return rates
        return None

    def cost(self, call: ModelCall, usage: Usage) -> float | None:
        total = 0.0
        for step in usage.billed or (usage,):
            rates = self.rates(call, step.input)
            if rates is None:
                return None
            total += rates.cost(
                prompt=step.input,
                read=step.cache_read or 0,
                write=step.cache_write or 0,
                long_write=step.long_write,
                output=step.output or 0,
            )
        return total

    def save(self) -> None:
        """Keep what was looked up for the next run."""
        self._price_list.save()

    def _model(self, call: ModelCall) -> _ModelPrices:
        route = call.model, call.api, call.host
        model = self._models.get(route)
        if model is None:
            model = self._models[route] = _ModelPrices(call, self._price_list, self._config.for_model(call.model))
        return model


class _ModelPrices:
    """One model's prices, at one host."""

    def __init__(self, call: ModelCall, price_list: PriceList, overrides: ModelOverrides) -> None:
        # What a model costs elsewhere says nothing about a local server.
        self._name = None if call.api == "llama.cpp" else call.model
        route = f"{call.host} {call.api}"
        self._provider = next((provider for word, provider in _PROVIDERS.items() if word in route), None)
        self._price_list = price_list
        self._overrides: dict[str, Tiers] = {
            name: [(0, price)] for name in Rates.__struct_fields__ if (price := getattr(overrides, name)) is not None
        }
        self._by_period: dict[int, _RatesBySize] = {}
        listing = self._listing(period=0)
        self._timed = listing.timed
        self.window = overrides.window or listing.window

    def rates_at(self, moment: float | None) -> _RatesBySize:
        """A call without a time is priced as of now."""
        period = int((moment or time.time()) // PERIOD) if self._timed else 0
        by_size = self._by_period.get(period)
        if by_size is None:
            by_size = self._by_period[period] = _rates_by_size(self._listing(period).prices | self._overrides)
        return by_size

    def _listing(self, period: int) -> Listing:
        if not self._name:
            return UNLISTED
        return self._price_list.listing(self._name, self._provider, period)


def _rates_by_size(prices: Mapping[str, Tiers]) -> _RatesBySize:
    if "input" not in prices:
        return []
    starts = {start for tiers in prices.values() for start, _ in tiers}
    return [(start, _rates_above(start, prices)) for start in sorted(starts, reverse=True)]


def _rates_above(size: int, prices: Mapping[str, Tiers]) -> Rates:
    found = {name: _price_above(size, tiers) / _MILLION for name, tiers in prices.items()}
    plain = found["input"]
    write = found.get("cache_write", plain)
    return Rates(
        input=plain,
        output=found.get("output", 0.0),
        cache_read=found.get("cache_read", plain),
        cache_write=write,
        cache_write_long=found.get("cache_write_long", write * _LONG_WRITE_FACTOR),
    )


def _price_above(size: int, tiers: Tiers) -> float:
    return next(price for start, price in reversed(tiers) if start <= size)
