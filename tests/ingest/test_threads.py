from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.request_log import RequestLogReader
from inspector.ingest.providers import anthropic
from inspector.ingest.threads import ThreadFinder
from inspector.model.calls import ModelCall
from tests.ingest.providers.wire import fed
from tests.traces import (
    RULES,
    assistant,
    chat,
    claude,
    data,
    evicted,
    load,
    prose,
    text,
    texts,
    tool,
    tool_result,
    tool_use,
    user,
)


def placed(*calls):
    """The placement of each call, which is its messages or its messages and its reply."""
    factory = BlockFactory()
    finder = ThreadFinder()
    placements = []
    for call in calls:
        messages, said = call if isinstance(call, tuple) else (call, "")
        blocks = anthropic.request(factory, {"system": "Rules.", "messages": messages}).blocks
        placements.append(finder.place(blocks, ModelCall(reply=factory.text("assistant", said), model="m")))
    return placements


def places(*calls):
    return [(placement.thread, placement.rewound) for placement in placed(*calls)]


def threads(records):
    return [turn.thread.name for turn in load(records).turns]


def test_interleaved_conversations_are_told_apart_without_ids():
    title = claude([user(chat(1, "a")[0]["content"])], "Write a title.")
    records = [
        claude(chat(1, "a")),
        title,
        claude(chat(1, "b")),
        claude(chat(2, "a")),
        claude(chat(2, "b")),
        claude(chat(3, "a")),
    ]
    assert threads(records) == ["t1", "t2", "t3", "t1", "t3", "t1"]


def test_conversations_with_the_same_stock_replies_stay_apart():
    def talk(name, steps):
        return claude([user(f"Task {name}"), *[assistant("ok"), user("continue")] * steps])

    assert threads([talk(name, steps) for steps in range(4) for name in "ab"]) == ["t1", "t2"] * 4


def test_two_runs_of_the_same_prompt_are_two_threads():
    assert threads([claude(chat(n)) for n in (1, 2, 3, 1, 2)]) == ["t1"] * 3 + ["t2"] * 2


def test_a_thread_survives_a_new_system_prompt_a_trim_and_a_compaction():
    summary = user("Summary of the conversation so far: we talked about the ledger.")
    records = [
        claude(chat(1)),
        claude(chat(2), "Wholly new."),
        claude(chat(3)),
        claude(chat(4)[2:]),
        claude([summary, user("Go on.")]),
    ]
    turns = load(records).turns
    assert {turn.thread.name for turn in turns} == {"t1"}
    assert [how for _, how in evicted(turns[3])] == ["dropped"] * 2
    assert [how for _, how in evicted(turns[4])] == ["compacted"] * 5


def test_a_summary_with_no_known_wording_is_recognised_by_where_it_came_from():
    summary = prose("We spoke of ledgers", 40)
    asking = claude([*chat(2), assistant("Fine."), user("Summarise this.")], reply=[text(summary)])
    turns = load([claude(chat(1)), claude(chat(2)), asking, claude([user(f"Earlier: {summary}")])]).turns
    assert (turns[3].parent, turns[3].compacted) == (turns[2], True)


def test_conversations_that_share_a_canned_greeting_are_separate():
    greeting = [user("Hi"), assistant(prose("Welcome", 50))]
    in_turn = [claude([*greeting, *chat(n, topic)]) for topic in "ab" for n in (1, 2)]
    assert threads(in_turn) == ["t1", "t1", "t2", "t2"]
    assert threads([in_turn[at] for at in (0, 2, 1, 3)]) == ["t1", "t2", "t1", "t2"]


def test_a_side_call_that_carries_the_history_has_its_own_thread():
    def title(n):
        return claude([*chat(n), assistant("So."), user("A title?")], "Write titles.", model="claude-haiku-4-5")

    main = [claude(chat(n), tools=[tool("a")]) for n in (1, 2, 3)]
    assert threads([main[0], title(1), main[1], title(2), main[2]])[::2] == ["t1"] * 3
    assert threads([main[0], title(1)]) == ["t1", "t2"]


def test_a_window_of_the_task_and_the_last_exchange_is_one_thread():
    def step(n):
        exchange = [assistant([tool_use(f"c{n}")]), user([tool_result(f"c{n}", f"row {n}")])]
        return claude([user("Do it."), *(exchange if n else [])])

    assert threads([step(n) for n in range(4)]) == ["t1"] * 4


def test_lines_that_were_logged_out_of_order_stay_one_thread_with_no_loss():
    report = data([claude(chat(n), at=n) for n in (1, 2, 4, 3, 5)])
    assert {(turn["thread"], turn["cache"]["cause"], len(turn["evicted"])) for turn in report["turns"]} == {
        ("t1", None, 0)
    }


def test_a_summary_kept_in_the_system_text_is_a_compaction():
    folded = claude([user("Go on.")], f"{RULES}\n\nSummary of the earlier conversation:\nLedgers.")
    turn = load([claude(chat(1)), claude(chat(2)), folded]).turns[2]
    assert (turn.thread.name, [how for _, how in evicted(turn)], texts(turn)[0]) == (
        "t1",
        ["compacted"] * 3,
        RULES.rstrip(),
    )


def test_a_call_that_goes_back_is_a_rewind_and_what_it_abandoned_forks():
    retried = [*chat(2), assistant("Another answer."), user("Another question.")]
    found = places(chat(1), chat(2), chat(3), chat(4), retried, [*retried, assistant("Yes."), user("And?")])
    assert found == [("t1", False)] * 4 + [("t1", True), ("t1", False)]
    assert places(chat(1), chat(2), chat(3), chat(4), retried, chat(5))[-1] == ("t2", False)


def test_a_retry_of_the_same_request_is_no_rewind():
    assert places(chat(1), chat(1), chat(2), chat(2)) == [("t1", False)] * 4


def test_a_first_message_that_was_edited_goes_on():
    asked = prose("Explain the ledger", 100)
    edited = [user(f"{asked} Please."), assistant("So."), user("And?")]
    unrelated = [user(prose("Draw a cat", 100)), *edited[1:]]
    assert (places([user(asked)], edited)[1], places([user(asked)], unrelated)[1]) == (("t1", False), ("t2", False))


def test_a_quoted_summary_is_given_by_position_in_that_call_and_in_later_ones():
    summary = prose("We spoke of ledgers", 40)
    asking = ([*chat(2), assistant("Fine."), user("Summarise this.")], summary)
    after = [user(f"Earlier: {summary}"), user("Go on.")]
    placements = placed(chat(1), asking, after, [*after, assistant("Yes."), user("More.")])
    assert [(each.thread, list(each.summaries)) for each in placements] == [
        ("t1", []),
        ("t1", []),
        ("t1", [1]),
        ("t1", [1]),
    ]

    blocks = anthropic.request(BlockFactory(), {"system": "Rules.", "messages": after}).blocks
    assert [block.kind for block in placements[2].marked(blocks)] == ["text", "summary", "prompt"]
    assert [block.kind for block in blocks] == ["text", "prompt", "prompt"]


def test_a_summary_that_was_known_by_what_it_replaced_is_remembered():
    recap = user("A recap of it all: we spoke of the ledger, at length, and came to no conclusion.")
    compacted = [recap, *chat(4)[4:]]
    # Only the summary is left of the thread, which holds it together only if it is known as one.
    later = [recap, user("Something new.")]
    turns = fed(RequestLogReader, [claude(messages) for messages in (chat(1), chat(3), compacted, later)]).turns
    assert (turns[2].compacted, turns[3].thread.name) == (True, "t1")


def test_finders_that_share_numbers_give_no_name_twice():
    numbers = iter([7, 8])
    blocks = BlockFactory().text("user", "hi")
    assert [ThreadFinder(numbers).place(blocks, ModelCall()).thread for _ in range(2)] == ["t7", "t8"]
