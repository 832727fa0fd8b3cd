import pytest

from tests.analysis.cache.calls import Calls, prompt, reported


def test_a_look_up_changes_nothing_and_ignores_the_turns_own_figures():
    calls = Calls()
    turn = calls.turn(prompt(1), [2], usage=reported(2000, 100))
    assert [calls.cache.look_up(turn).prediction.read for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("marks", [[2], None])
def test_each_model_has_a_cache_of_its_own(marks):
    calls = Calls()
    calls.send(prompt(1), marks)
    assert calls.send(prompt(1), marks, model="claude-opus-4-8").read == 0
    assert calls.send(prompt(1), marks).read == 2100


def test_each_model_has_its_own_rule():
    calls = Calls()
    assert [calls.send(prompt(1), model=model).ttl for model in ("gpt-4o", "claude-opus-4-8")] == [600, 300]


def test_the_order_of_settings_is_no_change():
    calls = Calls()
    calls.send(prompt(1), [2], settings={"speed": "fast", "tool_choice": "any"})
    assert calls.send(prompt(1), [2], settings={"tool_choice": "any", "speed": "fast"}).read == 2100


def test_a_setting_that_proved_harmless_is_ignored_from_that_turn_on():
    calls = Calls()
    turn = calls.turn(prompt(1), [2], settings={"speed": "fast", "tool_choice": "any"})
    lookup = calls.cache.look_up(turn)
    calls.cache.ignore(["speed"])
    calls.cache.store(turn, lookup)
    later = calls.send(prompt(2), [3], settings={"speed": "slow", "tool_choice": "any"})
    assert (later.read, later.scope.settings) == (2100, {"tool_choice": "any"})


def test_content_that_the_client_stored_is_read_on_the_first_call():
    first = Calls("gemini-2.5-pro", api="gemini").send(prompt(3), [1, 2])
    assert (first.read, first.write) == (2100, 0)


def test_breakpoints_mean_nothing_to_a_provider_that_has_none():
    calls = Calls("house-model")
    assert calls.send(prompt(1), [1]).read == 0
    assert calls.send(prompt(2), [1]).read == 2100


def test_a_request_that_shows_no_breakpoint_leaves_nothing_behind():
    calls = Calls()
    calls.send(prompt(1), [])
    assert calls.send(prompt(2)).read == 0


@pytest.mark.parametrize("marks", [[2], None])
def test_a_lifetime_can_be_asked_for_in_the_settings(marks):
    calls = Calls(settings={"ttl": "1h"})
    assert calls.send(prompt(1), marks, at=0).ttl == 3600
    assert calls.send(prompt(1), marks, at=3600).read == 2100


def test_steps_stand_where_the_last_reported_read_shows_them():
    calls = Calls("gpt-5.5")
    calls.send(prompt(10), usage=reported(0, None))
    assert calls.send(prompt(20), usage=reported(2560, None)).read == 5 * 512 + 384
    assert calls.send(prompt(30)).read == 7 * 512


def test_only_codex_reads_breakpoints_in_steps():
    def second_read(**common):
        calls = Calls("gpt-5.6-sol", api="openai-responses", **common)
        calls.send(prompt(10), [])
        return calls.send(prompt(11), []).read

    assert (second_read(), second_read(rebuilt=True)) == (3000, 2 * 1024 + 768)


def test_what_a_clients_other_sessions_kept_warm_is_expected_to_outlive_the_next_pause():
    calls = Calls(rebuilt=True)
    assert calls.send(prompt(1), usage=reported(1500, 600), at=0).read == 0
    after_a_pause = calls.send(prompt(2), usage=reported(0, 2200), at=9000)
    assert (after_a_pause.read, after_a_pause.write) == (1500, 700)
    assert calls.send(prompt(3), at=18_000).read == 0


def test_a_failed_call_writes_the_cache_only_if_it_reports_usage():
    def read_after(**fields):
        calls = Calls()
        calls.send(prompt(1), [2], failed=True, **fields)
        return calls.send(prompt(1), [2]).read

    assert (read_after(), read_after(usage=reported(0, 2100))) == (0, 2100)
