"""Prices and window sizes, with the user's overrides. An unknown model stays unknown."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from inspector.analysis.price_list import PERIOD, PriceList
from inspector.config import Config
from inspector.model.trace import Turn, Usage

_PROVIDERS = {"bedrock": "aws", "openrouter": "openrouter", "azure": "azure", "deepseek": "deepseek"}


class Rates(NamedTuple):
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_long: float

    def cost(self, total: int, read: int, write: int, long_write: int, output: int) -> float:
        return (
            max(total - read - write, 0) * self.input
            + read * self.cache_read
            + (write - long_write) * self.cache_write
            + long_write * self.cache_write_long
            + output * self.output
        )


Tiers = list[tuple[int, Rates | None]]


def _rates(prices: dict[str, Any], size: int) -> Rates | None:
    found = {
        name: next(price for start, price in reversed(tiers) if start <= size) / 1e6 for name, tiers in prices.items()
    }
    if "input" not in found:
        return None
    plain = found["input"]
    write = found.get("cache_write", plain)
    # genai-prices has no rate for OpenAI's 12-hour writes, which cost twice the 30-minute ones.
    return Rates(
        plain, found.get("output", 0.0), found.get("cache_read", plain), write, found.get("cache_write_long", write * 2)
    )


class _Model:
    def __init__(self, turn: Turn, price_list: PriceList, overrides: dict[str, Any]) -> None:
        # What a model costs elsewhere says nothing about a local server.
        self._name = None if turn.api == "llama.cpp" else turn.model
        self._provider = next((name for word, name in _PROVIDERS.items() if word in f"{turn.host} {turn.api}"), None)
        self._price_list = price_list
        self._overrides = {name: [(0, overrides[name])] for name in Rates._fields if name in overrides}
        listed = self._listed(0)
        self.window: int | None = overrides.get("window") or listed.get("window")
        self.timed = bool(listed.get("timed"))
        self.tiers: dict[int, Tiers] = {}

    def _listed(self, period: int) -> dict[str, Any]:
        return (self._price_list.entry(self._name, self._provider, period) if self._name else None) or {}

    def tiers_in(self, period: int) -> Tiers:
        """Rates by the prompt size above which they apply, highest first."""
        prices = self._listed(period).get("prices", {}) | self._overrides
        starts = {0, *(start for tiers in prices.values() for start, _ in tiers)}
        self.tiers[period] = [(start, _rates(prices, start)) for start in sorted(starts, reverse=True)]
        return self.tiers[period]


class Prices:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._models: dict[tuple[str | None, str | None], _Model] = {}
        self.price_list = PriceList()

    def _model(self, turn: Turn) -> _Model:
        key = turn.model, turn.host
        return self._models.get(key) or self._models.setdefault(
            key, _Model(turn, self.price_list, self._config.for_model(turn.model))
        )

    def window(self, turn: Turn) -> int | None:
        return self._model(turn).window

    def rates(self, turn: Turn, prompt: int) -> Rates | None:
        model = self._model(turn)
        period = int((turn.time or time.time()) // PERIOD) if model.timed else 0
        tiers = model.tiers.get(period) or model.tiers_in(period)
        for start, rates in tiers:
            if prompt > start:
                return rates
        return tiers[-1][1]

    def cost(self, turn: Turn, usage: Usage) -> float | None:
        total = 0.0
        for step in usage.billed or (usage,):
            rates = self.rates(turn, step.input)
            if rates is None:
                return None
            total += rates.cost(
                step.input, step.cache_read or 0, step.cache_write or 0, step.long_write, step.output or 0
            )
        return total
