from hypothesis import given
from hypothesis import strategies as st

from inspector.probe import searches


def counted(test):
    calls = []
    return calls, lambda given: calls.append(given) or test(given)


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(0, 39))
def test_any_answers_give_a_true_edge_within_the_stated_calls(answers, hint):
    calls, is_right = counted(answers.__getitem__)
    place = searches.first_wrong(len(answers), is_right, likely_right=hint % len(answers))
    assert len(calls) <= searches.most_tests_for_first_wrong(len(answers))
    assert (place is None) == answers[-1]
    if place:
        assert answers[place - 1 : place + 1] == [True, False]


@given(st.integers(1, 200), st.lists(st.sets(st.integers(0, 199), min_size=1, max_size=3), min_size=1, max_size=4))
def test_without_the_culprits_the_test_fails_within_the_stated_calls(count, sources):
    sources = [{place % count for place in source} for source in sources]
    calls, passes = counted(lambda places: any(source <= set(places) for source in sources))
    found = searches.culprits(count, passes)
    assert len(calls) + 2 <= searches.most_tests_for_culprits(count)
    named = {place for group in found.groups for place in group}
    assert named <= set().union(*sources)
    assert not found.is_complete or not passes(set(range(count)) - named)


def test_one_culprit_among_a_thousand_takes_fourteen_tests():
    calls, passes = counted(lambda places: 617 in places)
    assert searches.culprits(1000, passes) == ([[617]], True)
    assert len(calls) + 2 == searches.tests_for_one_culprit(1000) == 14


def test_a_block_that_only_helps_in_a_small_window_is_not_blamed():
    def passes(places):
        return 9 in places and (0 in places or len(places) > 5)

    assert searches.culprits(16, passes) == ([[9]], True)
