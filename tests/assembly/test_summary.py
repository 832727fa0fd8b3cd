from tests.assembly.offers import Offers, losses, names


def conversation(messages, **policy):
    """100 tokens of rules, and 100 for each message."""
    offers = Offers("compact", keep_last=0, **policy)
    offers.add("rules", "system", 100)
    for number in range(messages):
        offers.add(f"said {number}", size=100)
    return offers


def test_no_room_is_set_aside_before_the_first_compaction():
    fitted = conversation(9).fit(1000)
    assert (sum(fitted.sizes), fitted.evicted) == (1000, [])


def test_the_summary_takes_the_place_of_the_oldest_message_and_counts_towards_the_low_mark():
    fitted = conversation(10, summary_tokens=50).fit(1000)
    assert names(fitted) == ["rules", "summary", "said 7", "said 8", "said 9"]
    assert losses(fitted) == [(f"said {number}", 100, "compacted") for number in range(7)]
    summary = fitted.blocks[1]
    assert (fitted.sizes[1], summary.tokens, summary.opaque, summary.lane) == (50, 50, True, "history")
    assert (summary.name, summary.role) == ("Simulated summary", "user")
    assert "No model was called" in summary.text


def test_the_summary_counts_towards_the_high_mark_and_the_room():
    offers = conversation(9, high=0.9, low=0.9, summary_tokens=50)
    assert sum(offers.fit(1000).sizes) == 850
    offers.add("fits", size=50)
    assert offers.fit(1000).evicted == []
    offers.add("tips it", size=1)
    assert losses(offers.fit(1000)) == [("said 2", 100, "compacted")]
    offers.add("chunk", "retrieval", 851)
    assert offers.held(1000) == ["rules", "summary"]


def test_the_summary_stays_the_same_until_the_next_compaction():
    offers = conversation(10)
    first = offers.fit(1000).blocks[1]
    offers.add("short")
    assert offers.fit(1000).blocks[1] is first
    offers.add("long", size=600)
    fitted = offers.fit(1000)
    assert names(fitted) == ["rules", "summary"]
    assert fitted.blocks[1].key != first.key
    assert all(eviction.block.kind != "summary" for eviction in fitted.evicted)


def test_the_summary_gives_way_to_a_small_budget_and_to_protected_content():
    offers = conversation(10)
    assert offers.fit(807).sizes[1] == 100
    assert offers.fit(105).sizes == [100, 5]
    fitted = offers.fit(90)
    assert (fitted.sizes, fitted.evicted) == ([100], [])
    assert offers.fit(8000).sizes == [100, 400]


def test_a_cap_can_call_for_a_summary_in_a_window_that_is_not_full():
    assert conversation(3, caps={"history": 250}).held(8000) == ["rules", "summary", "said 2"]


def test_what_is_dropped_or_cleared_needs_no_summary():
    offers = Offers("compact", actions={"history": "compact", "scratchpad": "clear"})
    offers.add("thought", "scratchpad", 500)
    offers.add("chunk", "retrieval", 500)
    assert offers.held(400) == []


def test_touching_what_was_compacted_earlier_makes_no_new_summary():
    offers = Offers("compact")
    old = offers.add("said", size=900)
    (first,) = offers.fit(800).blocks
    offers.intake.regroup(old, "history")
    assert offers.fit(800).blocks == [first]
