"""The shared-structure window against a plain list."""

from hypothesis import given
from hypothesis import strategies as st

from inspector.model.blocks import LANES, Block
from inspector.model.builder import Builder
from inspector.model.tokens import Tokenizer
from inspector.model.trace import Turn, Usage

BLOCKS = [Block(LANES[n % 8], f"block {n} " * (n % 7 + 1)) for n in range(60)]
EDITS = st.tuples(st.integers(0, 80), st.integers(0, 5), st.lists(st.sampled_from(BLOCKS), max_size=25))


@given(st.lists(st.tuples(st.lists(EDITS, max_size=8), st.none() | st.integers(1, 5000)), max_size=15))
def test_any_series_of_edits_gives_the_right_windows_sums_and_prefixes(steps):
    builder, blocks, expected = Builder(Tokenizer("estimate")), BLOCKS[:1], []
    for edits, reported in steps:
        for at, length, new in edits:
            blocks = [*blocks[:at], *new, *blocks[at + length :]] or BLOCKS[:1]
        builder.add(Turn(usage=reported and Usage(reported)), "main", blocks)
        expected.append(blocks)
    for turn, before, now in zip(builder.trace.turns, [[], *expected], expected, strict=False):
        shared = next(
            (at for at, (one, other) in enumerate(zip(before, now, strict=False)) if one is not other),
            min(len(before), len(now)),
        )
        assert turn.window.blocks() == now
        assert turn.change.shared == shared == (turn.window.shared_with(turn.parent.window) if turn.parent else 0)
        assert (
            sum(placed.tokens for placed in turn.window)
            == sum(turn.lanes.values())
            == (turn.usage.input if turn.usage else turn.tokens)
        )


def test_memory_follows_distinct_content_when_the_head_changes_and_the_history_slides():
    builder, history = Builder(Tokenizer("estimate")), [Block("history", f"message {n}") for n in range(1500)]
    for n in range(1000):
        builder.add(
            Turn(), "main", [Block("system", f"clock {n}"), *history[n : n + 500], Block("task", f"question {n}")]
        )
    tapes = {tape for turn in builder.trace.turns for tape, _, _ in turn.window.runs}
    assert sum(len(tape.blocks) for tape in tapes) < 500 * 1000 / 20
