import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import inspector
from inspector import Block, InspectorError, Recorder, Source, assemble
from tests.api.test_assemble import SIX
from tests.traces import START, block, codes, evicted, texts


def written(path="trace.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_it_writes_what_assemble_returns_and_an_unchanged_block_only_once():
    with Recorder("trace.jsonl") as recorder:
        for budget in (130, 110, 130):
            recorder.record(assemble(SIX, budget), answer="Yes.")
    inspection = inspector.load("trace.jsonl")
    assert [(turn.tokens, turn.budget, evicted(turn)) for turn in inspection.turns] == [
        (129, 130, []),
        (106, 110, [("poor", "dropped")]),
        (129, 130, []),
    ]
    assert Path("trace.jsonl").read_text().count("The text of") == len(SIX)
    assert "silent-eviction" not in codes(inspection)


def test_blocks_with_no_id_are_written_once_and_keep_their_identity():
    with Recorder("trace.jsonl") as recorder:
        for minute in (1, 2):
            recorder.record([Block("system", f"It is 09:0{minute}."), Block("memory", "Unchanged words.")])
    cache = inspector.load("trace.jsonl").to_dict()["turns"][1]["cache"]
    assert (cache["cause"], cache["block"], Path("trace.jsonl").read_text().count("Unchanged")) == (
        "volatile-text",
        "System: It is 09:02.",
        1,
    )


def test_a_truncated_block_round_trips():
    blocks = [block("h", "history", text="word " * 400), block("q", "task", 10)]
    with Recorder("trace.jsonl") as recorder:
        for _ in range(2):
            recorder.record(assemble(blocks, 110, policy="history-first"))
    inspection = inspector.load("trace.jsonl")
    assert [[(each.tokens, each.how) for each in turn.evicted] for turn in inspection.turns] == [
        [(400, "truncated")],
        [],
    ]
    assert [turn.tokens for turn in inspection.simulate(budget=9000).turns] == [510, 510]


def test_sources_take_datetimes():
    now = datetime.now(UTC)
    with Recorder("trace.jsonl") as recorder:
        recorder.record(
            [
                block("a", "retrieval", source={"expires_at": now - timedelta(hours=1)}),
                Block("retrieval", "b", source=Source(ttl=60)),
            ]
        )
    assert [each["block"] for each in inspector.load("trace.jsonl").to_dict()["stale"]] == ["a"]


def test_threads_may_share_a_recorder_and_an_id():
    def agent(name):
        for step in range(30):
            recorder.record(
                [block("rules", "system", text=f"Rules of {name}"), block("q", "task", text=f"Step {step}")],
                thread=name,
            )

    with Recorder("trace.jsonl") as recorder, ThreadPoolExecutor(8) as pool:
        list(pool.map(agent, "abcdefgh"))
    turns = inspector.load("trace.jsonl").turns
    assert len(turns) == 240
    assert all(texts(turn)[0] == f"Rules of {turn.thread.name}" for turn in turns)


def test_a_bad_call_is_refused_and_spoils_nothing():
    with Recorder("trace.jsonl") as recorder:
        with pytest.raises(InspectorError, match="lane"):
            recorder.record([block("a", "system"), block("b", "nowhere")])
        with pytest.raises(InspectorError, match="prompt_tokens"):
            recorder.record([block("a", "system")], usage={"prompt_tokens": 5})
        recorder.record([block("a", "system")])
    assert [texts(turn) for turn in inspector.load("trace.jsonl").turns] == [["The text of a."]]


@pytest.mark.parametrize("policy", ["priority", "history-first"])
def test_an_agent_that_offers_its_whole_history_records_what_the_simulator_predicts(policy):
    offers = [
        [*(block(f"h{k}", "history", text=f"Message {k}. " * 36) for k in range(n)), block("q", "task", 10)]
        for n in range(8)
    ]
    with Recorder("shipped.jsonl") as shipped, Recorder("whole.jsonl") as whole:
        for blocks in offers:
            shipped.record(assemble(blocks, 350, policy=policy))
            whole.record(blocks)
    recorded, unlimited = inspector.load("shipped.jsonl"), inspector.load("whole.jsonl")
    assert recorded.summary.evicted_tokens == unlimited.simulate(budget=350, policy=policy).summary.evicted_tokens
    assert [turn.tokens for turn in recorded.simulate(budget=9000).turns] == [turn.tokens for turn in unlimited.turns]


def test_a_line_holds_what_was_given_and_nothing_else():
    rules = Block("system", "Be brief.", id="rules", stable=True, source={"uri": "kb/1", "ttl": 60})
    gone = block("old", "history", text="Hello.", how="truncated", lost=3, reason="too long")
    with Recorder("trace.jsonl", model="usual") as recorder:
        recorder.record([rules], timestamp=START)
        recorder.record(
            [rules],
            answer="Yes.",
            usage={"input": 9},
            evicted=[gone, Block("retrieval", "A chunk.", id="doc")],
            budget=100,
            reserve=10,
            model="other",
            thread="side",
            timestamp=datetime.fromisoformat("2026-08-29T12:40:00+02:00"),
        )
    whole = {"id": "rules", "lane": "system", "text": "Be brief.", "stable": True, "source": {"uri": "kb/1", "ttl": 60}}
    assert written() == [
        {"v": 1, "timestamp": START, "model": "usual", "thread": "main", "blocks": [whole]},
        {
            "v": 1,
            "timestamp": "2026-08-29T10:40:00+00:00",
            "model": "other",
            "thread": "side",
            "budget": 100,
            "reserve": 10,
            "answer": "Yes.",
            "usage": {"input": 9},
            "blocks": [{"id": "rules"}],
            "evicted": [gone, {"id": "doc", "lane": "retrieval", "text": "A chunk.", "reason": "", "how": "dropped"}],
        },
    ]


def test_a_line_that_could_not_be_written_leaves_no_block_to_repeat():
    with Recorder("trace.jsonl") as recorder:
        with pytest.raises(TypeError):
            recorder.record([block("a", "system")], answer=object())
        recorder.record([block("a", "system")])
    assert [line["blocks"] for line in written()] == [[block("a", "system")]]


def test_a_loaded_turn_can_be_recorded_again():
    with Recorder("first.jsonl") as recorder:
        recorder.record(assemble(SIX, 110))
    turn = inspector.load("first.jsonl").turns[0]
    with Recorder("second.jsonl") as recorder:
        recorder.record(turn.window.blocks(), evicted=turn.evicted)
    [first] = written("first.jsonl")
    [second] = written("second.jsonl")
    assert (second["blocks"], second["evicted"]) == (first["blocks"], first["evicted"])


def window_of(name):
    return [Block("system", f"The rules of {name}.", id="rules"), Block("memory", "Both know this.")]


@pytest.mark.parametrize(
    "rotate", [lambda path: path.rename("old.jsonl"), Path.unlink, lambda path: path.write_text("")]
)
def test_a_file_that_was_rotated_stands_by_itself(rotate):
    with Recorder("trace.jsonl") as recorder:
        recorder.record(window_of("a"))
        rotate(Path("trace.jsonl"))
        recorder.record(window_of("a"))
        recorder.record(window_of("a"))
    assert [texts(turn) for turn in inspector.load("trace.jsonl").turns] == [["The rules of a.", "Both know this."]] * 2


def test_two_recorders_on_one_file_keep_their_own_blocks():
    with Recorder("trace.jsonl") as one, Recorder("trace.jsonl") as other:
        for name in "abbaab":
            (one if name == "a" else other).record(window_of(name), thread=name)
    turns = inspector.load("trace.jsonl").turns
    assert [texts(turn) for turn in turns] == [[f"The rules of {name}.", "Both know this."] for name in "abbaab"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_inspector_error():
    with Recorder("/dev/full") as recorder, pytest.raises(InspectorError, match="No space left"):
        recorder.record(window_of("a"))
