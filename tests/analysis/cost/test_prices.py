"""The listed prices used here are those of past dates, which a new edition of genai-prices does not change."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import astuple

from inspector.analysis.cost.prices import Prices, Rates
from inspector.config import Config
from inspector.model.calls import ModelCall, Usage
from tests.analysis.cache.calls import START, overriding

SONNET = "claude-sonnet-4-5"


def call(model=SONNET, time=START, **fields):
    return ModelCall(model=model, time=time, **fields)


def per_million(of, prompt=1000, **overrides):
    """Input, output, read, write and long write."""
    rates = Prices(overriding(**overrides)).rates(of, prompt)
    return rates and pytest.approx([rate * 1e6 for rate in astuple(rates)])


def test_each_part_of_a_call_has_its_own_rate():
    rates = Rates(input=1, cache_read=10, cache_write=100, cache_write_long=1000, output=10_000)
    assert rates.cost(prompt=10, read=2, write=7, long_write=4, output=5) == 54_321
    assert rates.cost(prompt=3) == 3
    assert rates.cost(prompt=1, read=2) == 20


def test_one_hour_writes_cost_more_than_short_ones():
    prices = Prices(Config())
    short = Usage(input=1000, cache_read=0, cache_write=1000)
    mixed = Usage(input=1000, cache_read=0, cache_write=1000, long_write=400)
    assert prices.bill(call(), short).parts.total == pytest.approx(1000 * 3.75 / 1e6)
    assert prices.bill(call(), mixed).parts.total == pytest.approx((600 * 3.75 + 400 * 6) / 1e6)


def test_reads_and_output_are_priced_and_an_unknown_figure_counts_as_none():
    prices = Prices(Config())
    assert prices.bill(call(), Usage(input=1000, cache_read=900, output=10)).parts.total == pytest.approx(
        (300 + 270 + 150) / 1e6
    )
    assert prices.bill(call(), Usage(input=1000)).parts.total == pytest.approx(3000 / 1e6)


@pytest.mark.parametrize(
    ("prompt", "rates"),
    [(0, [3, 15, 0.3, 3.75, 6]), (200_000, [3, 15, 0.3, 3.75, 6]), (200_001, [6, 22.5, 0.6, 7.5, 12])],
)
def test_a_tier_starts_above_its_size(prompt, rates):
    assert per_million(call(), prompt) == rates


def test_the_servers_own_calls_are_what_is_paid_each_in_its_tier():
    usage = Usage(input=5, billed=(Usage(input=300_000), Usage(input=100_000)))
    assert Prices(Config()).bill(call(), usage).parts.total == pytest.approx(0.3 * 6 + 0.1 * 3)


def test_a_rate_that_is_not_listed_follows_from_the_others():
    assert per_million(call("gpt-4o")) == [2.5, 10, 1.25, 2.5, 5]
    assert per_million(call("house-model"), input=2) == [2, 0, 2, 2, 4]
    assert per_million(call("house-model"), input=2, cache_write=3) == [2, 0, 2, 3, 6]


def test_an_override_replaces_one_rate_in_every_tier():
    assert per_million(call(), input=0, cache_write_long=9) == [0, 15, 0.3, 3.75, 9]
    assert per_million(call(), 300_000, output=1) == [6, 1, 0.6, 7.5, 12]


def test_a_price_is_that_of_the_calls_date_or_else_of_today():
    prices = Prices(Config())
    before_the_cut = datetime(2025, 6, 9, 23, 59, tzinfo=UTC).timestamp()
    times = (before_the_cut, before_the_cut + 60)
    assert [prices.rates(call("o3", time), 1).input * 1e6 for time in times] == pytest.approx([10, 2])
    assert prices.rates(call("o3", None), 1).input < 10 / 1e6


@pytest.mark.parametrize(
    "unknown", [call("house-model"), call(None), call(api="llama.cpp")], ids=["unlisted", "unnamed", "local"]
)
def test_an_unknown_model_has_no_price_and_no_window(unknown):
    prices = Prices(Config())
    assert prices.tariff(call()).window == 200_000
    assert (prices.rates(unknown, 1), prices.bill(unknown, Usage(input=1))) == (None, None)
    assert prices.tariff(unknown).window is None


def test_overrides_without_an_input_price_leave_the_cost_unknown():
    assert per_million(call("house-model"), output=5) is None


def test_the_config_overrides_the_window_of_the_models_that_it_names():
    prices = Prices(Config(models={"claude-*": overriding(window=9000).models["*"]}))
    assert (prices.tariff(call()).window, prices.tariff(call("gpt-4o")).window) == (9000, 128_000)


def test_the_host_chooses_the_provider():
    prices = Prices(Config())
    direct = prices.rates(call("deepseek/deepseek-chat", host="api.deepseek.com"), 1)
    routed = prices.rates(call("deepseek/deepseek-chat", host="openrouter.ai"), 1)
    assert direct.input != routed.input


def test_a_gateways_prefix_is_taken_off_the_name():
    assert per_million(call("team/gateway/gpt-4o")) == [2.5, 10, 1.25, 2.5, 5]
    assert per_million(call("gateway/us.anthropic.claude-sonnet-4-5-20250929-v1:0")) == [3.3, 16.5, 0.33, 4.125, 6.6]


def sold(model, **terms):
    return call(model, usage=Usage(input=1, **terms))


@pytest.mark.parametrize(
    ("of", "plain"),
    [
        (sold("claude-opus-5", speed="fast"), 10),
        (call("claude-opus-5", settings={"speed": "fast"}), 10),
        (call("claude-opus-5", settings={"speed": "fast"}, usage=Usage(input=1)), 5),
        (sold("claude-opus-5", tier="batch"), 2.5),
        (sold("claude-opus-5", speed="fast", region="us"), 11),
        (sold("gpt-5.5", tier="priority"), 12.5),
        (sold("gpt-5.5", tier="flex"), 2.5),
        (call("gpt-5.5", host="eu.api.openai.com"), 5.5),
        (call("gpt-4o", host="eu.api.openai.com"), 2.5),
        (call("claude-sonnet-4-6", host="us-east5-aiplatform.googleapis.com"), 3.3),
        (call("claude-sonnet-4-6", host="aiplatform.googleapis.com"), 3),
    ],
)
def test_speed_tier_and_region_change_the_price(of, plain):
    assert Prices(Config()).rates(of, 1).input * 1e6 == pytest.approx(plain)


@pytest.mark.parametrize("terms", [{"speed": "fast"}, {"tier": "scale"}, {"tier": "batch", "speed": "fast"}])
def test_terms_without_a_rate_are_not_given_the_standard_one_but_can_be_configured(terms):
    assert per_million(sold(SONNET, **terms)) is None
    assert per_million(sold(SONNET, **terms), input=7, output=8) == [7, 8, 7, 7, 14]


def test_claudes_one_hour_write_is_twice_its_input_where_a_seller_lists_none():
    assert per_million(call("anthropic/claude-sonnet-4.6", host="openrouter.ai")) == [3, 15, 0.3, 3.75, 6]


def test_an_override_for_a_deployment_or_for_its_model_applies():
    deployed = call("support-bot", usage=Usage(input=1, model="gpt-4o-2024-08-06"))
    for pattern in ("support-*", "gpt-4o*"):
        prices = Prices(Config(models={pattern: overriding(input=1e6).models["*"]}))
        assert prices.rates(deployed, 1).input == 1
