import pytest

from inspector import InspectorError
from inspector.ingest.formats.native import NativeReader
from inspector.ingest.formats.reader import Score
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
        ({"v": "private", "blocks": [RULES]}, '"v" is not a whole number'),
        ({"blocks": "private"}, 'no list of "blocks"'),
        ({"blocks": ["private"]}, "a block is not an object"),
        ({"blocks": [{"id": ["private"]}]}, "no earlier block has that id"),
        ({"blocks": [RULES], "budget": ["private"]}, '"budget" is not a whole number'),
        ({"blocks": [RULES], "usage": {"output": "private"}}, '"output" is not a whole number'),
        ({"blocks": [RULES], "evicted": 5}, '"evicted" is not a list'),
        ({"blocks": [RULES], "evicted": [["private"]]}, '"evicted" is neither an id nor an object'),
        ({"blocks": [RULES], "evicted": [{"id": "a", "lost": "private"}]}, '"lost" is not a whole number'),
    ],
)
def test_a_bad_turn_is_named_and_the_rest_is_kept(record, reason):
    report = data([{"blocks": [RULES]}, record, {"blocks": [RULES]}])
    assert [turn["line"] for turn in report["turns"]] == [1, 3]
    assert report["skipped"][0]["line"] == 2
    assert reason in report["skipped"][0]["reason"]
    assert "private" not in report["skipped"][0]["reason"]


def test_show_gives_one_window_and_what_changed():
    path = write(
        [{"blocks": [block("rules", "system", 5, text=f"It is 09:0{n}."), block("q", "task", 2)]} for n in (1, 2)]
    )
    shown = run_json("show", path, "--turn", 2)
    assert shown["blocks"][0] == {
        "id": "rules",
        "lane": "system",
        "tokens": 5,
        "text": "It is 09:02.",
        "source": None,
        "score": None,
    }
    assert shown["changed"] == [{"block": "rules", "offset": 10}]
    assert "+ It is 09:02." in run("show", path, "--turn", 2).output
    assert (run("show", path, "--turn", 3).exit_code, run("show", path, "--thread", "x").exit_code) == (2, 2)


def test_a_good_block_in_a_bad_turn_can_still_be_repeated():
    turns = load([{"blocks": [{"lane": "nowhere"}, RULES]}, {"blocks": [{"id": "rules"}]}]).turns
    assert [(turn.line, texts(turn)) for turn in turns] == [(2, [RULES["text"]])]


def test_a_turn_is_read_leniently():
    record = {
        "v": "1",
        "id": 4,
        "thread": 2,
        "model": "",
        "timestamp": "",
        "budget": "4000",
        "reserve": 10.9,
        "latency_ms": "250",
        "usage": {"input": "300", "cache_read": "", "output": 7},
        "answer": {"ok": True},
        "evicted": "",
        "unknown": [],
        "blocks": [RULES],
    }
    [turn] = load([record]).turns
    assert (turn.id, turn.thread.name, turn.model, turn.time) == ("4", "2", None, None)
    assert (turn.budget, turn.reserve, turn.latency, turn.answer) == (4000, 10, 0.25, '{"ok":true}')
    assert (turn.usage.input, turn.usage.cache_read, turn.usage.output) == (300, None, 7)


@pytest.mark.parametrize("usage", [{"input": 0, "output": 7}, {"output": 7}, "none"])
def test_usage_with_no_input_is_no_usage(usage):
    assert load([{"blocks": [RULES], "usage": usage}]).turns[0].usage is None


def test_a_number_and_its_digits_are_one_id():
    turns = load([{"blocks": [block(7, "system")]}, {"blocks": [{"id": "7"}]}]).turns
    assert texts(turns[1]) == ["The text of 7."]


@pytest.mark.parametrize("field", [{"lane": "memory"}, {"priority": 5}, {"source": "kb/1"}])
def test_the_same_text_with_another_field_is_declared_anew_and_stored_once(field):
    entry = block("doc", "retrieval")
    turns = load([{"blocks": [entry]}, {"blocks": [entry | field]}, {"blocks": [{"id": "doc", "pinned": True}]}]).turns
    first, second, third = (turn.window.blocks()[0] for turn in turns)
    [name] = field
    assert getattr(first, name) != getattr(second, name) == getattr(third, name)
    assert (second.pinned, third.pinned) == (False, True)
    assert first.text is second.text is third.text
    assert [(turn.change.shared, list(turn.evicted)) for turn in turns[1:]] == [(1, []), (1, [])]


def test_a_block_knows_the_line_and_the_place_that_brought_it_in():
    question = block("q", "task")
    records = [{"blocks": [RULES, question]}, {"blocks": [{"id": "rules"}, block("h", "history"), question]}]
    window = load(records).turns[1].window
    assert [(each.id, each.line, each.part) for each in window.blocks()] == [("rules", 1, 0), ("h", 2, 1), ("q", 1, 1)]


@pytest.mark.parametrize(
    ("words", "how", "for_space"),
    [
        ({}, "dropped", True),
        ({"how": "Cleared"}, "cleared", True),
        ({"reason": "summarised"}, "compacted", True),
        ({"how": "truncate", "reason": "not compacted"}, "truncated", True),
        ({"reason": "Stale copy"}, "dropped", False),
    ],
)
def test_how_a_block_left_is_read_from_the_agents_words(words, how, for_space):
    turn = load([{"blocks": [RULES]}, {"blocks": [], "evicted": [{"id": "rules", **words}]}]).turns[1]
    assert [(each.how, each.for_space, each.tokens, each.declared) for each in turn.evicted] == [
        (how, for_space, 100, True)
    ]
    assert turn.compacted == (how == "compacted")


@pytest.mark.parametrize("listed", [["rules"], [{"id": "rules"}], {"rules": "over budget"}])
def test_spellings_of_an_evicted_id(listed):
    [eviction] = load([{"blocks": [RULES]}, {"blocks": [], "evicted": listed}]).turns[1].evicted
    assert (eviction.block.text, eviction.declared) == (RULES["text"], True)


def test_an_evicted_block_that_no_window_held_is_taken_for_a_chunk():
    [eviction] = load([{"blocks": [RULES], "evicted": [{"id": "doc", "tokens": 40}]}]).turns[0].evicted
    assert (eviction.block.id, eviction.lane, eviction.tokens, eviction.block.line) == ("doc", "retrieval", 40, 1)


def test_after_a_truncation_the_id_names_the_part_that_stayed():
    whole = {"id": "h", "text": "Start and end.", "how": "truncated", "lost": 2}
    turns = load(
        [{"blocks": [block("h", "history", text="end.")], "evicted": [whole]}, {"blocks": [{"id": "h"}]}]
    ).turns
    assert [(each.block.text, each.lane, each.tokens) for each in turns[0].evicted] == [
        ("Start and end.", "history", 2)
    ]
    assert texts(turns[1]) == ["end."]


def test_an_evicted_result_is_still_named_after_its_call():
    call = {"lane": "history", "text": '{"query": "refunds"}', "call_id": "c1", "tool": "search"}
    result = {"lane": "tool_output", "text": "Five days.", "call_id": "c1"}
    turns = data([{"blocks": [call, result]}, {"blocks": [call], "evicted": [result]}])["turns"]
    assert [each["block"] for each in turns[1]["evicted"]] == ["search refunds"]


@pytest.mark.parametrize(
    ("record", "score"),
    [
        ({"blocks": [{"lane": "task"}]}, Score.CERTAIN),
        ({"blocks": [{"id": "rules"}]}, Score.CERTAIN),
        ({"blocks": []}, Score.CERTAIN),
        ({"v": 2}, Score.POSSIBLE),
        ({"v": 1}, Score.NO),
        ({"v": [], "blocks": "none"}, Score.NO),
        ({"blocks": [{"type": "section"}]}, Score.NO),
        ({"blocks": [5]}, Score.NO),
    ],
)
def test_score(record, score):
    assert NativeReader.score([{"comment": "A heading."}, record]) == score


def test_the_preview_is_the_first_task_whatever_comes_before_it():
    odd = [{"blocks": 5}, {"blocks": [None, RULES, {"lane": "task", "text": []}]}]
    assert NativeReader.preview(odd).prompt == ""
    assert NativeReader.preview([*odd, {"blocks": [block("q", "task"), block("r", "task")]}]).prompt == "The text of q."
