"""Prices and window sizes, from genai-prices and the user's config. An unknown model stays unknown."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.config import Config
from inspector.model.trace import Turn, Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_FIELDS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_long": "cache_write_1h_mtok",
}
_PROVIDERS = {"bedrock": "aws", "openrouter": "openrouter", "azure": "azure", "deepseek": "deepseek"}
_LOCAL_SERVERS = ("llama.cpp",)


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


class _Model:
    def __init__(self, info: ModelInfo | None, overrides: dict[str, Any]) -> None:
        self.info = info
        self.overrides = overrides
        self.window: int | None = overrides.get("window") or (info.context_window if info else None)
        self.changes_with_time = info is not None and isinstance(info.prices, list)
        self.tiers: dict[int, list[tuple[int, Rates | None]]] = {}

    def tiers_at(self, half_hour: int) -> list[tuple[int, Rates | None]]:
        """Rates by the prompt size above which they apply, highest first."""
        moment = datetime.fromtimestamp(half_hour * 1800, UTC) if half_hour else datetime.now(UTC)
        listed = vars(self.info.get_prices(moment)) if self.info else {}
        prices = {name: self.overrides.get(name, listed.get(field)) for name, field in _FIELDS.items()}
        starts = {0, *(tier.start for price in prices.values() for tier in getattr(price, "tiers", ()))}
        return [(start, _rates(prices, start)) for start in sorted(starts, reverse=True)]


def _rates(prices: dict[str, Any], start: int) -> Rates | None:
    found: dict[str, float] = {}
    for name, price in prices.items():
        if hasattr(price, "tiers"):
            price = next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base)
        if price is not None:
            found[name] = float(price) / 1e6
    if "input" not in found:
        return None
    plain = found["input"]
    write = found.get("cache_write", plain)
    # genai-prices has no rate for OpenAI's 12-hour writes, which cost twice the 30-minute ones.
    return Rates(
        plain, found.get("output", 0.0), found.get("cache_read", plain), write, found.get("cache_write_long", write * 2)
    )


def _look_up(model: str, turn: Turn) -> ModelInfo | None:
    from genai_prices import Usage as Priced
    from genai_prices import calc_price

    place = f"{turn.host} {turn.api}"
    providers = [provider for word, provider in _PROVIDERS.items() if word in place]
    bare = model.rpartition("/")[2]
    attempts: list[tuple[str, str | None]] = [(model, provider) for provider in providers]
    attempts += [(model, None), (bare, None), *([(bare, "aws")] if "anthropic." in bare else [])]
    for name, provider in attempts:
        try:
            return calc_price(Priced(), name, provider_id=provider).model
        except LookupError:
            continue
    return None


class Prices:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._models: dict[tuple[str | None, str | None], _Model] = {}

    def _model(self, turn: Turn) -> _Model:
        key = turn.model, turn.host
        if key not in self._models:
            info = _look_up(turn.model, turn) if turn.model and turn.api not in _LOCAL_SERVERS else None
            self._models[key] = _Model(info, self._config.for_model(turn.model))
        return self._models[key]

    def window(self, turn: Turn) -> int | None:
        return self._model(turn).window

    def rates(self, turn: Turn, prompt: int) -> Rates | None:
        model = self._model(turn)
        half_hour = int(turn.time // 1800) if model.changes_with_time and turn.time else 0
        tiers = model.tiers.get(half_hour) or model.tiers.setdefault(half_hour, model.tiers_at(half_hour))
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
