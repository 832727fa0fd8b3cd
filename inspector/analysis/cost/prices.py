"""Prices and window sizes, with the user's overrides. A rate that is not listed stays unknown."""

from __future__ import annotations

import time
from collections.abc import Mapping

from msgspec import Struct

from inspector.analysis.cost.bill import NOTHING, Bill, Parts, added_up
from inspector.analysis.cost.price_list import PERIOD, Listing, PriceList, Terms, Tiers
from inspector.analysis.cost.regions import regional_factor
from inspector.analysis.cost.routes import Route
from inspector.config import Config, ModelOverrides
from inspector.model.calls import ModelCall, Usage
from inspector.model.turns import Turn

# Claude's writes are these multiples of its input price, wherever it is sold. Some sellers' listings lack them.
_CLAUDE_WRITE_FACTOR = 1.25
_CLAUDE_LONG_WRITE_FACTOR = 2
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

    def parts(self, *, prompt: int, read: int = 0, write: int = 0, long_write: int = 0, output: int = 0) -> Parts:
        """`read` and `write` are parts of `prompt`, and `long_write` is a part of `write`."""
        return Parts(
            read=read * self.cache_read,
            write=(write - long_write) * self.cache_write + long_write * self.cache_write_long,
            input=max(prompt - read - write, 0) * self.input,
            output=output * self.output,
        )

    def cost(self, *, prompt: int, read: int = 0, write: int = 0, long_write: int = 0, output: int = 0) -> float:
        return self.parts(prompt=prompt, read=read, write=write, long_write=long_write, output=output).total


_RatesBySize = list[tuple[int, Rates]]
"""Each with the prompt size above which it applies, largest first. Empty if the price is unknown."""


class Prices:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._price_list = PriceList()
        self._tariffs: dict[tuple[str | None, ...], Tariff] = {}

    def rates(self, call: ModelCall, prompt: int) -> Rates | None:
        """For a prompt of this many tokens, at the time of the call and on its terms."""
        return self.tariff(call).rates(call.time, prompt)

    def tariff(self, call: ModelCall) -> Tariff:
        """A simulated turn is sold as the recorded one was."""
        recorded = call.recorded if isinstance(call, Turn) else call
        return self._tariff(call, call.model, recorded.usage or _as_requested(call))

    def steps(self, call: ModelCall, usage: Usage) -> list[tuple[Usage, Tariff]]:
        """Each paid part of a call. An advisor, or a model that declined, has a tariff of its own."""
        if not usage.billed:
            return [(usage, self._tariff(call, call.model, usage))]
        return [(step, self._step_tariff(call, usage, step)) for step in usage.billed]

    def bill(self, call: ModelCall, usage: Usage) -> Bill | None:
        """At the listed rates, whatever the provider says that it charged."""
        priced = []
        for step, tariff in self.steps(call, usage):
            rates = tariff.rates(call.time, step.input)
            if rates is None:
                return None
            parts = rates.parts(
                prompt=step.input,
                read=step.cache_read or 0,
                write=step.cache_write or 0,
                long_write=step.long_write,
                output=step.output or 0,
            )
            priced.append(parts)
        own = priced.pop(_own_step(usage))
        return Bill(
            own=own,
            read_tokens=usage.cache_read or 0,
            write_tokens=usage.cache_write or 0,
            other_calls=added_up(priced) if priced else NOTHING,
        )

    def save(self) -> None:
        """Keep what was looked up for the next run."""
        self._price_list.save()

    def _step_tariff(self, call: ModelCall, whole: Usage, step: Usage) -> Tariff:
        if step.model is None or step.model == (whole.model or call.model):
            return self._tariff(call, call.model, whole)
        return self._tariff(call, step.model, step)

    def _tariff(self, call: ModelCall, asked: str | None, sold: Usage) -> Tariff:
        key = asked, sold.model, call.host, call.api, call.upstream, sold.speed, sold.tier, sold.region
        tariff = self._tariffs.get(key)
        if tariff is None:
            route = Route(
                asked=(asked or "").lower(),
                answered=(sold.model or "").lower(),
                host=(call.host or "").lower(),
                api=call.api or "",
                upstream=(call.upstream or "").lower(),
            )
            overrides = self._config.for_model(asked)
            if sold.model and overrides == ModelOverrides():
                overrides = self._config.for_model(sold.model)
            tariff = self._tariffs[key] = Tariff(route, sold, self._price_list, overrides)
        return tariff


def _own_step(usage: Usage) -> int:
    """Which of the paid steps had the turn's window as its prompt. Where none had, the last stands for it."""
    for place in reversed(range(len(usage.billed))):
        if usage.billed[place].input == usage.input:
            return place
    return -1


def _as_requested(call: ModelCall) -> Usage:
    """With no response to say how a call was served, the request's wishes stand."""
    return Usage(input=0, speed=call.settings.get("speed"), tier=call.settings.get("service_tier"))


class Tariff:
    """One model's prices, from one seller and on one set of terms."""

    def __init__(self, route: Route, sold: Usage, price_list: PriceList, overrides: ModelOverrides) -> None:
        self.route = route
        self.is_local = route.is_local
        self.terms = _terms(sold)
        factor = regional_factor(route, sold.region)
        self.lacks_regional_premium = factor is None
        self._factor = factor or 1.0
        self._price_list = price_list
        self._question = next((each for each in route.questions() if price_list.listing(each, 0)), None)
        self._overrides: dict[str, Tiers] = {
            name: [(0, price)] for name in Rates.__struct_fields__ if (price := getattr(overrides, name)) is not None
        }
        self._by_period: dict[int, _RatesBySize] = {}
        listing = self._listing(period=0)
        self._timed = listing.timed
        self.window = overrides.window or listing.window
        self.is_window_configured = overrides.window is not None

    @property
    def is_listed(self) -> bool:
        """Whether the seller lists the model, on whatever terms."""
        return self._question is not None

    def rates(self, moment: float | None, prompt: int) -> Rates | None:
        """A call without a time is priced as of now."""
        period = int((moment or time.time()) // PERIOD) if self._timed else 0
        by_size = self._by_period.get(period)
        if by_size is None:
            by_size = self._by_period[period] = self._rates_by_size(period)
        for start, rates in by_size:
            if prompt > start or start == 0:
                return rates
        return None

    def _listing(self, period: int) -> Listing:
        if self._question is None:
            return Listing()
        return self._price_list.listing(self._question, period, self.terms) or Listing()

    def _rates_by_size(self, period: int) -> _RatesBySize:
        listed = self._listing(period).prices
        if "claude" in self.route.model and "input" in listed:
            listed = _claude_writes(listed["input"]) | listed
        prices = {name: _times(tiers, self._factor) for name, tiers in listed.items()} | self._overrides
        if "input" not in prices:
            return []
        starts = {start for tiers in prices.values() for start, _ in tiers}
        return [(start, _rates_above(start, prices)) for start in sorted(starts, reverse=True)]


def _terms(sold: Usage) -> Terms:
    terms = []
    if sold.speed:
        terms.append(("speed", sold.speed))
    if sold.tier:
        terms.append(("processing" if sold.tier == "batch" else "service_tier", sold.tier))
    return tuple(terms)


def _claude_writes(plain: Tiers) -> dict[str, Tiers]:
    return {
        "cache_write": _times(plain, _CLAUDE_WRITE_FACTOR),
        "cache_write_long": _times(plain, _CLAUDE_LONG_WRITE_FACTOR),
    }


def _times(tiers: Tiers, factor: float) -> Tiers:
    return [(start, price * factor) for start, price in tiers]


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
