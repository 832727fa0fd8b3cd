from tests.assembly.offers import Offers, losses, make_block, names


def test_each_token_that_is_lost_is_reported_once():
    offers = Offers("history-first")
    offers.add("said", size=100)
    assert losses(offers.fit(70)) == [("said", 30, "truncated")]
    assert losses(offers.fit(70)) == []
    assert losses(offers.fit(50)) == [("said", 20, "truncated")]
    assert losses(offers.fit(60)) == []
    assert losses(offers.fit(0)) == [("said", 60, "dropped")]
    assert losses(offers.fit(0)) == []
    assert losses(offers.fit(10)) == []
    assert losses(offers.fit(0)) == [("said", 10, "dropped")]


def test_an_eviction_names_the_block_that_was_held_and_the_task_as_its_lane():
    offers = Offers("drop-head")
    said = offers.add("said")
    asked = offers.add("asked")
    offers.intake.regroup(asked, "task")
    offers.fit(100)
    held = said.block
    offers.intake.resize(said, make_block("said"), 99)
    first, second = offers.fit(0).evicted
    assert (first.block, first.lane, first.tokens, first.declared) == (held, "history", 10, True)
    assert second.lane == "task"


def test_blocks_are_listed_by_order_and_equal_orders_by_arrival():
    offers = Offers()
    offers.add("last", order=3)
    first = offers.add("first", order=1)
    second = offers.add("second", order=1)
    assert offers.held(100) == ["first", "second", "last"]
    offers.intake.withdraw(second)
    assert offers.held(100) == ["first", "last"]
    assert offers.engine.position_after(first) == 1


def test_one_block_can_be_offered_twice():
    offers = Offers()
    block = make_block("twice")
    offers.engine.offer(block, 10, 1)
    offers.add("between", order=2)
    later = offers.engine.offer(block, 10, 3)
    offers.fit(100)
    offers.intake.withdraw(later)
    assert names(offers.fit(100)) == ["twice", "between"]


def test_refusals_of_one_order_are_listed_as_offered():
    offers = Offers(drop=("b", "a"))
    offers.add("b", order=1)
    offers.add("a", order=1)
    assert offers.order_of_leaving() == ["b", "a"]
