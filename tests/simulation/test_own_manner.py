from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import inspector
from inspector.session.demos import demo_path
from tests.simulation.blocks import HEAD, TASK, ids
from tests.simulation.sessions import assert_nothing_changes, compacted_at, figures
from tests.traces import block, chat, claude, load, one_of_each


def sliding(**fields):
    """An agent with a budget of 1,000, which keeps its last three messages of 200 tokens."""
    said = [block(f"m{n}", "history", 200, **fields) for n in range(8)]
    return load([{"budget": 1000, "blocks": [HEAD, *said[max(n - 3, 0) : n], TASK]} for n in range(1, 9)])


def last_messages(inspection):
    return ids(inspection.turns[-1].window.blocks())[1:-1]


@pytest.mark.parametrize("name", one_of_each())
def test_with_nothing_changed_every_format_equals_its_recording(name):
    assert_nothing_changes(load(one_of_each()[name]))


@pytest.mark.parametrize("name", ["healthy", "r1", "r2", "r3"])
def test_with_nothing_changed_every_sample_equals_its_recording(name):
    assert_nothing_changes(inspector.load(demo_path(name)))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4), st.integers(0, 900)), min_size=1, max_size=8))
def test_with_nothing_changed_any_request_log_equals_its_recording(calls):
    records = []
    at = 0
    for trimmed, kept, pause in calls:
        at += pause
        records.append(claude(chat(trimmed + kept)[2 * trimmed :], at=at, read=pause * 3, write=3000 + 400 * kept))
    assert_nothing_changes(load(records))


@pytest.mark.parametrize(
    ("budget", "expected"),
    [(600, ["m6", "m7"]), (990, ["m5", "m6", "m7"]), (1200, ["m3", "m4", "m5", "m6", "m7"])],
)
def test_less_room_only_adds_evictions_and_more_room_undoes_them(budget, expected):
    assert last_messages(sliding().simulate(budget=budget)) == expected


def test_a_pin_brings_back_that_block_alone():
    Path("pin.toml").write_text('base = "as-recorded"\npin = ["m0"]')
    assert last_messages(sliding().simulate(policy="pin.toml")) == ["m0", "m5", "m6", "m7"]


def test_declared_priorities_decide():
    recording = sliding(priority=30)
    by_priority = recording.simulate(budget=990, policy="priority")
    assert figures(recording.simulate(budget=990)) == figures(by_priority)
    assert len(last_messages(by_priority)) == 4


def test_a_program_that_summarises_does_so_more_often_in_less_room():
    recording = inspector.load(demo_path("r3"))
    counts = [len(compacted_at(recording.simulate(budget=budget))) for budget in (12_000, None, 10**6)]
    assert counts[0] > counts[1] == 1 > counts[2]
