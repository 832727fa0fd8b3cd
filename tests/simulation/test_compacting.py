from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.model.names import name_of
from inspector.simulation.compaction_model import DEFAULTS
from tests.simulation.sessions import STEP, Work, assert_adds_up, assert_nothing_changes, compacted_at
from tests.traces import claude, codes, codex, codex_count, codex_says, finding, load, prose, rollout, texts, user

USUAL = DEFAULTS["claude-code"]


def compacting_once(trigger="auto"):
    """It reaches 160k on turn 15, and has 30k on turn 16."""
    return Work().read(15).compacts(trigger).read(4).loaded()


def test_in_a_smaller_window_the_agent_compacts_at_the_moved_trigger():
    what_if = Work().read(12).loaded().simulate(budget=140_000)
    # The trigger is 107k, which turn 10 would pass.
    assert compacted_at(what_if) == [10]
    before, after, following = what_if.turns[8:11]
    head = after.window.tokens_before(after.head_end)
    assert (before.tokens, after.tokens) == (100_100, head + USUAL.summary + USUAL.restored)
    assert following.tokens == after.tokens + STEP + USUAL.read_again
    assert "severed-pair" not in codes(what_if)


def test_a_reserve_moves_the_trigger_as_a_smaller_window_does():
    assert compacted_at(Work().read(12).loaded().simulate(reserve=60_000)) == [10]


def test_a_simulated_compaction_is_like_the_sessions_own():
    what_if = Work().read(15).compacts("auto", after=45_000).read(1).loaded().simulate(budget=150_000)
    assert what_if.turns[compacted_at(what_if)[0] - 1].tokens == 45_000


def test_an_automatic_compaction_that_is_no_longer_needed_does_not_happen():
    assert compacted_at(compacting_once().simulate(budget=150_000)) == [11]


@pytest.mark.parametrize(("budget", "expected"), [(150_000, [11, 16]), (10**6, [16])])
def test_a_compaction_that_was_asked_for_always_happens(budget, expected):
    recording = compacting_once("manual")
    what_if = recording.simulate(budget=budget)
    assert compacted_at(what_if) == expected
    assert [turn.lanes for turn in what_if.turns[15:]] == [turn.lanes for turn in recording.turns[15:]]


@pytest.mark.parametrize(("budget", "expected"), [(225_000, [19]), (10**6, [])])
def test_in_a_larger_window_it_comes_later_or_never(budget, expected):
    what_if = compacting_once().simulate(budget=budget)
    assert compacted_at(what_if) == expected
    assert "Audit the modules." in texts(what_if.turns[16])


def test_files_are_not_read_again_after_a_compaction_that_does_not_happen():
    session = Work().read(1, path="ledger").read(14).compacts("auto").read(1, path="ledger").read(1)
    sizes = [turn.tokens for turn in session.loaded().simulate(budget=10**6).turns[15:]]
    assert sizes == [sizes[0], sizes[0], sizes[0] + STEP]


def test_shorter_results_put_the_compaction_off():
    assert compacted_at(compacting_once().simulate(max_result=2000)) == []


def test_a_window_that_the_agent_cannot_run_in_says_what_it_needs():
    recording = Work().read(12).loaded()
    needed = finding(recording.simulate(budget=45_000), "cannot-fit").turns[0].needed
    assert "cannot-fit" not in codes(recording.simulate(budget=needed))
    assert "cannot-fit" in codes(recording.simulate(budget=needed - 10))


def test_the_compact_policy_has_the_same_aftermath_and_waits_until_the_window_is_full():
    recording = Work().read(12).loaded()
    late = recording.simulate(budget=107_000, policy="compact")
    assert [turn.tokens for turn in late.turns] == [turn.tokens for turn in recording.simulate(budget=140_000).turns]


def test_a_prompt_that_is_not_yet_answered_survives():
    session = Work().read(9)
    session.say("Now the invoices.")
    last = session.loaded().simulate(budget=140_000).turns[-1]
    assert (last.compacted, texts(last)[-1], "Audit the modules." in texts(last)) == (True, "Now the invoices.", False)


def naming_the_prompt(key, recording):
    name = name_of(recording.turns[0].window[1].block, None)
    Path("own.toml").write_text(f"base = 'as-recorded'\n{key} = ['{name}']")
    return "own.toml"


@pytest.mark.parametrize("budget", [200_000, 150_000])
def test_a_pinned_block_survives_recorded_and_simulated_compactions(budget):
    recording = compacting_once()
    what_if = recording.simulate(budget=budget, policy=naming_the_prompt("pin", recording))
    assert compacted_at(what_if)
    assert all("Audit the modules." in texts(turn) for turn in what_if.turns)


def test_a_dropped_block_never_arrives():
    recording = compacting_once()
    what_if = recording.simulate(policy=naming_the_prompt("drop", recording))
    assert not any("Audit the modules." in texts(turn) for turn in what_if.turns)


def test_codex_keeps_what_the_user_said():
    records = [*rollout(), codex_says("user", "Go on."), codex_says("assistant", "On."), codex_count(5100, 15_200)]
    records += [
        codex("response_item", type="function_call", name="exec_command", arguments="{}", call_id="c2"),
        codex("response_item", type="function_call_output", call_id="c2", output=prose("The log", 100_000)),
        codex_count(5200, 20_400),
        codex_says("assistant", "Read."),
        codex_count(105_200, 125_600),
    ]
    last = load(records).simulate(budget=100_000).turns[-1]
    assert last.compacted
    assert {"We will use PostgreSQL for the ledger.", "Go on."} <= set(texts(last))


def test_a_request_log_of_the_agent_compacts_too_and_keeps_its_breakpoints():
    said = [user(prose(f"Part {n}", 20_000)) for n in range(6)]
    answered = [each for message in said for each in (message, {"role": "assistant", "content": "Read."})]
    system = "You are Claude Code. " + prose("The rule", 3000)
    what_if = load([claude(answered[: 2 * n + 1], system) for n in range(6)]).simulate(budget=130_000)
    assert compacted_at(what_if) == [5]
    assert [point.end for point in what_if.turns[-1].breakpoints] == [1, len(what_if.turns[-1].window)]


STEPS = st.lists(
    st.one_of(st.integers(1, 30_000), st.sampled_from(["auto", "manual", "say", "rewind", "same file"])), max_size=16
)


def session_of(steps):
    session = Work().read(1)
    start = session.last
    for step in steps:
        if step in ("auto", "manual"):
            session.compacts(step).read(1, tokens=50)
        elif step == "say":
            session.say("Go on.")
        elif step == "rewind":
            session.say("Try again.", parent=start)
            session.tokens = 30_200
            session.read(1, tokens=50)
        elif step == "same file":
            session.read(1, path="ledger")
        else:
            session.read(1, tokens=step)
    return session.loaded()


@settings(max_examples=30)
@given(STEPS)
def test_with_nothing_changed_any_session_equals_its_recording(steps):
    assert_nothing_changes(session_of(steps))


@settings(max_examples=60)
@given(STEPS, st.integers(30_000, 300_000), st.sampled_from([None, 500]), st.sampled_from(["as-recorded", "compact"]))
def test_any_session_fits_any_window_or_says_that_it_cannot(steps, budget, max_result, policy):
    recording = session_of(steps)
    what_if = recording.simulate(budget=budget, max_result=max_result, policy=policy)
    is_own = budget == recording.report.budgets.of(recording.turns[0])
    assert all(turn.tokens <= budget or turn.needed or is_own for turn in what_if.turns)
    assert all(len(set(turn.window.blocks())) == len(turn.window) for turn in what_if.turns)
    assert "severed-pair" not in codes(what_if)
    assert_adds_up(recording, what_if)
