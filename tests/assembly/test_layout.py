from inspector.assembly.kept_blocks import Edits
from tests.assembly.offers import Offers, names


def test_declared_priorities_trade_places_with_stable_blocks_first():
    offers = Offers()
    offers.add("low", size=1, priority=1)
    offers.add("undeclared", size=2)
    offers.add_call("a", size=3, priority=99)
    offers.add("high", size=4, priority=50)
    offers.add("stable", size=5, priority=0, stable=True)
    fitted = offers.fit(100)
    assert names(fitted) == ["stable", "undeclared", "call a", "high", "low"]
    assert (fitted.sizes, fitted.edits) == ([5, 2, 3, 4, 1], None)


def test_folding_puts_the_worst_chunks_in_the_middle():
    offers = Offers(order="fold")
    for score in (1, 2, 3, 4, 5):
        offers.add(str(score), "retrieval", score=score)
    assert offers.held(100) == ["5", "3", "1", "2", "4"]
    offers.add("said")
    offers.add("unscored", "retrieval")
    offers.add("half", "retrieval", score=0.5)
    assert offers.held(100) == ["5", "3", "1", "unscored", "half", "said", "2", "4"]


def test_a_declared_task_goes_last():
    offers = Offers(order="query-last")
    offers.add("task", "task", 30)
    offers.add("said")
    assert offers.held(100) == ["said", "task"]
    assert offers.fit(29).needed == 30


def test_a_priority_of_zero_is_below_any_other():
    offers = Offers()
    offers.add("zero", priority=0)
    offers.add("half", priority=0.5)
    assert offers.held(100) == ["half", "zero"]


def test_a_window_with_no_task_is_still_only_appended_to():
    offers = Offers(order="query-last")
    offers.add("said")
    offers.fit(100)
    assert offers.fit(100).edits == Edits(left=[], arrived=[])


def test_the_order_of_arrival_moves_nothing():
    offers = Offers(order="arrival")
    offers.add("task", "task", priority=1)
    offers.add("chunk", "retrieval", priority=2)
    assert offers.held(100) == ["task", "chunk"]
