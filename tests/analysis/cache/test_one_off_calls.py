import pytest

from tests.analysis.cache.calls import Analysed, said, system
from tests.analysis.cache.logs import TOOLS
from tests.traces import (
    MARK,
    RULES,
    causes,
    chat,
    claude,
    finding,
    load,
    text,
)


def test_one_off_calls_that_should_share_their_opening():
    records = [claude(chat(1, topic), f"It is 09:0{n}.\n{RULES}") for n, topic in enumerate("abcd")]
    assert causes(records) == [None, *["volatile-text"] * 3]
    assert finding(load(records), "volatile-text").fixes == ("move-volatile",)


def test_shuffled_tools_across_one_off_calls():
    assert causes([claude(chat(1, topic), tools=TOOLS[::step]) for topic, step in (("a", 1), ("b", -1))]) == [
        None,
        "tool-order",
    ]


@pytest.mark.parametrize(
    ("mark", "cause"), [(None, "no-breakpoint"), (MARK, "breakpoint-misplaced")], ids=["none", "only on the question"]
)
def test_one_off_calls_that_never_mark_their_opening(mark, cause):
    assert causes([claude(chat(1, topic), [text(RULES)], mark=mark) for topic in "ab"]) == [None, cause]


def two_first_calls(calls):
    for minute, thread in enumerate("ab"):
        calls.turn([system(f"It is 09:0{minute}."), said(thread)], [1, 2], thread=thread)


@pytest.mark.parametrize("thread", "ab")
def test_blame_is_withdrawn_when_either_thread_goes_on_and_an_earlier_result_keeps_it(thread):
    calls = Analysed()
    two_first_calls(calls)
    early, _ = calls.conclude()
    calls.turn([system(f"It is 09:0{'ab'.index(thread)}."), said(thread), said("More.")], [1, 3], thread=thread)
    late, _ = calls.conclude()
    assert (early.verdicts[1].cause, early.verdicts[1].lost) == ("volatile-text", 2000)
    assert (late.verdicts[1].cause, late.verdicts[1].lost, late.verdicts[1].lost_usd) == (None, 0, 0)
    assert late.findings == ()


def test_a_thread_that_began_with_a_failed_call_and_went_on_is_no_one_off_call():
    calls = Analysed()
    opening = [system("It is 09:01."), said("b")]
    calls.turn(opening, [1, 2], thread="b", failed=True)
    two_first_calls(calls)
    calls.turn([*opening, said("More.")], [1, 3], thread="b")
    assert calls.conclude()[0].findings == ()
