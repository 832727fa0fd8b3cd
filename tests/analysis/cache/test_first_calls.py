import pytest

from tests.analysis.cache.calls import Analysed, reported, said, system
from tests.analysis.cache.logs import TOOLS
from tests.traces import (
    MARK,
    RULES,
    causes,
    chat,
    claude,
    finding,
    gpt,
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


def keyed(*keys):
    return [gpt(chat(1, f"topic {n}"), 3400, 0, at=n, prompt_cache_key=key) for n, key in enumerate(keys)]


def test_a_new_cache_key_for_each_call():
    found = finding(load(keyed(*"abcd")), "setting-changed")
    assert (len(found.turns), found.severity) == (3, "error")
    assert "one prompt_cache_key" in found.fix


def test_a_key_for_each_tenant_or_conversation_is_no_fault():
    assert "setting-changed" not in causes(keyed(*"abcabc"))
    talks = [gpt(chat(n, topic), prompt_cache_key=topic) for n in (1, 2) for topic in "abc"]
    assert set(causes(talks)) == {None}


def fan_out(starts, marks=(1,), **fields):
    calls = Analysed()
    for n, start in enumerate(starts):
        calls.turn([system(), said(f"Row {n}.")], marks, thread=str(n), at=start, latency=2, **fields)
    return calls


def causes_in(calls):
    return [verdict.cause for verdict in calls.conclude()[0].verdicts]


def test_parallel_first_calls_each_write_the_cache_even_if_they_go_on():
    calls = fan_out([0, 0.1, 0.2, 5])
    calls.turn([system(), said("Row 1."), said("More.")], [1, 3], thread="1", at=9)
    assert causes_in(calls)[:4] == [None, "cold-fan-out", "cold-fan-out", None]


def test_a_fan_out_is_not_blamed_where_waiting_would_not_help():
    assert causes_in(fan_out([0, 0.1], marks=())) == [None, "no-breakpoint"]
    assert causes_in(fan_out([0, 0.1], usage=reported(2000, 0))) == [None, None]


def test_identical_parallel_calls_are_a_fan_out_only_if_usage_shows_it():
    def second_cause(**fields):
        calls = Analysed()
        for thread in "ab":
            calls.turn([system(), said("Row.")], [1], thread=thread, at=0, latency=2, **fields)
        return causes_in(calls)[1]

    assert (second_cause(), second_cause(usage=reported(0, 2000))) == (None, "cold-fan-out")


def test_one_off_calls_that_should_hit_and_never_do_are_an_error():
    (found,) = fan_out([0, 10, 20, 30], usage=reported(0, 2000)).conclude()[0].findings
    assert (found.code, found.severity, len(found.turns)) == ("unexplained", "error", 3)


@pytest.mark.parametrize(
    "opening",
    [
        lambda name: f"You are helping {name}.\n{RULES}",
        lambda name: f"Account {len(name)}a7f3.\n{RULES}",
        lambda name: f"You are helping {name}.\n{RULES}\nSay goodbye to {name}.",
        lambda name: [text(f"You are helping {name}."), text(RULES, **MARK)],
    ],
    ids=["a name", "an id", "at both ends", "a block of its own"],
)
def test_a_line_for_each_user_ahead_of_shared_text_costs_every_new_thread(opening):
    names = ("Jo", "Kim", "Lena")
    records = [claude(chat(n, name), opening(name)) for n in (1, 2) for name in names]
    assert causes(records) == [None, "per-thread-text", "per-thread-text", None, None, None]
    assert load(records).check(stable_prefix=True)


def test_two_openings_may_be_two_agents():
    assert (
        causes([claude(chat(1, role), f"You are the {role}.\n{RULES}") for role in ("planner", "judge")]) == [None] * 2
    )


def test_a_line_for_each_user_after_the_shared_text_costs_nothing():
    records = [claude(chat(1, name), [text(RULES, **MARK), text(f"You help {name}.")]) for name in ("Jo", "Kim", "Al")]
    assert causes(records) == [None] * 3
