from hypothesis import given
from hypothesis import strategies as st

from inspector.assembly.candidates import Bundle, Candidate
from inspector.assembly.eviction_queue import EvictionQueue
from inspector.model.blocks import Block
from inspector.model.content import Content


class Recording:
    """A receiver that notes what it holds, and how often it is called."""

    def __init__(self):
        self.held = []
        self.calls = 0

    def add(self, bundle):
        self.held.append(bundle)
        self.calls += 1

    def remove(self, bundle):
        self.held.remove(bundle)
        self.calls += 1


class Bench:
    def __init__(self, *bundles):
        self.receiver = Recording()
        self.queue = EvictionQueue(self.receiver)
        for each in bundles:
            self.queue.add(each)

    def fit(self, room, high=None, low=0, spare_from=99):
        """The size of each bundle that is passed on, by its rank."""
        self.queue.take_back_fillers()
        self.queue.settle(room, high=room if high is None else high, low=low, spare_from=spare_from)
        return {each.rank[0]: each.size for each in self.receiver.held}


def bundle(rank, size=10, action="drop"):
    """It arrived in the turn that its rank names."""
    block = Block(content=Content(text="x" * size, key=rank), lane="history")
    candidate = Candidate(block=block, size=size, order=rank, group="history")
    return Bundle(
        candidates=(candidate,), size=size, group="history", rank=(rank, 0, 0, 0), action=action, arrived=rank
    )


def in_bulk(count=5):
    return Bench(*(bundle(rank, action="clear") for rank in range(1, count + 1)))


def test_the_lowest_rank_goes_first_whatever_the_order_of_arrival():
    assert Bench(bundle(2), bundle(1), bundle(3)).fit(29) == {2: 10, 3: 10}


def test_what_fits_exactly_is_not_touched():
    bench = Bench(bundle(1), bundle(2))
    assert bench.fit(20) == {1: 10, 2: 10}
    assert bench.receiver.calls == 2


def test_what_fits_exactly_is_not_discarded():
    assert in_bulk(2).fit(20) == {1: 10, 2: 10}


def test_a_bundle_returns_for_good_once_it_fits_exactly():
    bench = Bench(bundle(1), bundle(2), bundle(3))
    assert bench.fit(10) == {3: 10}
    assert bench.fit(29) == {2: 10, 3: 10}
    assert bench.fit(30) == {1: 10, 2: 10, 3: 10}
    assert bench.queue.passed_tokens == 30


def test_protected_bundles_are_passed_on_even_without_room():
    pinned = bundle(1, 30, action=None)
    bench = Bench(pinned, bundle(2, 5, action=None), bundle(3))
    assert bench.fit(20) == {1: 30, 2: 5}
    assert (bench.queue.offered_tokens, bench.queue.passed_tokens, bench.queue.protected_tokens) == (45, 35, 35)
    bench.queue.remove(pinned)
    assert bench.fit(20) == {2: 5, 3: 10}
    assert (bench.queue.offered_tokens, bench.queue.passed_tokens, bench.queue.protected_tokens) == (15, 15, 5)


def test_a_smaller_bundle_does_not_pass_a_dropped_one():
    assert Bench(bundle(1, 2), bundle(2, 50), bundle(3)).fit(20) == {3: 10}


def test_smaller_bundles_fill_the_room_that_a_skipped_one_left_to_the_last_token():
    sizes = {1: 0, 2: 1, 3: 7, 4: 4, 5: 5, 6: 50, 7: 10}
    bench = Bench(*(bundle(rank, size, "skip") for rank, size in sizes.items()))
    assert bench.fit(20) == {7: 10, 5: 5, 4: 4, 2: 1}
    assert bench.fit(10) == {7: 10}


def test_a_cut_copy_fills_the_room_for_one_fit():
    bench = Bench(bundle(1, 2, "truncate"), bundle(2, 50, "truncate"), bundle(3))
    assert bench.fit(25) == {2: 15, 3: 10}
    assert bench.fit(11) == {2: 1, 3: 10}
    assert bench.fit(10) == {3: 10}
    assert bench.fit(62) == {1: 2, 2: 50, 3: 10}


def test_a_bulk_action_starts_above_the_high_mark_and_stops_at_the_low_one():
    assert set(in_bulk().fit(100, high=50, low=20)) == {1, 2, 3, 4, 5}
    assert set(in_bulk().fit(100, high=49, low=20)) == {4, 5}
    assert set(in_bulk().fit(100, high=49, low=19)) == {5}


def test_a_bulk_action_spares_recent_bundles_while_the_rest_fits():
    assert set(in_bulk().fit(45, spare_from=3)) == {3, 4, 5}
    assert set(in_bulk().fit(25, spare_from=3)) == {4, 5}


def test_a_bulk_action_stops_at_a_bundle_that_has_none():
    bench = Bench(bundle(1, action="compact"), bundle(2), bundle(3, action="compact"))
    assert set(bench.fit(25)) == {2, 3}


def test_what_was_discarded_never_returns_and_can_still_be_removed():
    cleared = bundle(1, action="clear")
    bench = Bench(cleared, bundle(2))
    bench.fit(10)
    bench.queue.remove(cleared)
    assert bench.fit(100) == {2: 10}
    assert bench.queue.offered_tokens == 10


def test_a_turn_touches_only_what_crosses_the_boundary():
    bench = Bench(*(bundle(rank) for rank in range(1000)))
    bench.fit(5000)
    bench.receiver.calls = 0
    bench.queue.add(bundle(1000))
    assert set(bench.fit(5000)) == set(range(501, 1001))
    assert bench.receiver.calls == 2


def test_a_bundle_that_ranks_below_the_boundary_is_never_passed_on():
    bench = Bench(bundle(2), bundle(3), bundle(4))
    bench.fit(10)
    bench.receiver.calls = 0
    bench.queue.add(bundle(1))
    assert bench.fit(10) == {4: 10}
    assert bench.receiver.calls == 0


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 20), st.integers(0, 80)), max_size=30))
def test_after_any_changes_it_passes_the_best_bundles_that_fit(steps):
    bench = Bench()
    offered = {}
    for rank, size, room in steps:
        if rank in offered:
            bench.queue.remove(offered.pop(rank))
        else:
            offered[rank] = bundle(rank, size)
            bench.queue.add(offered[rank])
        expected = {each: offered[each].size for each in offered}
        while sum(expected.values()) > room:
            del expected[min(expected)]
        assert bench.fit(room) == expected
        assert bench.queue.passed_tokens == sum(expected.values())
        assert bench.queue.offered_tokens == sum(each.size for each in offered.values())
