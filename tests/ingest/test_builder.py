"""The shared-structure window against a plain list, and what the builder adds to a block."""

from hypothesis import given
from hypothesis import strategies as st

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.model.blocks import LANES, on_line
from inspector.model.calls import ModelCall, Usage
from inspector.model.tokens import Tokenizer

FACTORY = BlockFactory()


def plain(lane, text):
    return FACTORY.block(text, lane=lane, kind="text", role="")


def new_builder():
    return Builder(Tokenizer("estimate"))


BLOCKS = [plain(LANES[n % 8], f"block {n} " * (n % 7 + 1)) for n in range(60)]
EDITS = st.tuples(st.integers(0, 80), st.integers(0, 5), st.lists(st.sampled_from(BLOCKS), max_size=25))


@given(st.lists(st.tuples(st.lists(EDITS, max_size=8), st.none() | st.integers(1, 5000)), max_size=15))
def test_any_series_of_edits_gives_the_right_windows_sums_and_prefixes(steps):
    builder = new_builder()
    blocks = BLOCKS[:1]
    before = []
    for edits, reported in steps:
        for at, length, new in edits:
            blocks = [*blocks[:at], *new, *blocks[at + length :]] or BLOCKS[:1]
        turn = builder.add_whole(ModelCall(usage=Usage(input=reported) if reported else None), "main", blocks)
        differing = (at for at, (one, other) in enumerate(zip(before, blocks, strict=False)) if one is not other)
        shared = next(differing, min(len(before), len(blocks)))
        assert turn.window.blocks() == blocks
        assert turn.change.shared == shared == (turn.window.shared_with(turn.parent.window) if turn.parent else 0)
        assert sum(placed.tokens for placed in turn.window) == sum(turn.lanes.values()) == (reported or turn.tokens)
        before = blocks


def test_memory_follows_distinct_content_when_the_head_changes_and_the_history_slides():
    builder = new_builder()
    history = [plain("history", f"message {n}") for n in range(1500)]
    for n in range(1000):
        window = [plain("system", f"clock {n}"), *history[n : n + 500], plain("task", f"question {n}")]
        builder.add_whole(ModelCall(), "main", window)
    tapes = {tape for turn in builder.trace.turns for tape, _, _ in turn.window.runs}
    assert sum(len(tape.blocks) for tape in tapes) < 500 * 1000 / 20


def test_equal_results_share_their_content_and_answer_their_own_calls():
    calls = [FACTORY.call("call_0", "write", {"path": name}) for name in ("a.py", "b.py")]
    result = FACTORY.result("call_0", ["ok"])
    turn = new_builder().add_whole(ModelCall(), "main", [calls[0], result, calls[1], result])
    first, second = turn.window.blocks()[1::2]
    assert [first.call, second.call] == calls
    assert first.content is second.content
    assert result.call is None


def test_content_that_is_sent_again_stays_the_occurrence_that_it_was():
    builder = new_builder()
    builder.add_whole(ModelCall(), "main", on_line(FACTORY.text("user", "Hello."), 1))
    again = on_line([*FACTORY.text("user", "Hello."), *FACTORY.text("assistant", "Yes?")], 2)
    turn = builder.add_whole(ModelCall(), "main", again)
    assert [block.line for block in turn.window.blocks()] == [1, 2]


def test_a_message_is_a_summary_only_in_the_thread_where_it_replaced_history():
    builder = new_builder()
    old = [plain("history", f"old {n}") for n in range(3)]
    recap, kept = plain("history", "A recap of the work."), plain("history", "kept")
    builder.add_whole(ModelCall(), "a", [*old, kept])
    compacted = builder.add_whole(ModelCall(), "a", [recap, kept])
    elsewhere = builder.add_whole(ModelCall(), "b", [recap])
    assert (compacted.compacted, compacted.window[0].block.kind) == (True, "summary")
    assert elsewhere.window[0].block.kind == "text"
