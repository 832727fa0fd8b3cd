import pytest

from inspector import InspectorError
from tests.traces import START, block, data, evicted, load, run, run_json, texts, write

RULES = block("rules", "system", 100)


def test_only_lane_and_text_are_required_and_sizes_are_estimated():
    report = data([{"blocks": [{"lane": "system", "text": "x" * 10}, {"lane": "task", "text": "日本語のテキ"}]}])
    turn = report["turns"][0]
    assert (turn["lanes"]["system"], turn["lanes"]["task"], turn["basis"]) == (3, 4, "estimated")
    assert (report["tokenizer"], turn["usage"], turn["timestamp"]) == ("estimate", None, None)
    assert (report["summary"]["cache_hit_rate"], report["summary"]["cost_usd"]) == (None, None)


def test_an_id_alone_repeats_the_last_block_with_that_id():
    turns = load(
        [{"blocks": [block("a", "system", text=words)]} for words in ("one", "two")] + [{"blocks": [{"id": "a"}]}]
    ).turns
    assert texts(turns[2]) == ["two"]


def test_an_openai_model_is_counted_by_tiktoken_unless_the_tokenizer_is_pinned():
    records = [{"model": "gpt-4o", "blocks": [{"lane": "task", "text": "internationalization"}]}]
    assert (data(records)["tokenizer"], data(records)["turns"][0]["tokens"]) == ("o200k_base", 2)
    assert data(records, tokenizer="estimate")["turns"][0]["tokens"] == 5
    with pytest.raises(InspectorError, match="unknown tokenizer"):
        load(records, tokenizer="nope")


def test_lanes_add_up_to_reported_usage_and_old_blocks_keep_their_size():
    first = [block("rules", "system", text="r" * 400), block("q", "task", text="q" * 400)]
    second = [first[0], block("h", "history", text="q" * 400), block("q2", "task", text="z" * 40)]
    turns = data([{"blocks": first, "usage": {"input": 300}}, {"blocks": second, "usage": {"input": 317}}])["turns"]
    assert {lane: size for lane, size in turns[1]["lanes"].items() if size} == {
        "system": 150,
        "history": 150,
        "task": 17,
    }
    assert turns[1]["evicted"] == []


def test_a_prompt_that_shrinks_unseen_gives_way_in_the_scratchpad():
    blocks = [block("rules", "system", text="r" * 400), block("notes", "scratchpad", text="n" * 400)]
    lanes = data([{"blocks": blocks, "usage": {"input": size}} for size in (200, 140)])["turns"][1]["lanes"]
    assert (lanes["system"], lanes["scratchpad"]) == (100, 40)


def test_each_way_of_leaving_is_named():
    long = "A line of history that matters. " * 20
    before = [
        RULES,
        block("h", "history", text=long),
        block("out", "tool_output", text="data " * 99),
        block("doc", "retrieval"),
    ]
    after = [RULES, block("h", "history", text=long[300:]), block("out", "tool_output", text="[cleared]")]
    summarised = [RULES, block("summary", "history")]
    turns = load([{"blocks": blocks} for blocks in (before, after, summarised)]).turns
    assert evicted(turns[1]) == [("h", "truncated"), ("out", "cleared"), ("doc", "dropped")]
    assert evicted(turns[2]) == [("h", "compacted"), ("out", "compacted")]


def test_an_answered_question_that_gives_way_to_the_next_is_no_eviction():
    report = data([{"blocks": [RULES, block(name, "task")]} for name in ("q1", "q2")])
    assert (report["turns"][1]["evicted"], report["findings"]) == ([], [])


@pytest.mark.parametrize(
    "stamp",
    [
        START,
        START * 1000,
        str(START),
        "2026-08-29T10:40:00Z",
        "2026-08-29 12:40:00+02:00",
        "2026-08-29T10:40:00",
        "2026/08/29 10:40:00",
        "2026-08-29 10:40:00 UTC",
        "Sat, 29 Aug 2026 10:40:00 GMT",
    ],
)
def test_spellings_of_a_time(stamp):
    assert data([{"timestamp": stamp, "blocks": [RULES]}])["turns"][0]["timestamp"] == "2026-08-29T10:40:00Z"


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({"v": 2, "blocks": [RULES]}, "version 2 is newer"),
        ({"blocks": [{"lane": "sistem", "text": "x"}]}, '"lane" is not one of'),
        ({"blocks": [{"id": "never-seen"}]}, "no earlier block has that id"),
        ({"blocks": [block("a", "task", -5)]}, '"tokens" is not a whole number'),
        ({"blocks": [RULES], "timestamp": "01/02/2026"}, '"timestamp" is not a time'),
    ],
)
def test_a_bad_turn_is_named_and_the_rest_is_kept(record, reason):
    report = data([{"blocks": [RULES]}, record, {"blocks": [RULES]}])
    assert [turn["line"] for turn in report["turns"]] == [1, 3]
    assert report["skipped"][0]["line"] == 2
    assert reason in report["skipped"][0]["reason"]


def test_show_gives_one_window_and_what_changed():
    path = write(
        [{"blocks": [block("rules", "system", 5, text=f"It is 09:0{n}."), block("q", "task", 2)]} for n in (1, 2)]
    )
    shown = run_json("show", path, "--turn", 2)
    assert shown["blocks"][0] == {"id": "rules", "lane": "system", "tokens": 5, "text": "It is 09:02."}
    assert shown["changed"] == [{"block": "rules", "offset": 10}]
    assert "+ It is 09:02." in run("show", path, "--turn", 2).output
    assert (run("show", path, "--turn", 3).exit_code, run("show", path, "--thread", "x").exit_code) == (2, 2)
