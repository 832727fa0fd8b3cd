from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector import CannotFitError, InspectorError, assemble
from inspector.assembly.policy import POLICIES, load_policy, policy_toml
from inspector.assembly.what_if import WhatIf
from inspector.samples import demo_path
from inspector.session import Options, Session
from tests.traces import Transcript, block, codes, evicted, finding, load, prose, run, run_json, texts, write

SIX = [
    block("system", "system", 29, priority=100, stable=True),
    block("task", "task", 19, priority=90),
    block("history", "history", 17, priority=70),
    block("memory", "memory", 22, priority=60, stable=True),
    block("good", "retrieval", 19, priority=50),
    block("poor", "retrieval", 23, priority=30),
]
HEAD, TASK = block("system", "system", 100), block("task", "task", 20)


def ids(blocks):
    return [each.id for each in blocks]


def pair(n, tokens=200):
    return [block(f"call{n}", "history", 10, call_id=f"c{n}"), block(f"out{n}", "tool_output", tokens, call_id=f"c{n}")]


def simulate(blocks, budget, policy="priority", **options):
    """The simulator and `assemble` must agree."""
    turn = load([{"blocks": blocks}]).simulate(budget=budget, policy=policy, **options).turns[0]
    assembled = assemble(blocks, budget, policy=policy, **options)
    assert (ids(turn.window.blocks()), turn.tokens) == (ids(assembled.window), assembled.tokens)
    return turn


def test_priority_figures():
    roomy, tight = simulate(SIX, 130), simulate(SIX, 110)
    assert (ids(roomy.window.blocks()), roomy.tokens) == (["system", "memory", "task", "history", "good", "poor"], 129)
    assert (evicted(tight), tight.tokens) == ([("poor", "dropped")], 106)
    assert evicted(simulate(SIX, 130, reserve=50)) == [("poor", "dropped"), ("good", "dropped"), ("memory", "dropped")]


def test_drop_head_loses_the_system_rules_and_the_findings_say_so():
    assert simulate(SIX, 110, "drop-head").tokens == 100
    assert (
        "system" in finding(load([{"blocks": SIX}]).simulate(budget=110, policy="drop-head"), "system-evicted").message
    )


def test_history_first_cuts_to_the_token():
    blocks = [
        block("s", "system", 400),
        block("h", "history", 2200),
        block("r", "retrieval", 1200),
        block("o", "tool_output", 500),
    ]
    turn = simulate(blocks, 4000, "history-first")
    assert [placed.tokens for placed in turn.window] == [400, 1900, 1200, 500]
    assert [(each.block.id, each.tokens, each.how) for each in turn.evicted] == [("h", 300, "truncated")]
    assert [placed.tokens for placed in simulate(blocks, 1500, "history-first").window] == [400, 600, 500]


def test_retrieval_first_trade_order():
    blocks = [
        HEAD,
        block("idle", "tools", 50),
        block("m", "memory", 50),
        block("h1", "history", 50),
        block("h2", "history", 50),
    ]
    blocks += [
        block("low", "retrieval", 50, score=0.1),
        block("top", "retrieval", 50, score=0.9),
        block("pad", "scratchpad", 50),
        TASK,
    ]
    assert [name for name, _ in evicted(simulate(blocks, 170, "retrieval-first"))] == [
        "low",
        "top",
        "h1",
        "h2",
        "pad",
        "idle",
    ]


def test_pack_skips_chunks_keeps_the_tail_and_the_head_and_asks_last():
    chunks = [block(name, "retrieval", size) for name, size in (("a", 100), ("huge", 900), ("c", 100))]
    history, seen = (
        block("h", "history", text="old " * 300 + "newest"),
        block("o", "tool_output", text="first " + "row " * 400),
    )
    window = assemble([HEAD, TASK, *chunks, history, seen], 700, policy="pack").window
    assert ids(window) == ["system", "a", "c", "h", "o", "task"]
    assert (window[3].text.endswith("newest"), window[4].text.startswith("first"), len(window[3].text) < 1200) == (
        True,
        True,
        True,
    )


def growing(turns):
    return [{"blocks": [HEAD, TASK, *(each for n in range(count + 1) for each in pair(n))]} for count in range(turns)]


def test_clearing_goes_in_pairs_and_in_bulk():
    turns = load(growing(14)).simulate(budget=2000, policy="clear-tool-results").turns
    clearing = [turn for turn in turns if turn.evicted]
    assert [turn.number for turn in clearing] == [9, 13]
    assert evicted(clearing[0]) == [(each["id"], "cleared") for n in range(4) for each in pair(n)]


def test_compact_keeps_pins_and_recent_turns_and_cannot_tell_about_the_rest():
    said = [
        block("pin", "history", 20, text="Never delete the invoices.", pinned=True),
        block("loose", "history", 20, text="We will use PostgreSQL for the ledger."),
    ]
    what_if = load([{"blocks": [HEAD, *said, *turn["blocks"][1:]]} for turn in growing(10)]).simulate(
        budget=2000, policy="compact"
    )
    (turn,) = [turn for turn in what_if.turns if turn.compacted]
    assert ids(turn.window.blocks()) == [
        "system",
        "pin",
        None,
        "task",
        *(each["id"] for n in (6, 7, 8) for each in pair(n)),
    ]
    assert (what_if.summary.decisions_lost, what_if.summary.decisions_unknown) == (0, 1)


def test_a_larger_budget_brings_back_originals_in_place_of_their_summary():
    session = Transcript()
    session.say("We will use PostgreSQL for the ledger.")
    session.reply("Noted.")
    session.say("Next.")
    session.reply("Yes.")
    session.compact("Nothing much.")
    session.say("And now?")
    what_if = load(session.done()).simulate(budget=10**6)
    assert texts(what_if.turns[-1]) == ["We will use PostgreSQL for the ledger.", "Noted.", "Next.", "And now?"]
    assert "decision-lost" not in codes(what_if)


def test_declared_evictions_return_and_replaced_versions_and_old_chunks_do_not():
    first = {
        "blocks": [block("rules", "system", text="One."), block("h", "history"), block("old", "retrieval"), TASK],
        "evicted": [block("spare", "retrieval")],
    }
    second = {"blocks": [block("rules", "system", text="Two."), block("new", "retrieval"), block("q2", "task")]}
    turns = load([first, second]).simulate(budget=9000).turns
    assert "spare" in ids(turns[0].window.blocks())
    assert (sorted(ids(turns[1].window.blocks())), texts(turns[1])[0]) == (["h", "new", "q2", "rules"], "Two.")


def test_unrecorded_history_can_be_cut_and_unrecorded_system_text_cannot():
    session = Transcript()
    session.say("Go on.", parent="before-the-file")
    session.reply("Yes.", grow=100_000)
    recording = load(session.rows)
    assert recording.simulate(budget=50_000).turns[0].tokens == 50_000
    assert "20002 tokens" in finding(recording.simulate(budget=9000), "cannot-fit").message


def test_protected_content_that_cannot_fit():
    with pytest.raises(CannotFitError, match="need a budget of 150") as raised:
        assemble([HEAD, TASK, block("h", "history", 500)], 100, reserve=30)
    assert raised.value.needed == 150
    assert "120 tokens" in finding(load([{"blocks": [HEAD, TASK]}]).simulate(budget=100), "cannot-fit").message


def test_assembled_text_really_counts_within_the_budget():
    import tiktoken

    history = block("h", "history", text="plain words here " * 200 + "x7$Q9#" * 100)
    assembled = assemble([history], 300, policy="history-first", model="gpt-4o")
    assert 250 < len(tiktoken.get_encoding("o200k_base").encode(assembled.window[0].text)) == assembled.tokens <= 300


def test_a_policy_file():
    Path("mine.toml").write_text(
        'trade = ["history", "retrieval"]\nprotect = ["memory"]\nmin_score = 0.3\ndedupe = '
        'true\norder = "fold"\n[actions]\nhistory = "truncate"\n[caps]\nhistory = 70\n'
    )
    chunks = [block(f"d{score}", "retrieval", 10, score=score / 10) for score in (2, 6, 9, 7, 8)]
    twins = [
        block("bare", "history", 10, text="Same."),
        block("sourced", "retrieval", 10, text="Same.", score=0.5, source={"uri": "kb/1"}),
    ]
    assembled = assemble([HEAD, block("h", "history", 100), *twins, *chunks, TASK], 1000, policy="mine.toml")
    assert ids(assembled.window) == ["system", "h", "d9", "d7", "sourced", "d6", "d8", "task"]
    assert {each.block.id: each.reason for each in assembled.evicted} == {
        "bare": "duplicate",
        "d2": "score below the threshold",
        "h": "over budget",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("trad = []", "unknown key"),
        ('trade = ["histry"]', "'histry'"),
        ("v = 2", "newer"),
        ("[", "not valid TOML"),
        ("low = 2", "low and high"),
    ],
)
def test_a_bad_policy_file_is_named(content, message):
    Path("bad.toml").write_text(content)
    with pytest.raises(InspectorError, match=message):
        load_policy("bad.toml")


@pytest.mark.parametrize("policy", POLICIES.values(), ids=POLICIES)
def test_a_saved_policy_reads_back_the_same(policy):
    policy = policy._replace(budget=900, pin=('a "b"\n',))
    Path("saved.toml").write_text(policy_toml(policy))
    assert load_policy("saved.toml") == policy


def test_the_simulate_command():
    path = demo_path("r3")
    printed = run_json("simulate", path, "--budget", "12k", "--compare", "--sweep", "--save", "out.toml")
    assert printed["baseline"] == run_json("report", path)["summary"]
    assert printed["summary"]["cost_usd"] > printed["baseline"]["cost_usd"]
    assert [row["policy"] for row in printed["compare"]] == list(POLICIES)
    smallest = printed["smallest_lossless_budget"]
    assert [
        inspector.load(path).simulate(budget=budget).summary.decisions_lost > 0
        for budget in (smallest, int(smallest * 0.97))
    ] == [False, True]
    assert run_json("report", path, "--policy", "out.toml")["summary"] == printed["summary"]
    assert "| system |" in Path("out.design.md").read_text()
    assert run("simulate", path, "--budget", "12k", "--save", "out.toml").exit_code == 2
    assert "WHAT-IF" in run("show", write([{"blocks": SIX}]), "--budget", 110).output


@st.composite
def sessions(draw):
    """Turns that add, trim and replace blocks, with each call beside its result."""
    sizes, records, history = st.integers(1, 300), [], []
    for n in range(draw(st.integers(1, 12))):
        if draw(st.integers(0, 5)) == 0:
            history = history[draw(st.integers(0, len(history))) :]
        lane = draw(st.sampled_from(["history", "scratchpad", "memory", "pair", "pair"]))
        extra = {"pinned": draw(st.integers(0, 7)) == 0, "priority": draw(st.none() | st.integers(0, 100))}
        history.append(
            pair(n, draw(sizes))
            if lane == "pair"
            else [block(f"b{n}", lane, draw(sizes), text=prose(f"b{n}", 20), **extra)]
        )
        chunks = [
            block(f"d{k}", "retrieval", 40 * k + 5, score=k / 7) for k in draw(st.sets(st.integers(0, 6), max_size=3))
        ]
        head = block("system", "system", 50, text=f"Rules {draw(st.integers(0, 1))}.")
        records.append(
            {
                "blocks": [
                    head,
                    *chunks,
                    *(each for group in history for each in group),
                    block(f"q{n}", "task", draw(sizes)),
                ]
            }
        )
    return records


@given(
    sessions(),
    st.integers(60, 2500),
    st.integers(0, 50),
    st.sampled_from([name for name in POLICIES if name != "drop-head"]),
)
def test_no_policy_splits_a_pair_drops_what_is_protected_or_exceeds_the_budget(records, budget, reserve, policy):
    what_if = load(records).simulate(budget=budget, reserve=reserve, policy=policy)
    for record, turn in zip(records, what_if.turns, strict=True):
        held = {placed.block.id: placed.tokens for placed in turn.window}
        call_ids = [each.call_id for each in turn.window.blocks() if each.call_id]
        assert all(call_ids.count(call_id) == 2 for call_id in call_ids)
        for each in record["blocks"]:
            if each["lane"] in ("system", "task") or each.get("pinned"):
                assert held[each["id"]] == each["tokens"]
        assert turn.tokens + reserve == turn.needed > budget if turn.needed else turn.tokens + reserve <= budget
        assert len(held) == len(turn.window)
    assert not {"severed-pair", "system-evicted", "task-evicted", "over-budget"} & set(codes(what_if))


@given(sessions(), st.sampled_from(list(POLICIES)))
def test_with_room_for_everything_each_recorded_block_is_there(records, policy):
    for record, turn in zip(records, load(records).simulate(budget=10**6, policy=policy).turns, strict=True):
        assert {each["text"] for each in record["blocks"]} <= set(texts(turn))


def test_system_rules_that_the_client_trimmed_away_come_back():
    said = [block(f"h{n}", "history") for n in range(3)]
    what_if = load([{"blocks": [HEAD, *said[:2]]}, {"blocks": said}]).simulate(budget=9000)
    assert (ids(what_if.turns[1].window.blocks()), codes(what_if)) == (["system", "h0", "h1", "h2"], [])


def test_a_cut_in_unrecorded_history_is_named_and_not_quoted():
    session = Transcript()
    session.say("Go on.", parent="before-the-file")
    session.reply("Yes.", grow=100_000)
    session.say("More. " * 40)
    message = finding(load(session.done()).simulate(budget=50_000), "history-trimmed").message
    assert message.endswith("The prefix breaks at earlier conversation (not in the file).")


def test_a_long_what_if_reports_its_progress():
    session, shares = Session(write([{"blocks": [HEAD, TASK]}] * 2500), Options()), []
    session.read_all()
    assert (len(session.simulate(WhatIf(budget=500), shares.append).turns), shares) == (2500, [0.4, 0.8])
