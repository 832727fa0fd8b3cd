from itertools import permutations

import pytest

from tests.ingest.formats.otel.flat import calls, counted, seen, turns
from tests.traces import genai


def with_id(attributes, response_id="r"):
    return attributes | {"gen_ai.response.id": response_id}


def test_two_instrumentations_in_separate_traces_give_the_same_turns_in_any_order():
    records = [
        seen("a", 0, 2, genai("hi"), by="framework"),
        seen("b", 1, 1.9, counted(100, read=0), by="sdk", trace="u"),
        seen("c", 3, 5, genai("hi", "yes", "more", tokens=120), by="framework"),
        seen("d", 3.1, 4.9, counted(120, read=90), by="sdk", trace="v"),
    ]
    for order in permutations(records):
        assert calls(order) == [(["hi"], 100), (["hi", "yes", "more"], 120)]
        assert [turn.usage.cache_read for turn in turns(order)] == [0, 90]


def test_one_response_id_is_one_turn_however_far_apart():
    between = [seen(str(n), n, n + 0.5, counted(n)) for n in range(10, 400)]
    first = seen("a", 0, 1, with_id(counted(100)))
    late = seen("b", 900, 901, with_id(genai("hi", tokens=0)), by="gateway")
    found = calls([first, *between, late])
    assert (len(found), found.count((["hi"], 100))) == (391, 1)


def test_a_server_that_reuses_an_id_loses_no_call():
    records = [seen("a", 0, 1, with_id(genai("hi"))), seen("b", 2, 3, with_id(genai("hi", "yes", "more", tokens=120)))]
    assert len(turns(records)) == 2


def test_one_with_only_the_text_and_one_with_only_the_counts():
    said = seen("a", 0, 2, genai("hi", tokens=0), by="framework")
    assert calls([said, seen("b", 0.1, 1.9, counted(70))]) == [(["hi"], 70)]
    assert len(turns([said, seen("b", 0.1, 0.2, counted(70))])) == 2


@pytest.mark.parametrize(
    "second",
    [
        seen("b", 0.1, 0.9, genai("hi")),
        seen("b", 1, 2, genai("hi"), by="other"),
        seen("b", 0.1, 0.9, with_id(genai("hi"), "s"), by="other"),
        seen("b", 0.1, 0.9, genai("ho"), by="other"),
        seen("b", 0.1, 0.9, genai("hi", tokens=300), by="other"),
    ],
    ids=["one instrumentation", "one after the other", "two ids", "two questions", "two sizes"],
)
def test_two_real_calls_stay_two(second):
    assert len(turns([seen("a", 0, 1, with_id(genai("hi"))), second])) == 2


def test_equal_calls_at_once_that_are_each_seen_twice():
    outer = [seen(f"a{n}", n / 100, 2, genai("hi"), by="framework") for n in range(3)]
    inner = [seen(f"b{n}", 0.1 + n / 100, 1.9, counted(100), by="sdk") for n in range(3)]
    assert calls(outer + inner) == [(["hi"], 100)] * 3
