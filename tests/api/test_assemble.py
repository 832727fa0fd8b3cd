from pathlib import Path

import pytest
import tiktoken

from inspector import Block, CannotFitError, InspectorError, Source, assemble
from tests.traces import assistant, block, load, prose, user

SIX = [
    block("system", "system", 29, priority=100, stable=True),
    block("task", "task", 19, priority=90),
    block("history", "history", 17, priority=70),
    block("memory", "memory", 22, priority=60, stable=True),
    block("good", "retrieval", 19, priority=50),
    block("poor", "retrieval", 23, priority=30),
]
HEAD = block("system", "system", 100)
TASK = block("task", "task", 20)


def ids(blocks):
    return [each.id for each in blocks]


def test_the_lowest_priority_goes_first_and_the_reserve_is_kept_free():
    assembled = assemble(SIX, 130, reserve=50)
    assert ids(assembled.window) == ["system", "task", "history"]
    assert [(each.block.id, each.lane, each.tokens, each.how, each.reason) for each in assembled.evicted] == [
        ("poor", "retrieval", 23, "dropped", "over budget"),
        ("good", "retrieval", 19, "dropped", "over budget"),
        ("memory", "memory", 22, "dropped", "over budget"),
    ]
    assert (assembled.tokens, assembled.budget, assembled.reserve) == (65, 130, 50)


def test_unchanged_blocks_come_back_as_the_callers_own_objects():
    rules = Block("system", "Be brief.", source={"uri": "kb/rules"})
    chunk = Block("retrieval", prose("A chunk", 100))
    assembled = assemble([rules, chunk, rules], 50)
    assert [each is rules for each in assembled.window] == [True, True]
    assert [each.block is chunk for each in assembled.evicted] == [True]


def test_a_cut_block_keeps_its_role_kind_and_name():
    reply = Block("history", prose("The plan", 100), role="assistant", kind="reply", name="Plan")
    assembled = assemble([reply], 40, policy="history-first")
    [cut] = assembled.window
    assert isinstance(cut, Block)
    assert (cut.role, cut.kind, cut.name, cut.text) == ("assistant", "reply", "Plan", reply.text[-160:])
    assert [(each.block, each.how, each.tokens) for each in assembled.evicted] == [(reply, "truncated", 60)]


def test_a_policy_can_pin_a_block_by_its_name():
    Path("mine.toml").write_text('pin = ["Plan"]\n')
    plan = Block("history", "First the ledger.", name="Plan", tokens=30)
    assert assemble([plan, Block("history", "Later.", tokens=30)], 40, policy="mine.toml").window == [plan]


def test_a_dict_comes_back_as_a_block():
    [given] = assemble([{"lane": "task", "text": "Hello.", "role": "user", "tokens": "3", "source": "kb/1"}], 9).window
    assert isinstance(given, Block)
    assert (given.text, given.role, given.tokens, given.source) == ("Hello.", "user", 3, Source(uri="kb/1"))


def test_a_loaded_window_can_be_assembled_again():
    turn = load([{"model": "m", "messages": [user("One?"), assistant("Two."), user("Three?")]}]).turns[-1]
    window = assemble(turn.window.blocks(), 100).window
    assert all(isinstance(each, Block) for each in window)
    assert [(each.role, each.kind, each.text) for each in window] == [
        ("user", "prompt", "One?"),
        ("assistant", "reply", "Two."),
        ("user", "prompt", "Three?"),
    ]


@pytest.mark.parametrize("kind", ["missing", "unheard-of"])
def test_no_kind_hides_a_blocks_text_from_the_count(kind):
    assert assemble([Block("history", prose("Words", 10), kind=kind)], 100).tokens == 10


def test_compact_leaves_a_placeholder_for_the_caller_to_replace():
    history = [Block("history", prose(f"Message {n}", 100)) for n in range(30)]
    assembled = assemble(history, 2000, policy="compact")
    placeholder, *kept = assembled.window
    assert isinstance(placeholder, Block)
    assert placeholder.kind == "summary"
    assert [each.block for each in assembled.evicted] + kept == history
    assert assembled.tokens == placeholder.tokens + 100 * len(kept)


def test_pack_skips_chunks_keeps_the_tail_and_the_head_and_asks_last():
    chunks = [block(name, "retrieval", size) for name, size in (("a", 100), ("huge", 900), ("c", 100))]
    history = block("h", "history", text="old " * 300 + "newest")
    output = block("o", "tool_output", text="first " + "row " * 400)
    window = assemble([HEAD, TASK, *chunks, history, output], 700, policy="pack").window
    assert ids(window) == ["system", "a", "c", "h", "o", "task"]
    assert window[3].text.endswith("newest")
    assert len(window[3].text) < 1200
    assert window[4].text.startswith("first")


def test_protected_content_that_cannot_fit():
    with pytest.raises(CannotFitError, match="need a budget of 150") as raised:
        assemble([HEAD, TASK, block("h", "history", 500)], 100, reserve=30)
    assert raised.value.needed == 150


def test_assembled_text_really_counts_within_the_budget():
    history = block("h", "history", text="plain words here " * 200 + "x7$Q9#" * 100)
    assembled = assemble([history], 300, policy="history-first", model="gpt-4o")
    assert 250 < len(tiktoken.get_encoding("o200k_base").encode(assembled.window[0].text)) == assembled.tokens <= 300


def test_a_block_that_the_caller_sized_is_cut_in_proportion():
    [cut] = assemble([Block("history", "x" * 1000, tokens=10)], 5, policy="history-first").window
    assert (len(cut.text), cut.tokens) == (500, 5)


def test_a_policy_file():
    Path("mine.toml").write_text(
        'trade = ["history", "retrieval"]\nprotect = ["memory"]\nmin_score = 0.3\ndedupe = true\norder = "fold"\n'
        '[actions]\nhistory = "truncate"\n[caps]\nhistory = 70\n'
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


def test_a_policy_file_supplies_the_budget_and_the_reserve_unless_they_are_given():
    Path("mine.toml").write_text("budget = 500\nreserve = 50\n")
    from_file = assemble(SIX, policy="mine.toml")
    given = assemble(SIX, 200, reserve=0, policy="mine.toml")
    assert [(each.budget, each.reserve) for each in (from_file, given)] == [(500, 50), (200, 0)]


@pytest.mark.parametrize(
    ("blocks", "options", "message"),
    [
        (SIX, {}, "needs a budget"),
        (SIX, {"budget": 0}, "needs a budget"),
        (SIX, {"budget": 100, "reserve": -1}, "reserve of 0 or more"),
        ([Block("sistem", "Be brief.")], {"budget": 100}, '"lane"'),
        ([Block("system", "Be brief.", source={"ttl": "soon"})], {"budget": 100}, '"ttl"'),
        (["Be brief."], {"budget": 100}, "a Block or a dict, not str"),
    ],
)
def test_bad_input_is_named(blocks, options, message):
    with pytest.raises(InspectorError, match=message):
        assemble(blocks, **options)


@pytest.mark.parametrize("budget", ["8k", True, float("nan")])
def test_a_budget_that_is_no_number_raises_our_error(budget):
    with pytest.raises(InspectorError, match="needs a budget"):
        assemble([Block("task", "Why?")], budget)


def test_a_share_of_a_window_is_rounded_down():
    assert assemble([Block("task", "Why?")], 0.8 * 8192).budget == 6553
