import pytest
from msgspec.structs import replace

from inspector.analysis.cost.prices import Prices
from inspector.analysis.cost.turn_costs import miss_cost, total, turn_cost
from inspector.config import Config
from inspector.model.calls import CacheBreakpoint, Usage
from tests.analysis.cache.calls import Calls, overriding, prompt, reported, said

# Whole dollars for a token keep the sums below readable.
PLAIN, OUTPUT, READ, WRITE, LONG = 10, 50, 1, 12, 20


@pytest.fixture
def prices():
    dollars = {"input": PLAIN, "output": OUTPUT, "cache_read": READ, "cache_write": WRITE, "cache_write_long": LONG}
    return Prices(overriding(**{name: price * 1e6 for name, price in dollars.items()}))


def second_turn(marks, **fields):
    """2,300 tokens, of which the first 2,100 are predicted to be read."""
    calls = Calls(rebuilt=marks is None)
    calls.send(prompt(1), marks and [2])
    turn = calls.turn(prompt(3), marks, **fields)
    return turn, calls.replay(turn)


def test_without_usage_the_prediction_is_what_was_paid(prices):
    cost = turn_cost(*second_turn([3], reply=[said("Yes.", 7)]), prices)
    assert cost.paid == cost.predicted == 2100 * READ + 100 * WRITE + 100 * PLAIN + 7 * OUTPUT


def test_usage_gives_what_was_paid_and_only_the_output_of_the_prediction(prices):
    turn, prediction = second_turn([4], usage=reported(0, 2300, output=2), reply=[said("Yes.", 7)])
    cost = turn_cost(turn, prediction, prices)
    assert (cost.paid, cost.usage) == (2300 * WRITE + 2 * OUTPUT, turn.usage)
    assert cost.predicted == 2100 * READ + 200 * WRITE + 2 * OUTPUT
    simulated = replace(turn, origin=turn, usage=None)
    assert turn_cost(simulated, prediction, prices).paid == cost.predicted


@pytest.mark.parametrize(
    ("marks", "fields", "rate"),
    [
        ([4], {}, WRITE),
        ([4], {"ttl": 3600}, LONG),
        (None, {}, WRITE),
        (None, {"usage": reported(0, 2300)}, WRITE),
        (None, {"usage": reported(0, 2300, long_write=2300)}, LONG),
    ],
)
def test_a_one_hour_write_is_known_from_the_breakpoint_or_else_from_usage(prices, marks, fields, rate):
    turn, prediction = second_turn(marks, **fields)
    assert turn_cost(turn, prediction, prices).predicted == 2100 * READ + 200 * rate
    assert miss_cost(turn, prediction, 150, prices) == 150 * (rate - READ)


def test_a_what_if_can_ask_for_short_writes_where_long_ones_were_bought(prices):
    turn, prediction = second_turn(None, usage=reported(0, 2300, long_write=2300))
    simulated = replace(turn, origin=turn, usage=None, settings={"ttl": "5m"})
    assert turn_cost(simulated, prediction, prices).paid == 2100 * READ + 200 * WRITE


def test_lost_tokens_that_were_not_written_again_cost_the_plain_price(prices):
    assert miss_cost(*second_turn([4]), 500, prices) == 200 * WRITE + 300 * PLAIN - 500 * READ
    assert miss_cost(*second_turn([4], usage=reported(0, 0)), 500, prices) == 500 * (PLAIN - READ)


def test_a_failed_call_is_free_unless_it_reported_usage(prices):
    refused = turn_cost(*second_turn([4], failed=True), prices)
    cut_off = turn_cost(*second_turn([4], failed=True, usage=reported(0, 2300)), prices)
    assert (refused.paid, refused.predicted, cut_off.paid) == (0, 0, 2300 * WRITE)


@pytest.mark.parametrize(("splits_writes", "rate"), [(False, LONG), (True, WRITE)])
def test_breakpoints_give_the_lifetime_of_a_write_only_where_usage_does_not(prices, splits_writes, rate):
    usage = Usage(input=2300, cache_read=0, cache_write=2300, splits_writes=splits_writes)
    turn, prediction = second_turn([4], ttl=3600)
    turn = replace(turn, usage=usage)
    assert turn_cost(turn, prediction, prices).paid == 2300 * rate
    assert miss_cost(turn, prediction, 150, prices) == 150 * (rate - READ)


def test_with_two_lifetimes_the_long_write_runs_from_the_read_to_its_breakpoint(prices):
    turn, prediction = second_turn([4], usage=reported(2000, 300))
    turn = replace(turn, breakpoints=[CacheBreakpoint(2, 3600), CacheBreakpoint(4)])
    assert turn_cost(turn, prediction, prices).paid == 2000 * READ + 100 * LONG + 200 * WRITE


def test_an_unknown_model_has_no_cost():
    prices = Prices(Config())
    turn, prediction = second_turn([4], model="house-model")
    cost = turn_cost(turn, prediction, prices)
    assert (cost.paid, cost.predicted, miss_cost(turn, prediction, 1, prices)) == (None, None, None)


@pytest.mark.parametrize(("amounts", "expected"), [([1.0, 2.0], 3.0), ([0.0], 0.0), ([1.0, None], None), ([], None)])
def test_a_total_is_unknown_if_any_part_is(amounts, expected):
    assert total(amounts) == expected
