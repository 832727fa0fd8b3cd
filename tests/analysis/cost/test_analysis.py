import pytest

from inspector.analysis.cost import analysis
from inspector.analysis.gain import PredictedRun
from tests.analysis.cache.calls import Analysed, prompt, reported, said

DOLLAR_A_TOKEN = {"input": 1e6, "output": 1e6, "cache_read": 0, "cache_write": 1e6}


@pytest.fixture
def calls():
    return Analysed(overrides=DOLLAR_A_TOKEN)


def test_totals_are_of_the_turns_in_scope_and_leave_failed_calls_out(calls):
    calls.turn(prompt(1), [1, 2], usage=reported(0, 2100))
    side = calls.turn(prompt(1, "other"), [1, 2], thread="side", usage=reported(0, 2100))
    calls.turn(prompt(2), [1, 3], failed=True)
    _, whole = calls.conclude()
    assert (whole.paid, whole.predicted) == (4200, PredictedRun(read=2000, prompt=4200, cost=2200))
    _, part = calls.conclude(side.thread)
    assert (part.paid, part.predicted) == (2100, PredictedRun(read=2000, prompt=2100, cost=100))
    assert part.costs == whole.costs


def test_a_reply_that_was_still_arriving_is_priced_again_and_the_old_result_stays(calls):
    first = calls.turn(prompt(1), [2], usage=reported(0, 2100, output=5))
    calls.turn(prompt(1, "other"), [2], thread="side")
    _, early = calls.conclude()
    calls.builder.complete_reply(first, [said("The whole reply.")], 80)
    calls.turn(prompt(2), [3])
    _, late = calls.conclude()
    assert (early.costs[0].paid, early.costs[0].usage.output) == (2105, 5)
    assert (late.costs[0].paid, late.costs[0].usage.output) == (2180, 80)


def test_concluding_again_prices_only_what_may_have_changed(calls, monkeypatch):
    for count in range(1, 11):
        calls.turn(prompt(count), [count + 1])
    calls.conclude()
    priced = []
    turn_cost = analysis.turn_cost

    def spy(turn, *rest):
        priced.append(turn.number)
        return turn_cost(turn, *rest)

    monkeypatch.setattr(analysis, "turn_cost", spy)
    calls.turn(prompt(11), [12])
    calls.conclude()
    assert priced == [10, 11]
