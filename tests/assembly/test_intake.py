from tests.assembly.offers import Offers, losses, names


def test_a_tool_is_unused_until_it_is_called():
    offers = Offers()
    early = offers.add("search", "tools", kind="tool", tool="search")
    idle = offers.add("idle", "tools", kind="tool", tool="idle")
    assert early.group == "unused_tools"
    offers.add_call("a", tool="search")
    late = offers.add("search again", "tools", kind="tool", tool="search")
    assert (early.group, idle.group, late.group) == ("tools", "unused_tools", "tools")


def test_in_the_first_batch_output_is_old_once_another_call_follows():
    offers = Offers()
    _, earlier = offers.add_pair("a")
    _, latest = offers.add_pair("b")
    assert (earlier.group, latest.group) == ("old_tool_output", "tool_output")


def test_after_that_output_is_fresh_until_the_next_turn():
    offers = Offers("history-first")
    offers.fit(0)
    offers.add_pair("a")
    offers.add_pair("b")
    assert offers.fit(0).needed == 40
    offers.intake.next_turn()
    assert offers.held(0) == []


def test_each_message_of_the_first_batch_counts_as_a_turn():
    offers = Offers()
    first = [offers.add("a"), offers.add("thought", "scratchpad"), offers.add("b")]
    offers.fit(100)
    offers.intake.next_turn()
    later = [offers.add("c"), offers.add("d")]
    assert [candidate.arrived for candidate in first + later] == [1, 1, 2, 3, 3]


def test_a_call_id_that_is_used_again_makes_a_pair_of_its_own():
    offers = Offers()
    offers.add_call("a", size=1)
    offers.add_pair("a")
    offers.add_pair("a")
    assert offers.fit(41).sizes == [1, 10, 10, 10, 10]
    assert losses(offers.fit(40)) == [("call a", 1, "dropped")]
    assert losses(offers.fit(39)) == [("call a", 10, "dropped"), ("result a", 10, "dropped")]


def test_a_new_version_of_a_result_is_paired_with_the_call():
    offers = Offers()
    _, result = offers.add_pair("a")
    offers.fit(100)
    offers.intake.withdraw(result)
    fitted = offers.fit(100)
    assert (names(fitted), fitted.evicted) == (["call a"], [])
    offers.add_result("a", size=50)
    assert offers.held(59) == []


def test_a_result_is_not_paired_with_a_withdrawn_call():
    offers = Offers("clear-tool-results")
    call = offers.add_call("a")
    offers.fit(0)
    offers.intake.withdraw(call)
    offers.add_result("a")
    assert offers.held(100) == ["result a"]


def test_what_is_withdrawn_stays_out_whatever_happens_to_it():
    offers = Offers()
    seen = offers.add("seen", "tool_output")
    offers.fit(100)
    offers.intake.withdraw(seen)
    offers.intake.withdraw(offers.add("never fitted"))
    offers.intake.next_turn()
    fitted = offers.fit(100)
    assert (names(fitted), fitted.evicted) == ([], [])


def test_a_pair_is_ranked_once():
    offers = Offers()
    pair = offers.add_pair("a")
    assert list(offers.intake.take_changed()) == [pair]
    assert list(offers.intake.take_changed()) == []


def test_another_copy_of_a_text_has_only_itself_and_the_kept_one_ranked_again():
    offers = Offers(dedupe=True)
    kept, *_ = [offers.add(f"copy {n}", text="same") for n in range(5)]
    offers.fit(100)
    another = offers.add("another", text="same")
    assert list(offers.intake.take_changed()) == [(kept,), (another,)]
