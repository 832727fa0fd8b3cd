import sys

import pytest

from inspector.assembly.engine import step_of
from inspector.assembly.kept_blocks import Edits
from inspector.assembly.policy import POLICIES, Policy
from inspector.model.blocks import Source, missing_head, missing_history
from tests.assembly.offers import Offers, losses, make_block, names


def test_the_step_of_a_group():
    policy = Policy(
        name="own",
        trade=(("retrieval",), ("history",), ("old_tool_output",)),
        protect=("tools",),
        actions={"history": "truncate", "old_tool_output": "clear"},
    )
    assert step_of(policy, "retrieval") == (0, "drop")
    assert step_of(policy, "history") == (1, "truncate")
    assert step_of(policy, "old_tool_output") == (2, "clear")
    assert step_of(policy, "unused_tools") == (0, None)
    assert step_of(policy, "old_tool_output").place < step_of(policy, "scratchpad").place
    assert step_of(policy, "scratchpad").place < step_of(policy, "memory").place


def test_a_part_of_a_lane_follows_the_lane_unless_it_is_named():
    assert step_of(POLICIES["history-first"], "old_tool_output") == (0, "truncate")
    assert step_of(Policy(name="own", protect=("old_tool_output",)), "old_tool_output").action is None
    assert step_of(Policy(name="own", protect=("old_tool_output",)), "history") == (0, "drop")


def test_with_no_trade_order_the_lowest_priority_goes_first_and_ties_go_by_age():
    offers = Offers()
    offers.add("rules", "system")
    offers.add("memory", "memory")
    offers.add("newer", order=9)
    offers.add("older")
    offers.add("raised", "scratchpad", priority=60)
    offers.add("lowered", "memory", priority=0)
    assert offers.order_of_leaving() == ["lowered", "older", "newer", "raised", "memory"]


def test_a_pair_has_its_results_priority_else_its_calls():
    offers = Offers()
    offers.add_call("a", priority=1)
    offers.add_result("a", priority=99)
    offers.add_call("b", priority=2)
    offers.add_result("b")
    offers.add("between", priority=30)
    assert offers.order_of_leaving() == ["call b", "result b", "between", "call a", "result a"]


def test_a_pair_is_as_old_as_its_call():
    offers = Offers("history-first", protect=())
    offers.add_call("a")
    offers.add("between")
    offers.add_result("a")
    offers.fit(100)
    offers.intake.next_turn()
    assert offers.order_of_leaving() == ["call a", "result a", "between"]


def test_a_call_with_no_result_counts_as_old_tool_output():
    offers = Offers("clear-tool-results")
    offers.add("said")
    offers.add_call("a")
    assert losses(offers.fit(10)) == [("call a", 10, "cleared")]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("retrieval-first", ["negative", "unscored 2", "unscored 1", "low", "top"]),
        ("pack", ["unscored 2", "negative", "top", "unscored 1", "low"]),
        ("drop-head", ["low", "unscored 1", "top", "negative", "unscored 2"]),
    ],
)
def test_the_order_in_which_chunks_go(policy, expected):
    offers = Offers(policy)
    for name, score in {"low": 0.1, "unscored 1": None, "top": 0.9, "negative": -1, "unscored 2": None}.items():
        offers.add(name, "retrieval", score=score)
    assert offers.order_of_leaving() == expected


def test_needed_is_set_only_when_protected_content_is_too_big():
    offers = Offers()
    offers.add("rules", "system", 30)
    offers.add("said")
    assert offers.fit(30).needed is None
    assert offers.fit(29).needed == 30
    assert offers.held(29) == ["rules"]


def test_a_pin_on_either_half_protects_a_pair():
    offers = Offers(pin=("result c",))
    offers.add_call("a", pinned=True)
    offers.add_result("a")
    offers.add_call("b")
    offers.add_result("b", pinned=True)
    offers.add_pair("c")
    offers.add_pair("d")
    assert offers.order_of_leaving() == ["call d", "result d"]


def test_a_name_is_relative_to_the_working_folder():
    offers = Offers(cwd="/repo", pin=("Call Read a.py",))
    offers.add(None, text='{"file_path": "/repo/a.py"}', kind="call", tool="Read")
    assert offers.held(0) == ["call"]


def test_the_naive_policy_respects_no_pin_and_no_pair():
    offers = Offers("drop-head", pin=("rules",))
    offers.add("rules", "system", pinned=True)
    offers.add_pair("a")
    assert offers.held(10) == ["result a"]


@pytest.mark.parametrize("policy", ["priority", "drop-head"])
def test_unrecorded_history_is_cut_and_unrecorded_system_text_is_not(policy):
    engine = Offers(policy).engine
    engine.offer(missing_head("head", "main"), 100, 1)
    engine.offer(missing_history("history", "main"), 100, 2)
    assert engine.fit(130).sizes == [100, 30]
    assert engine.fit(50).needed == 100


def test_unrecorded_history_is_compacted_like_any_other():
    engine = Offers("compact").engine
    engine.offer(missing_history("history", "main"), 100, 1)
    assert losses(engine.fit(80)) == [(None, 100, "compacted")]


def test_what_the_policy_refuses_is_listed_first_with_its_reason_and_only_once():
    offers = Offers(drop=("result a", "rules"), min_score=0.5)
    offers.add("rules", "system")
    offers.add("big", size=100, priority=-5)
    offers.add("at the threshold", "retrieval", score=0.5)
    poor = offers.add("poor", "retrieval", score=0.49)
    offers.add("unscored", "retrieval")
    offers.add_pair("a")
    fitted = offers.fit(50)
    assert names(fitted) == ["rules", "at the threshold", "unscored"]
    assert [(each.block.id, each.how, each.reason, each.for_space) for each in fitted.evicted] == [
        ("poor", "dropped", "score below the threshold", False),
        ("call a", "dropped", "dropped by name", False),
        ("result a", "dropped", "dropped by name", False),
        ("big", "dropped", "over budget", True),
    ]
    offers.intake.regroup(poor, "history")
    assert offers.fit(50).evicted == []


def test_of_equal_texts_the_one_with_a_source_stays_else_the_pinned_else_the_first():
    offers = Offers(dedupe=True)
    offers.add("first", text="Same.")
    offers.add("second", text="Same.")
    offers.add("other")
    assert offers.held(100) == ["first", "other"]
    pinned = offers.add("pinned", text="Same.", pinned=True)
    assert [(each.block.id, each.reason) for each in offers.fit(100).evicted] == [("first", "duplicate")]
    sourced = offers.add("sourced", text="Same.", source=Source(uri="kb/1"))
    assert offers.held(100) == ["other", "pinned", "sourced"]
    offers.intake.withdraw(pinned)
    offers.intake.withdraw(sourced)
    assert offers.held(100) == ["first", "other"]


def test_equal_texts_stay_without_dedupe_and_so_do_results_and_empty_blocks_with_it():
    plain = Offers()
    plain.add("first", text="Same.")
    plain.add("second", text="Same.")
    assert plain.held(100) == ["first", "second"]
    offers = Offers(dedupe=True)
    for name in "ab":
        offers.add_result(name, text="ok")
        offers.add(f"empty {name}", text="")
    assert offers.held(100) == ["result a", "empty a", "result b", "empty b"]


@pytest.mark.parametrize(("cap", "kept"), [(25, 25), (1, 1), (0, 0)])
def test_a_cap_in_tokens_holds_however_much_room_there_is(cap, kept):
    offers = Offers("history-first", caps={"history": cap})
    offers.add("said", size=50)
    assert sum(offers.fit(1000).sizes) == kept


def test_a_cap_as_a_share_holds_only_when_the_window_is_full():
    offers = Offers("pack")
    offers.add("output", "tool_output", 80)
    offers.add("said", size=10)
    assert offers.fit(100).sizes == [80, 10]
    offers.add("more", size=40)
    assert offers.fit(100).sizes == [50, 10, 40]
    offers.add("too much", size=40)
    assert offers.fit(100).sizes == [30, 30, 40]


@pytest.mark.parametrize(
    ("caps", "expected"),
    [({"history": 10}, ["said"]), ({"history": 10, "old_tool_output": 10}, ["call a", "said"])],
)
def test_a_lanes_cap_covers_its_part_unless_that_has_its_own(caps, expected):
    offers = Offers(caps=caps)
    offers.add_call("a")
    offers.add("said")
    assert offers.held(100) == expected


def test_clearing_goes_from_the_high_share_to_the_low_one():
    offers = Offers("clear-tool-results", high=0.8, low=0.4, keep_last=0)
    for name in "abcdefgh":
        offers.add(name, "scratchpad")
    assert offers.fit(100).evicted == []
    offers.add("i", "scratchpad")
    assert offers.held(100) == ["f", "g", "h", "i"]


def test_clearing_spares_the_last_turns():
    offers = Offers("clear-tool-results", low=0.1, keep_last=2)
    for name in "abcde":
        offers.intake.next_turn()
        offers.add(name, "scratchpad")
        fitted = offers.fit(45)
    assert names(fitted) == ["d", "e"]


def test_a_result_follows_its_cleared_call_out():
    offers = Offers("clear-tool-results")
    offers.add_call("a")
    offers.fit(0)
    offers.add_result("a")
    fitted = offers.fit(100)
    assert (names(fitted), losses(fitted)) == ([], [("result a", 10, "cleared")])


def test_a_fit_says_which_positions_left_and_arrived():
    offers = Offers("history-first")
    offers.add("a")
    offers.fit(100)
    offers.add("b")
    assert offers.fit(100).edits == Edits(left=[], arrived=[1])
    assert offers.fit(100).edits == Edits(left=[], arrived=[])
    offers.add("c")
    offers.add("between", order=1.5)
    assert offers.fit(100).edits == Edits(left=[], arrived=[1, 3])
    assert offers.fit(25).edits == Edits(left=[0, 1], arrived=[0])


def test_a_result_that_scores_too_low_stays_out_with_its_call():
    offers = Offers(min_score=0.5)
    offers.add_call("a")
    offers.add_result("a", score=0.1)
    assert offers.held(100) == []


def test_a_result_is_no_duplicate_of_other_blocks_with_its_text():
    offers = Offers(dedupe=True)
    offers.add("first", text="ok")
    offers.add("second", text="ok")
    offers.add_result("a", text="ok")
    assert offers.held(100) == ["first", "result a"]


def test_an_engine_leaves_no_cycle_behind():
    """The collector does not see candidates and bundles, so one among them would never be freed."""
    block = make_block("watched", kind="call", call_id="a")
    references = sys.getrefcount(block)
    offers = Offers("pack")
    offers.engine.offer(block, 10, 0)
    offers.add_result("a")
    offers.fit(15)
    del offers
    assert sys.getrefcount(block) == references


def test_a_resized_block_takes_its_old_place_and_is_no_loss():
    offers = Offers()
    first = offers.add("a", size=50)
    offers.add("b")
    offers.fit(100)
    offers.intake.resize(first, make_block("a"), 20)
    fitted = offers.fit(100)
    assert (names(fitted), fitted.sizes, fitted.evicted) == (["a", "b"], [20, 10], [])


def test_what_the_window_cleared_no_longer_counts_against_a_cap():
    offers = Offers("clear-tool-results", caps={"scratchpad": 25}, keep_last=0)
    offers.add("a", "scratchpad")
    offers.add("b", "scratchpad")
    assert offers.held(5) == []
    offers.add("c", "scratchpad")
    offers.add("d", "scratchpad")
    assert offers.held(100) == ["c", "d"]


def test_blocks_that_tie_in_everything_go_in_the_order_offered():
    offers = Offers()
    for name in "abc":
        offers.add(name, order=1)
    assert offers.held(20) == ["b", "c"]


def test_a_result_is_no_duplicate_of_a_message_with_its_text():
    offers = Offers(dedupe=True)
    offers.add("said", text="ok")
    offers.add_result("a", text="ok")
    assert offers.held(100) == ["said", "result a"]
