"""What is predicted for whole logs, which turns are judged, and the false alarms that stay quiet."""

from pathlib import Path

import pytest

import inspector
from inspector.session.demos import demo_path
from tests.analysis.cache.calls import Analysed, prompt, reported, system
from tests.analysis.cache.logs import healthy, loop
from tests.traces import (
    MARK,
    RULES,
    START,
    Transcript,
    assistant,
    causes,
    chat,
    claude,
    data,
    finding,
    gpt,
    load,
    text,
    tool,
    tool_result,
    tool_use,
    user,
)

HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


def test_a_healthy_loop_is_predicted_to_the_token_and_a_moved_marker_is_no_change():
    report = data([*healthy(), claude(chat(3), at=40, read=3615, write=399)])
    assert [(turn["cache"]["predicted_read"], turn["cache"]["cause"]) for turn in report["turns"]] == [
        (0, None),
        (3210, None),
        (3615, None),
    ]
    assert report["findings"] == []


def test_a_prediction_never_reads_the_turns_own_figures():
    assert {
        data(healthy(read=read, write=3615 - read))["turns"][1]["cache"]["predicted_read"] for read in (0, 1500, 3210)
    } == {3210}


def test_lifetimes_follow_the_marker_and_a_transcripts_usage():
    assert causes(loop(2, at=lambda n: n * 1200, mark=lambda n: HOUR)) == [None, None]
    session = Transcript()
    session.say("Go.")
    session.reply("One.")
    session.rows[-1]["message"]["usage"]["cache_creation"] = {"ephemeral_1h_input_tokens": 20_097}
    session.say("More.", timestamp=START + 1200)
    assert data(session.done())["turns"][1]["cache"]["predicted_read"] == 20_097


def test_going_back_to_an_earlier_effort_hits_again():
    report = data(loop(3, output_config=lambda n: {"effort": ["low", "max", "low"][n]}))
    assert [turn["cache"]["cause"] for turn in report["turns"]] == [None, "setting-changed", None]
    assert report["turns"][2]["cache"]["predicted_read"] == report["turns"][0]["tokens"]


def test_a_run_of_parallel_tool_blocks_is_one_look_back_position():
    ids = [f"c{n}" for n in range(15)]
    assert causes(
        [
            claude(chat(3)),
            claude([*chat(3), assistant([tool_use(n) for n in ids]), user([tool_result(n, "ok") for n in ids])]),
        ]
    ) == [None, None]


def test_too_many_breakpoints_are_reported_for_the_call_that_failed():
    refused = claude([user([text(f"Part {n}.", **MARK) for n in range(4)])]) | {
        "status": 400,
        "response": {"error": {}},
    }
    assert "5 cache breakpoints" in finding(load([refused]), "invalid-breakpoints").message
    deferred = claude(chat(1), tools=[tool("a") | {"defer_loading": True} | MARK]) | {"status": 400}
    assert "deferred tool" in finding(load([deferred]), "invalid-breakpoints").message


@pytest.mark.parametrize(
    "records",
    [
        pytest.param(healthy(system=f"Changed. {RULES}"), id="a diff that really hit"),
        pytest.param(healthy(at=900), id="a long gap that really hit"),
        pytest.param([claude(chat(1), read=3210, write=0), healthy()[1]], id="a warm start"),
        pytest.param(loop(tools=lambda n: [tool("a"), tool(f"x{n}") | {"defer_loading": True}]), id="deferred tools"),
        pytest.param(
            [claude(chat(n, topic), f"{topic} {RULES}") for n in (1, 2, 3) for topic in "ab"], id="interleaved threads"
        ),
        pytest.param(
            [claude(chat(n, topic), [text(RULES)]) for n in (1, 2) for topic in "abc"],
            id="threads with one system prompt",
        ),
        pytest.param(
            [claude([user([text("Hi.")])]), claude([user("Hi."), assistant("Yes?"), user("So.")])], id="string or block"
        ),
        pytest.param([gpt(chat(1), 3300, 0), gpt(chat(2), 3700, 3200)], id="OpenAI's rounding"),
        pytest.param(
            loop(2, tools=lambda n: [dict(list(tool("a").items())[:: (-1) ** n])]), id="key order in the envelope"
        ),
    ],
)
def test_false_alarms_stay_quiet(records):
    assert set(causes(records)) == {None}


def test_openais_two_regimes():
    old, new = (
        data([gpt(chat(n), 2900 + n * 400, 0, model=model) for n in (1, 2)])["turns"][1]
        for model in ("gpt-4o", "gpt-5.6-sol")
    )
    assert (old["cache"]["predicted_read"], new["cache"]["predicted_read"]) == (3200, 3300)


def test_a_local_servers_prefix_can_end_inside_a_message():
    records = [
        {"model": "local", "messages": [{"role": "system", "content": f"{RULES} It is 09:0{n}."}, *chat(n)]}
        for n in (1, 2)
    ]
    assert 2990 < data(records)["turns"][1]["cache"]["predicted_read"] < 3005


def test_cost_by_turn_and_by_cause():
    report = data(healthy(read=0, write=3615, system=f"New. {RULES}"))
    assert report["turns"][0]["cost_usd"] == pytest.approx((3 * 3 + 3210 * 3.75 + 9 * 15) / 1e6)
    assert report["findings"][0]["usd"] == pytest.approx(report["findings"][0]["tokens"] * (3.75 - 0.3) / 1e6)


def test_an_unknown_model_has_no_cost_until_the_config_gives_one():
    records = [gpt(chat(n), 1000 * n, 0, model="house-model") for n in (3, 4)]
    unknown = load(records)
    assert (unknown.summary.cost_usd, unknown.report.budgets.of(unknown.turns[0])) == (None, None)
    Path("inspector.toml").write_text('[models."house-*"]\ninput = 2\nwindow = 9000\ncache = "vllm"\n')
    inspection = load(records)
    assert (inspection.summary.cost_usd, inspection.report.budgets.of(inspection.turns[0])) == (
        pytest.approx(0.014),
        9000,
    )
    assert inspection.to_dict()["turns"][1]["cache"]["predicted_read"] == 2992
    Path("inspector.toml").write_text('[models."house-*"]\ninptu = 2\n')
    with pytest.raises(inspector.InspectorError, match="unknown key 'inptu'"):
        load(records)


def test_a_what_if_that_changes_nothing_predicts_what_the_recording_does():
    recording = inspector.load(demo_path("healthy"))
    same = recording.simulate(budget=10**6)
    assert (same.summary.predicted_hit_rate, same.summary.cost_usd) == (
        recording.summary.predicted_hit_rate,
        recording.summary.cost_usd,
    )
    assert {turn["usage"] for turn in same.to_dict()["turns"]} == {None}


def causes_of(calls):
    return [verdict.cause for verdict in calls.conclude()[0].verdicts]


def test_a_change_that_came_with_a_failed_call_is_blamed_on_the_retry():
    calls = Analysed()
    changed = [system("Other rules."), *prompt(2)[1:]]
    calls.turn(prompt(1), [1, 2])
    calls.turn(changed, [1, 3], failed=True)
    calls.turn(changed, [1, 3])
    assert causes_of(calls) == [None, None, "system-changed"]


def test_a_failed_calls_change_is_not_blamed_on_a_call_after_the_retry():
    calls = Analysed()
    changed = [system("Other rules."), *prompt(1)[1:]]
    calls.turn(prompt(1), [2])
    calls.turn(changed, [2], failed=True)
    calls.turn(prompt(2), [3], usage=reported(2100, 97))
    calls.turn(prompt(3), [4], usage=reported(2197, 100))
    assert causes_of(calls)[3] is None


@pytest.mark.parametrize(("second_at", "cause"), [(20, "unexplained"), (5, None)])
def test_a_call_that_was_sent_before_the_one_ahead_of_it_is_not_judged(second_at, cause):
    calls = Analysed()
    calls.turn(prompt(1), [2], at=10, usage=reported(0, 2100))
    calls.turn(prompt(2), [3], at=second_at, usage=reported(0, 2200))
    assert causes_of(calls) == [None, cause]


def test_a_setting_that_changed_at_no_cost_is_not_expected_to_cost_again():
    calls = Analysed()
    calls.turn(prompt(1), [2], settings={"speed": "a"}, usage=reported(0, 2100))
    calls.turn(prompt(2), [3], settings={"speed": "b"}, usage=reported(2100, 100))
    calls.turn(prompt(3), [4], settings={"speed": "c"})
    assert [verdict.prediction.read for verdict in calls.conclude()[0].verdicts] == [0, 0, 2200]


def test_findings_are_about_the_thread_in_scope_and_sized_by_it():
    calls = Analysed()
    calls.turn(prompt(1), [2])
    missed = calls.turn(prompt(2), [3], settings={"tool_choice": "any"})
    other = calls.turn([system("Long rules.", 90_000)], [1], thread="other")
    severities = [
        [each.severity for each in calls.conclude(thread)[0].findings] for thread in (None, missed.thread, other.thread)
    ]
    assert severities == [["warning"], ["error"], []]


def test_a_write_lives_and_costs_what_usage_says_when_the_lifetime_changes():
    calls = Analysed(rebuilt=True)
    calls.turn(prompt(1), usage=reported(0, 2100, long_write=2100), at=0)
    calls.turn(prompt(2), usage=reported(0, 2200), at=9000)
    calls.turn(prompt(3), usage=reported(0, 2300), at=9400)
    _, second, third = calls.conclude()[0].verdicts
    assert (second.cause, second.detail.ttl, third.cause, third.detail.ttl) == ("expired", 3600, "expired", 300)
    assert second.lost_usd == pytest.approx(2100 * (3.75 - 0.3) / 1e6)
