import pytest

import inspector
from tests.ingest.reading import append, lines_of, loaded, read_all, recorded, skipped
from tests.traces import Transcript, data, evicted, load, run_json, text, texts, user, write


def test_claude_code_rows_of_one_reply_are_one_call_and_the_rest_is_unrecorded():
    session = Transcript()
    session.rows.append({"type": "something-new"})
    session.say("x" * 40)
    session.reply({"type": "thinking", "thinking": "Hm."}, "Yes.")
    session.row("assistant", message={"id": "s", "model": "<synthetic>", "content": [text("API error")]})
    report = data(session.rows)
    (turn,) = report["turns"]
    assert (turn["lanes"]["task"], turn["lanes"]["unrecorded"], turn["usage"]["output"], report["skipped"]) == (
        10,
        20_090,
        20,
        [],
    )


def test_micro_compaction_clears_results_whose_text_stays_in_the_file():
    session = Transcript()
    session.say("Go.")
    session.use("Bash", "secret output " * 50, command="ls")
    session.reply("Seen.")
    session.row("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["toolu_1"]})
    inspection = load(session.done())
    assert [how for _, how in evicted(inspection.turns[2])] == ["cleared"]
    assert inspection.find("secret output").present[0].left_by == "cleared"


def test_a_sub_agents_file_is_a_thread_that_counts_by_itself():
    main, helper = Transcript(), Transcript(isSidechain=True)
    main.say("Main.")
    main.reply("One.")
    helper.say("Help.")
    path = write(main.done(), "session.jsonl")
    write(helper.done(), "session/subagents/agent-abc.jsonl")
    assert [(turn.thread.name, turn.number) for turn in inspector.load(path).turns] == [
        ("main", 1),
        ("main", 2),
        ("agent-abc", 1),
    ]
    assert run_json("show", path, "--thread", "agent-abc", "--turn", 1)["blocks"][1]["text"] == "Help."
    assert run_json("show", path, "--turn", 1)["blocks"][1]["text"] == "Main."


def test_a_summary_row_is_a_compaction_even_if_its_boundary_row_is_lost():
    session = Transcript()
    session.say("Old.")
    session.reply("Yes.")
    session.compact("In short.")
    turn = load([row for row in session.done() if row["type"] != "system"]).turns[1]
    assert (texts(turn), turn.compacted) == (["In short."], True)


@pytest.mark.parametrize(("flags", "kinds"), [((False, True), ["prompt", "note"]), ((True, False), ["note", "prompt"])])
def test_a_meta_row_is_a_note_and_a_typed_prompt_with_the_same_text_is_not(flags, kinds):
    session = Transcript()
    for is_meta in flags:
        session.say("Continue.", isMeta=is_meta)
        session.reply("Yes.")
    window = recorded(session.rows).turns[-1].window.blocks()
    assert [block.kind for block in window if block.text == "Continue."] == kinds


def test_a_summary_row_leaves_an_earlier_prompt_with_the_same_text_alone():
    session = Transcript()
    session.say("Fix the ledger.")
    session.reply("Yes.")
    session.compact("Something else.")
    session.reply("Yes.")
    session.compact("Fix the ledger.")
    first, _, last = recorded(session.done()).turns
    assert [list(turn.window.blocks())[-1].kind for turn in (first, last)] == ["prompt", "summary"]


def test_a_reply_in_pieces_is_shown_at_once_and_completed_later():
    session = Transcript()
    session.say("Go.")
    session.reply("One.", "Two.")
    path = write(session.rows[:-1])
    loader = loaded(path)
    (turn,) = loader.trace.turns
    assert (turn.answer, turn.usage.output) == ("One.", 10)
    append(path, lines_of(session.rows[-1:]).encode())
    (turn,) = read_all(loader).trace.turns
    assert (turn.answer, turn.usage.output) == ("One.\nTwo.", 20)


def test_a_call_waits_for_its_usage_until_the_file_is_flushed():
    session = Transcript()
    session.say("Go.")
    session.row("assistant", message={"id": "m", "content": "Yes."})
    loader = loaded(write(session.rows))
    assert loader.trace.turns == []
    loader.flush()
    assert [(turn.answer, turn.usage) for turn in loader.trace.turns] == [("Yes.", None)]


def test_every_block_leads_back_to_its_row():
    session = Transcript()
    session.say("Go.")
    session.row("attachment", attachment={"type": "skill_listing", "content": "- a skill"})
    session.use("Bash", "output", command="ls")
    session.reply("Seen.")
    session.row("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["toolu_2"]})
    _, second, third = recorded(session.done()).turns
    assert [block.line for block in second.window.blocks()] == [None, 1, 2, 3, 4]
    assert [block.line for block in third.window.blocks()] == [None, 1, 2, 3, 6, 5]


@pytest.mark.parametrize(
    ("trigger", "tokens", "window"),
    [
        ("auto", 140_000, None),
        ("auto", 140_001, 200_000),
        ("auto", 200_000, 200_000),
        ("auto", 200_001, None),
        ("manual", 160_000, None),
    ],
)
def test_where_the_client_compacts_by_itself_shows_its_window(trigger, tokens, window):
    session = Transcript()
    session.compact("In short.", trigger=trigger, preTokens=tokens)
    assert recorded(session.done()).facts.window == window


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"type": "user", "uuid": "x"}, "a user row has no message"),
        ({"type": "assistant", "uuid": "x", "message": []}, "an assistant row has no message"),
        ({"type": "user", "uuid": [], "message": user("Hi.")}, "a row's uuid or parentUuid is not an id"),
        ({"type": "user", "parentUuid": {}, "message": user("Hi.")}, "a row's uuid or parentUuid is not an id"),
    ],
)
def test_a_row_of_the_wrong_shape_is_skipped_with_its_fault(row, reason):
    session = Transcript()
    session.say("Go.")
    session.rows.append(row)
    trace = recorded(session.done())
    assert (len(trace.turns), skipped(trace)) == (1, [(2, reason)])


@pytest.mark.parametrize(("trigger", "who"), [("auto", "agent"), ("manual", "user"), (None, None)])
def test_a_compaction_says_who_started_it(trigger, who):
    session = Transcript()
    session.reply("Yes.")
    session.compact("In short.", trigger=trigger)
    session.reply("Yes.")
    assert [turn.compacted_by for turn in recorded(session.done()).turns] == [None, who, None]
