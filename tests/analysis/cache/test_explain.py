"""Each kind of cache miss that is met in the field."""

import pytest

from tests.analysis.cache.logs import TOOLS, healthy, loop
from tests.traces import (
    MARK,
    RULES,
    assistant,
    causes,
    chat,
    claude,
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


def with_tool_output(output, exchanges):
    return [*chat(1), assistant([tool_use("c")]), user([tool_result("c", output)]), *chat(exchanges)[1:]]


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


def test_on_resume_expiry_is_ruled_out_first():
    assert [causes(loop(2, tools=lambda n: TOOLS[: n + 1], at=lambda n, gap=gap: n * gap))[1] for gap in (30, 900)] == [
        "tools-changed",
        "expired",
    ]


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
        == "thinking-dropped"
    )


def test_a_miss_with_no_diff_is_unexplained_and_never_given_a_cause():
    inspection = load(healthy(read=0, write=3615))
    assert "The read stopped at 0 of 3.2k. Suspects:" in finding(inspection, "unexplained").message
    assert causes([gpt(chat(n), 3000 + n * 400, 0, at=n) for n in (1, 2)]) == [None, "unexplained"]


def test_the_providers_own_reason_is_used():
    reason = {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}
    assert causes(healthy(read=0, write=3615, answer=reason)) == [None, "tools-changed"]


def test_a_new_date_after_the_cache_expired_is_not_to_blame():
    assert (
        causes(loop(2, system=lambda n: f"Today is 2026-09-0{n + 1}. {RULES}", at=lambda n: n * 86_400))[1] == "expired"
    )
