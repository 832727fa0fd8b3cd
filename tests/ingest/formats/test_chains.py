import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.ingest.formats.chains import Chains
from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.formats.otel.flat import turns as otel_turns
from tests.ingest.formats.otel.test_held_history import response as otel_response
from tests.ingest.providers.wire import fed
from tests.traces import START, assistant, claude, data, interaction, load, prose, text, texts, user


def response(n, previous, instructions="Be kind.", **body):
    request = {"model": "gpt-4o", "instructions": instructions, "input": prose(f"Question {n}", 20), **body}
    answer = {"id": f"r{n}", "output": [assistant(f"Answer {n}.")], "usage": {"input_tokens": 3000 + 30 * n}}
    return {"timestamp": START + n, "request": request | {"previous_response_id": previous}, "response": answer}


CHAINS = {
    "responses": lambda n: response(n, f"r{n - 1}"),
    "a clock in the instructions": lambda n: response(n, f"r{n - 1}", f"It is second {n}."),
    "a conversation": lambda n: response(n, None, conversation="v"),
    "interactions": lambda n: interaction(f"q{n}", f"a{n}", 9 * n + 9, f"i{n}", previous_interaction_id=f"i{n - 1}"),
    "anthropic": lambda n: claude(
        [user(f"q{n}")], thread={"previous_message_id": f"m{n - 1}"}, reply=[text(f"a{n}")], answer={"id": f"m{n}"}
    ),
}


def lines_run(read, records):
    """How many lines of Python it takes to read them."""
    count = 0

    def counter(*_):
        nonlocal count
        count += 1
        return counter

    before = sys.gettrace()
    sys.settrace(counter)
    try:
        read(records)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("name", CHAINS)
def test_the_work_for_a_call_does_not_grow_with_its_chain(name):
    short, long = ([CHAINS[name](n) for n in range(length)] for length in (100, 400))
    read = partial(fed, RequestLogReader)
    read(short)
    assert lines_run(read, long) < 4.2 * lines_run(read, short)


def span(n, back=1, rules="Be kind."):
    sent = [{"role": "system", "content": rules}] if rules else []
    sent.append(user(f"Question {n}?"))
    return otel_response(n + 1, 1000 + 60 * n, *sent, reply=assistant(f"Answer {n}."), previous=f"resp_{n + 1 - back}")


def test_nor_does_it_in_spans():
    short, long = ([span(n) for n in range(length)] for length in (100, 400))
    otel_turns(short)
    assert lines_run(otel_turns, long) < 4.2 * lines_run(otel_turns, short)


def everything(records):
    def of(turn):
        blocks = [(block.text, block.kind, block.line, block.message) for block in turn.window.blocks()]
        return blocks, list(turn.breakpoints or ()), turn.rewound, turn.change.shared

    return data(records), [of(turn) for turn in load(records).turns]


def windows(records):
    return [(texts(turn), turn.tokens) for turn in load(records).turns]


def assert_same_as_whole(records, view=everything):
    chained = view(records)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Chains, "add", lambda *_: None)
        assert chained == view(records)


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_gives_what_its_whole_windows_give(name):
    assert_same_as_whole([CHAINS[name](n) for n in range(6)])


STEPS = st.tuples(
    st.sampled_from([1, 1, 1, 2, 3]),
    st.sampled_from(["Be kind.", "Be kind.", "Now it is late. Be kind.", None]),
    st.sampled_from([{}, {}, {"tools": [{"type": "function", "name": "f"}]}, {"user": "ann"}, {"store": False}]),
)


@given(st.lists(STEPS, min_size=2, max_size=8))
def test_branches_breaks_and_new_heads_leave_the_windows_the_same(steps):
    records = [response(n, f"r{n - back}", rules, **body) for n, (back, rules, body) in enumerate(steps)]
    assert_same_as_whole(records, windows)


def test_a_chain_of_spans_gives_what_its_whole_windows_give():
    assert_same_as_whole([span(n, rules=f"It is second {n // 2}.") for n in range(6)])


@given(st.lists(STEPS, min_size=2, max_size=8))
def test_so_do_spans_that_branch_or_leave_out_their_instructions(steps):
    assert_same_as_whole([span(n, back, rules) for n, (back, rules, _) in enumerate(steps)], windows)


def test_a_call_follows_the_one_that_it_names_although_another_thread_has_its_user():
    records = [response(0, None, user="ann"), response(1, "r0"), response(2, "r0"), response(3, "r2", user="ann")]
    assert load(records).turns[3].parent.id == "r2"
