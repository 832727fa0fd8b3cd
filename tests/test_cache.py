"""Each kind of cache miss that is met in the field, and each false alarm."""

from pathlib import Path

import pytest

import inspector
from inspector.samples import demo_path
from tests.traces import (
    MARK,
    RULES,
    START,
    Transcript,
    assistant,
    block,
    causes,
    chat,
    claude,
    data,
    finding,
    gpt,
    load,
    marked,
    prose,
    text,
    tool,
    tool_result,
    tool_use,
    user,
)

HOUR = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
TOOLS = [tool("a"), tool("b")]


def loop(turns=4, **per_turn):
    """A growing conversation with no usage. Each keyword is a function of the turn's index."""
    return [claude(chat(n + 1), **{name: of(n) for name, of in per_turn.items()}) for n in range(turns)]


def healthy(**second):
    return [
        claude(chat(1), at=0, read=0, write=3210),
        claude(chat(2), **{"at": 20, "read": 3210, "write": 405} | second),
    ]


def with_tool_output(output, exchanges):
    return [*chat(1), assistant([tool_use("c")]), user([tool_result("c", output)]), *chat(exchanges)[1:]]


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


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("clock", ["09:14:02", "09:14:31"]),
        ("clock", ["Monday", "Tuesday"]),
        ("id", ["3f9a1c2e-77b0", "b81d09aa-4c21"]),
        ("counter", ["9", "10"]),
        ("counter", ["310 tokens left", "95 tokens left"]),
    ],
)
def test_volatile_text_is_pointed_at_and_named(kind, values):
    cache = data(loop(2, system=lambda n: f"Now: {values[n]}\n{RULES}"))["turns"][1]["cache"]
    offset = 5 + next(at for at, (one, other) in enumerate(zip(*values, strict=False)) if one != other)
    assert (cache["cause"], cache["kind"], cache["offset"], cache["predicted_read"]) == (
        "volatile-text",
        kind,
        offset,
        0,
    )


@pytest.mark.parametrize(
    ("cause", "fix", "records"),
    [
        ("volatile-text", "move-volatile", loop(system=lambda n: f"{RULES} It is 09:0{n} now.")),
        (
            "system-changed",
            "move-volatile",
            loop(system=lambda n: f"{RULES}\nRecalled: {['tea', 'coffee', 'milk', 'rum'][n]}\n"),
        ),
        (
            "source-changed",
            "stable-first",
            [
                claude([user([text(f"<document>{prose('abcd'[n] * 9, 100)}</document>")]), *chat(n + 1)])
                for n in range(4)
            ],
        ),
        ("tool-order", "sort-tools", loop(tools=lambda n: TOOLS[:: (-1) ** n], turns=2)),
        (
            "key-order",
            "sort-tools",
            loop(2, tools=lambda n: [tool("a") | {"input_schema": dict([("x", 1), ("y", 2)][:: (-1) ** n])}]),
        ),
        ("tools-changed", None, loop(2, tools=lambda n: TOOLS[: n + 1])),
        ("tools-changed", None, loop(2, tools=lambda n: [tool("a", ["Old words.", "New words."][n])])),
        (
            "history-rewritten",
            None,
            [claude(with_tool_output(out, n)) for out, n in ((prose("Row", 500), 3), ("[pruned]", 4))],
        ),
        ("history-trimmed", None, [claude(chat(n)[2 * (n - 3) :]) for n in (3, 4, 5)]),
        ("compaction", None, [claude(chat(4)), claude([user("Summary of the conversation: ledgers."), *chat(5)[-3:]])]),
        ("expired", "ttl-1h", loop(6, at=lambda n: n * 600)),
        ("expired", None, loop(at=lambda n: n * 4000)),
        ("model-changed", None, loop(2, model=lambda n: ["claude-sonnet-4-6", "claude-opus-4-8"][n])),
        ("setting-changed", None, loop(2, output_config=lambda n: {"effort": ["low", "max"][n]})),
        ("no-breakpoint", "add-breakpoints", loop(mark=lambda n: None)),
        ("breakpoint-misplaced", "add-breakpoints", loop(mark=lambda n: None, system=lambda n: [text(RULES, **MARK)])),
        (
            "breakpoint-misplaced",
            "add-breakpoints",
            [claude(marked([*chat(n), user(f"It is 09:0{n}.")]), mark=None) for n in (1, 2, 3, 4)],
        ),
        ("look-back", "add-breakpoints", [claude(chat(n, size=400)) for n in (3, 15)]),
        (
            "below-minimum",
            None,
            [claude(chat(n), model="claude-haiku-4-5", read=0, write=0, plain=2800 + n * 400) for n in (1, 2)],
        ),
    ],
)
def test_each_cause_is_diagnosed_and_only_a_fix_that_helps_is_offered(cause, fix, records):
    inspection = load(records)
    found = [turn["cache"]["cause"] for turn in inspection.to_dict()["turns"]]
    assert (found[0], found[-1], set(found) - {None}) == (None, cause, {cause})
    assert finding(inspection, cause).fixes[:1] == ((fix,) if fix else ())
    if fix:
        fixed = inspection.simulate(fixes=finding(inspection, cause).fixes)
        assert fixed.summary.predicted_hit_rate > inspection.summary.predicted_hit_rate
        assert f"to {fixed.summary.predicted_hit_rate:.0%}, saves $" in finding(inspection, cause).fix
        assert [turn.tokens for turn in fixed.turns] == [turn.tokens for turn in inspection.turns]


def test_a_reply_that_comes_back_with_sorted_keys():
    records = [
        claude([*chat(1), assistant([tool_use("c", **given)]), user([tool_result("c", "ok")]), *chat(n)[1:]])
        for given, n in (({"b": 1, "a": 2}, 2), ({"a": 2, "b": 1}, 3))
    ]
    assert causes(records) == [None, "key-order"]


@pytest.mark.parametrize("as_block", [True, False])
def test_a_reminder_that_is_added_and_then_removed(as_block):
    def remind(messages):
        said, reminder = messages[-1]["content"], "<system-reminder>Mind the list.</system-reminder>"
        return [*messages[:-1], user([text(said), text(reminder)] if as_block else f"{said}\n{reminder}")]

    assert causes([claude(remind(chat(n))) for n in (1, 2, 3, 4)])[2:] == ["history-rewritten"] * 2


def test_on_resume_expiry_is_ruled_out_first():
    assert [causes(loop(2, tools=lambda n: TOOLS[: n + 1], at=lambda n, gap=gap: n * gap))[1] for gap in (30, 900)] == [
        "tools-changed",
        "expired",
    ]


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


def test_the_billing_header_is_harmless_at_anthropic_and_a_bust_elsewhere():
    def log(url, read):
        header = [text(f"x-anthropic-billing-header: cc_version=2; cch={n}a9f{n};") for n in (1, 2)]
        return [
            claude(
                chat(n + 1), [header[n], text(RULES, **MARK)], url=url, read=read * n, write=3210 + 400 * n - read * n
            )
            for n in (0, 1)
        ]

    assert causes(log(None, 3210)) == causes(log("https://gateway.example/v1/messages", 3210)) == [None, None]
    assert load(log(None, 3210)).check(stable_prefix=True)
    assert (
        "CLAUDE_CODE_ATTRIBUTION_HEADER=0"
        in finding(load(log("https://gateway.example/v1/messages", 0)), "volatile-text").fix
    )


def test_a_changed_cache_key():
    assert causes([gpt(chat(n), 3000 + n * 400, 0, prompt_cache_key=f"k{n}") for n in (1, 2)]) == [
        None,
        "setting-changed",
    ]


def test_thinking_that_the_server_drops_at_a_new_question():
    thought = [
        *chat(1),
        assistant([{"type": "thinking", "thinking": prose("Hm", 2000)}, tool_use("c")]),
        user([tool_result("c", prose("Row", 900))]),
    ]
    model = {"model": "claude-sonnet-4-5"}
    records = [claude(chat(1), read=0, write=3200, **model), claude(thought, read=3200, write=2900, **model)]
    assert (
        causes([*records, claude([*thought, assistant("So."), user("Next.")], read=3200, write=920, **model)])[2]
        == "history-rewritten"
    )


def test_a_miss_with_no_diff_is_unexplained_and_never_given_a_cause():
    inspection = load(healthy(read=0, write=3615))
    assert "The read stopped at 0 of 3.2k. Suspects:" in finding(inspection, "unexplained").message
    assert causes([gpt(chat(n), 3000 + n * 400, 0, at=n) for n in (1, 2)]) == [None, "unexplained"]


def test_the_providers_own_reason_is_used():
    reason = {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}
    assert causes(healthy(read=0, write=3615, answer=reason)) == [None, "tools-changed"]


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


def test_one_off_calls_that_should_share_their_opening():
    records = [claude(chat(1, topic), f"It is 09:0{n}.\n{RULES}") for n, topic in enumerate("abcd")]
    assert causes(records) == [None, *["volatile-text"] * 3]
    assert finding(load(records), "volatile-text").fixes == ("move-volatile",)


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


def test_a_clock_in_our_own_format_is_diagnosed_without_usage():
    records = [
        {
            "blocks": [
                block("rules", "system", text=f"It is 09:0{n}. Be kind."),
                block("m", "memory"),
                block(f"q{n}", "task"),
            ]
        }
        for n in (1, 2)
    ]
    cache = data(records)["turns"][1]["cache"]
    assert (cache["cause"], cache["block"], cache["offset"]) == ("volatile-text", "rules", 10)


def test_cost_by_turn_and_by_cause():
    report = data(healthy(read=0, write=3615, system=f"New. {RULES}"))
    assert report["turns"][0]["cost_usd"] == pytest.approx((3 * 3 + 3210 * 3.75 + 9 * 15) / 1e6)
    assert report["findings"][0]["usd"] == pytest.approx(report["findings"][0]["tokens"] * (3.75 - 0.3) / 1e6)


def test_an_unknown_model_has_no_cost_until_the_config_gives_one():
    records = [gpt(chat(n), 1000 * n, 0, model="house-model") for n in (3, 4)]
    assert (load(records).summary.cost_usd, load(records).report.budget_of(load(records).turns[0])) == (None, None)
    Path("inspector.toml").write_text('[models."house-*"]\ninput = 2\nwindow = 9000\ncache = "vllm"\n')
    inspection = load(records)
    assert (inspection.summary.cost_usd, inspection.report.budget_of(inspection.turns[0])) == (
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
        recording.summary.predicted_cost_usd,
    )
    assert {turn["usage"] for turn in same.to_dict()["turns"]} == {None}


def test_a_new_date_after_the_cache_expired_is_not_to_blame():
    assert (
        causes(loop(2, system=lambda n: f"Today is 2026-09-0{n + 1}. {RULES}", at=lambda n: n * 86_400))[1] == "expired"
    )


def test_an_edited_figure_is_no_counter():
    assert causes(loop(2, system=lambda n: f"Refund up to {[100, 250][n]} euros. {RULES}"))[1] == "system-changed"


def test_a_reminder_that_moves_on_is_what_the_finding_points_at():
    reminder = text("<system-reminder>Mind the list.</system-reminder>")
    records = [claude([*chat(n)[:-1], user([text(chat(n)[-1]["content"]), reminder])]) for n in (1, 2)]
    assert data(records)["turns"][1]["cache"]["block"] == "Note: Mind the list."


def test_a_clock_in_the_first_message_is_caught_on_the_second_turn():
    assert (
        causes([claude([user(f"It is 09:0{n}. {prose('Task', 300)}"), *chat(n)[1:]]) for n in (1, 2, 3)])[1:]
        == ["volatile-text"] * 2
    )


def test_shuffled_tools_across_one_off_calls():
    assert causes([claude(chat(1, topic), tools=TOOLS[::step]) for topic, step in (("a", 1), ("b", -1))]) == [
        None,
        "tool-order",
    ]
