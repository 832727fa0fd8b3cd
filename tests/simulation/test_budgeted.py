from hypothesis import given
from hypothesis import strategies as st

from inspector.assembly.policy import POLICIES
from tests.simulation.blocks import HEAD, TASK, ids, pair
from tests.traces import Transcript, block, chat, claude, codes, evicted, finding, load, prose, run, texts, write

SIX = [
    block("system", "system", 29, priority=100, stable=True),
    block("task", "task", 19, priority=90),
    block("history", "history", 17, priority=70),
    block("memory", "memory", 22, priority=60, stable=True),
    block("good", "retrieval", 19, priority=50),
    block("poor", "retrieval", 23, priority=30),
]


def simulate(blocks, budget, policy="priority", **options):
    return load([{"blocks": blocks}]).simulate(budget=budget, policy=policy, **options).turns[0]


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


def test_unrecorded_history_can_be_cut_and_unrecorded_system_text_cannot():
    session = Transcript()
    session.say("Go on.", parent="before-the-file")
    session.reply("Yes.", grow=100_000)
    recording = load(session.rows)
    assert recording.simulate(budget=50_000, policy="priority").turns[0].tokens == 50_000
    assert "20002 tokens" in finding(recording.simulate(budget=9000, policy="priority"), "cannot-fit").message


def test_a_cut_in_unrecorded_history_is_named_and_not_quoted():
    session = Transcript()
    session.say("Go on.", parent="before-the-file")
    session.reply("Yes.", grow=100_000)
    session.say("More. " * 40)
    what_if = load(session.done()).simulate(budget=50_000, policy="priority")
    message = finding(what_if, "history-trimmed").message
    assert message.endswith("The prefix breaks at earlier conversation (not in the file).")


def test_protected_content_that_cannot_fit_is_a_finding():
    assert "120 tokens" in finding(load([{"blocks": [HEAD, TASK]}]).simulate(budget=100), "cannot-fit").message


def test_a_simulated_window_is_labelled():
    assert "WHAT-IF" in run("show", write([{"blocks": SIX}]), "--budget", 110).output


def test_a_declared_budget_and_reserve_hold_unless_others_are_given():
    recording = load([{"blocks": SIX, "budget": 130, "reserve": 20}])
    (own,) = recording.simulate(policy="priority").turns
    assert (own.budget, own.reserve, own.tokens) == (130, 20, 106)
    assert recording.simulate(reserve=0).turns[0].tokens == 129


def test_max_tokens_is_not_taken_for_a_reserve():
    assert load([claude(chat(1), max_tokens=4000)]).simulate(budget=5000).turns[0].reserve == 0


def test_breakpoints_stay_after_the_system_text_and_at_the_end():
    (turn,) = load([claude(chat(5))]).simulate(budget=3700).turns
    assert len(turn.window) == 4
    assert [breakpoint.end for breakpoint in turn.breakpoints] == [1, 4]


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
