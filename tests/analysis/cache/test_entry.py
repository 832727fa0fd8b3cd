import pytest

from tests.analysis.cache.calls import Calls, prompt, said, system


@pytest.mark.parametrize(
    ("ttl", "gap", "read"), [(None, 300, 2100), (None, 301, 0), (3600, 3600, 2100), (3600, 3601, 0)]
)
def test_an_entry_lives_exactly_as_long_as_its_breakpoint_asks(ttl, gap, read):
    calls = Calls()
    assert calls.send(prompt(1), [2], at=0, ttl=ttl).ttl == (ttl or 300)
    assert calls.send(prompt(2), [3], at=gap).read == read


def test_a_hit_refreshes_its_entry():
    """Only the first call marks the system text, so nothing but the hits keeps that entry alive."""
    calls = Calls()
    calls.send([system()], [1], at=0)
    reads = [calls.send([system(), said(f"Question {at}.")], [2], at=at).read for at in (200, 400, 600, 901)]
    assert reads == [2000, 2000, 2000, 0]


def test_a_hit_on_a_common_prefix_refreshes_its_entry():
    calls = Calls("house-model", overrides={"ttl": 300})
    calls.send(prompt(5), at=0)
    calls.send(prompt(1), thread="side", at=200)
    assert calls.send(prompt(6), at=400).read == 2500


def test_a_call_out_of_order_does_not_shorten_a_life():
    calls = Calls()
    calls.send(prompt(1), [2], at=200)
    calls.send(prompt(1), [2], at=100)
    assert calls.send(prompt(1), [2], at=500).read == 2100


def test_writing_again_revives_an_entry_with_the_new_lifetime():
    calls = Calls()
    calls.send(prompt(1), [2], at=0)
    assert calls.send(prompt(1), [2], at=1000, ttl=3600).read == 0
    assert calls.send(prompt(1), [2], at=4600, ttl=3600).read == 2100
    assert calls.send(prompt(1), [2], at=8201).read == 0


@pytest.mark.parametrize(("first", "second"), [(None, 9000), (0, None), (None, None)])
def test_without_both_times_nothing_expires(first, second):
    calls = Calls()
    calls.send(prompt(1), [2], at=first)
    assert calls.send(prompt(1), [2], at=second).read == 2100


def test_an_untimed_entry_starts_to_age_at_its_first_timed_use():
    calls = Calls()
    calls.send(prompt(1), [2])
    calls.send(prompt(1), [2], at=0)
    assert calls.send(prompt(1), [2], at=301).read == 0


@pytest.mark.parametrize(
    ("thread", "latency", "at", "read"),
    [("other", 10, 9, 0), ("other", 10, 10, 2100), ("main", 10, 9, 2100), ("other", None, 0, 2100)],
)
def test_another_thread_must_wait_for_the_call_that_writes(thread, latency, at, read):
    calls = Calls()
    calls.send(prompt(1), [2], at=0, latency=latency)
    assert calls.send(prompt(1), [2], thread=thread, at=at).read == read


@pytest.mark.parametrize(
    ("latency", "at", "read"), [(2, 2, 0), (2, 3, 2100), (None, 1, 2100), (50, 9, 0), (50, 10, 2100)]
)
def test_the_first_writer_to_finish_makes_an_entry_readable(latency, at, read):
    calls = Calls()
    calls.send(prompt(1), [2], at=0, latency=10)
    calls.send(prompt(1), [2], thread="second", at=1, latency=latency)
    assert calls.send(prompt(1), [2], thread="third", at=at).read == read
