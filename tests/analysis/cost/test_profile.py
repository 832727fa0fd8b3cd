from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.analysis.cost.profile import profile_of
from tests.analysis.cost.profiles import assert_adds_up, below, names, working_session
from tests.traces import (
    REAL,
    START,
    Transcript,
    assistant,
    block,
    chat,
    claude,
    load,
    needs_real_traces,
    one_of_each,
    prose,
    text,
    tool_result,
    tool_use,
    user,
    write,
)

MODEL = "claude-sonnet-4-6"
# Dollars for one token.
READ, WRITE, INPUT, OUTPUT = 0.3e-6, 3.75e-6, 3e-6, 15e-6


def turn(blocks, read, written, model=MODEL, **fields):
    usage = {"input": sum(each["tokens"] for each in blocks), "cache_read": read, "cache_write": written, "output": 10}
    return {"timestamp": START, "model": model, "blocks": blocks, "usage": usage, **fields}


def paid_by(inspection):
    """Dollars by block id, or by what belongs to no block."""
    paid = {}
    for charge in profile_of(inspection.report).charges:
        name = charge.block.id if charge.block else charge.blockless
        paid[name] = paid.get(name, 0) + charge.usd
    return paid


def test_a_block_pays_for_its_share_of_each_stretch():
    first = [block("rules", "system", 1000), block("doc", "retrieval", 400)]
    inspection = load([turn(first, 0, 1100), turn([*first, block("ask", "task", 50)], 1100, 320)])
    assert paid_by(inspection) == pytest.approx(
        {
            "rules": 1000 * WRITE + 1000 * READ,
            "doc": (100 * WRITE + 300 * INPUT) + (100 * READ + 300 * WRITE),
            "ask": 20 * WRITE + 30 * INPUT,
            "unseen-reply": 20 * OUTPUT,
        }
    )
    parts = {"read": 1100 * READ, "write": 1420 * WRITE, "input": 330 * INPUT, "output": 20 * OUTPUT}
    assert inspection.profile()["parts"] == pytest.approx(parts)


@st.composite
def traces(draw, models=(MODEL,)):
    """Windows that grow, lose blocks and change order, in two threads."""
    sizes = draw(st.lists(st.integers(0, 3000), min_size=1, max_size=14))
    lanes = st.sampled_from(["system", "retrieval", "history", "tool_output", "task"])
    pool = [block(f"b{n}", draw(lanes), size) for n, size in enumerate(sizes)]
    records = []
    for _ in range(draw(st.integers(1, 8))):
        blocks = draw(st.lists(st.sampled_from(pool), min_size=1, unique_by=lambda each: each["id"]))
        total = sum(each["tokens"] for each in blocks)
        read = draw(st.integers(0, total))
        model = draw(st.sampled_from(models))
        record = turn(blocks, read, draw(st.integers(0, total - read)), model, thread=draw(st.sampled_from("ab")))
        if draw(st.booleans()):
            del record["usage"]
        records.append(record)
    return records


@given(traces())
def test_the_running_sums_equal_a_walk_over_every_window(records):
    inspection = load(records)
    walked = {}
    for each in inspection.turns:
        bill = inspection.report.cost(each).bill
        prices = [READ] * bill.read_tokens + [WRITE] * bill.write_tokens + [INPUT] * each.tokens
        start = 0
        for _, held, tokens in each.window:
            if tokens:
                walked[held.id] = walked.get(held.id, 0) + sum(prices[start : start + tokens])
            start += tokens
    paid = paid_by(inspection)
    paid.pop("unseen-reply", None)
    assert paid == pytest.approx(walked)


@given(
    records=traces([MODEL] * 9 + ["house-model"]),
    by=st.permutations(["lane", "tool", "source", "prompt"]),
    budget=st.integers(2000, 20_000),
    policy=st.sampled_from([None, "priority", "compact"]),
)
def test_the_sum_is_the_bill_in_any_grouping_thread_and_what_if(records, by, budget, policy):
    for thread in (None, records[0]["thread"]):
        inspection = load(records, thread=thread)
        assert_adds_up(inspection, by=by)
        assert_adds_up(inspection.simulate(budget=budget, policy=policy), by=by[:2])
        assert_adds_up(inspection.simulate(fixes=["move-volatile"]))


@pytest.mark.parametrize("records", one_of_each().values(), ids=one_of_each())
def test_the_sum_is_the_bill_in_every_format(records):
    assert_adds_up(load(records))


@needs_real_traces
@pytest.mark.parametrize("path", sorted(REAL.glob("[cpw]*/*.jsonl")), ids=lambda path: path.name)
def test_the_sum_is_the_bill_on_real_traces(path):
    inspection = inspector.load(path)
    assert_adds_up(inspection)
    assert_adds_up(inspection.simulate(budget=max(inspection.summary.peak_tokens * 3 // 4, 1)))


def test_an_unknown_price_gives_tokens_carried_and_no_dollars():
    blocks = [block("rules", "system", 1000)]
    profile = load([turn(blocks, 0, 0), turn([*blocks, block("ask", "task", 50)], 0, 0, "house-model")]).profile()
    assert (profile["total_usd"], set(profile["parts"].values())) == (None, {None})
    lanes = [(lane["name"], lane["usd"], lane["carried"]) for lane in profile["tree"]["children"]]
    assert lanes == [("system", None, 2000), ("task", None, 50)]


def test_a_reply_in_a_request_log_is_one_block_that_pays_for_its_output_and_for_being_carried():
    call = tool_use("a", "Read", file_path="/a.py")
    messages = [user("Read it."), assistant([call]), user([tool_result("a", "1\tx = 1")])]
    inspection = load([claude(messages[:1], read=0, write=3000, reply=[call]), claude(messages, read=3000, write=40)])
    (charge,) = [each for each in profile_of(inspection.report).charges if each.block and each.block.kind == "call"]
    assert (charge.output, charge.write) == pytest.approx((9 * OUTPUT, charge.tokens * WRITE))
    assert charge.block in charge.turn.window.blocks()


def test_thinking_that_cannot_be_read_pays_for_the_output_that_the_text_does_not_explain():
    reply = [{"type": "thinking", "thinking": "", "signature": "sealed"}, text(prose("The answer", 100))]
    record = claude(chat(1), read=0, write=3000, reply=reply)
    record["response"]["usage"]["output_tokens"] = 1000
    tree = load([record]).profile(by="tool")["tree"]
    assert below(tree, "thinking")["usd"] == pytest.approx(900 * OUTPUT, rel=0.02)


def test_the_servers_own_calls_are_a_node_of_their_own():
    record = claude(chat(1), read=0, write=3000)
    usage = record["response"]["usage"]
    usage["iterations"] = [
        {"type": "compaction", "input_tokens": 50_000, "output_tokens": 100},
        {"type": "message", **usage},
    ]
    inspection = load([record])
    assert_adds_up(inspection)
    assert paid_by(inspection)["other-calls"] == pytest.approx(50_000 * INPUT + 100 * OUTPUT)


@pytest.mark.parametrize(("model", "is_split"), [(MODEL, True), ("house-model", False)])
def test_what_the_provider_says_it_charged_is_what_is_shared(model, is_split):
    record = claude(chat(1), read=0, write=3000, model=model)
    record["response"]["usage"] |= {"cost": 0.25, "is_byok": False}
    inspection = load([record])
    assert_adds_up(inspection)
    profile = inspection.profile()
    assert (profile["total_usd"], profile["parts"]["write"] is not None) == (0.25, is_split)
    assert names(profile["tree"])[0] == "system"


def test_a_what_if_names_the_summaries_that_it_adds_and_one_that_changes_nothing_is_the_recording():
    session = Transcript()
    for n in range(12):
        session.say(prose(f"Step {n}", 12_000))
        session.reply("Done.", grow=12_000)
        session.cached = 0 if n == 5 else session.cached  # A miss that no prediction has.
    recording = load(session.rows)
    assert "calls that write summaries (simulated)" in names(recording.simulate(budget=120_000).profile()["tree"])
    assert recording.simulate().profile()["tree"] == recording.profile()["tree"]


def test_one_turn_has_its_own_cost_sizes_and_lanes():
    inspection = load(working_session())
    fifth = inspection.turns[4]
    profile = inspection.profile(turn=5)
    lanes = {lane["name"]: lane["tokens"] for lane in profile["tree"]["children"]}
    assert lanes == {lane: tokens for lane, tokens in fifth.lanes.items() if tokens}
    assert sum(lane["usd"] for lane in profile["tree"]["children"]) == pytest.approx(inspection.report.cost(fifth).paid)


def test_a_block_is_under_the_prompt_that_it_came_for():
    tree = load(working_session()).profile(by="prompt,tool")["tree"]
    assert set(names(below(tree, "turn 1: Explain the ledger."))) == {"Read", "replies", "user prompts"}
    assert set(names(below(tree, "turn 4: Now test it."))) == {
        "Edit",
        "Bash",
        "tracker (MCP)",
        "replies",
        "user prompts",
    }
    assert names(below(tree, "before the first prompt")) == ["system prompt and tools (not in the file)"]


def test_retrieved_text_is_under_the_question_that_follows_it():
    records = [turn([block(f"doc{n}", "retrieval", 90), block(f"ask{n}", "task", 9)], 0, 0) for n in (1, 2)]
    assert names(below(load(records).profile(by="prompt,source")["tree"], "turn 2: ask2"))[0] == "doc2"


def test_a_sub_agent_works_under_the_prompt_of_the_user():
    rows = working_session()
    helper = Transcript(isSidechain=True, timestamp=START + len(rows))
    helper.say("Look around.")
    helper.use("Glob", "a.py", pattern="*.py")
    write(helper.done(), Path("session/subagents/agent-a.jsonl"))
    tree = inspector.load(write(rows, "session.jsonl")).profile(by="prompt,tool")["tree"]
    assert "Glob" in names(below(tree, "turn 4: Now test it."))
