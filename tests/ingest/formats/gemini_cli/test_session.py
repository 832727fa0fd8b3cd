import json
from pathlib import Path

import pytest

import inspector
from inspector.ingest.discovery import find_sessions
from inspector.ingest.file_preview import FilePreview, preview
from inspector.ingest.formats.gemini_cli.messages import SUMMARY_TAKEN
from tests.ingest.formats.gemini_cli.sessions import CONTEXT, Chat, short, with_everything
from tests.ingest.paired import conversation
from tests.ingest.reading import loaded, read_all, recorded
from tests.traces import codes, finding, load, run_json, write


def sent(turn):
    return [block.text for block in conversation(turn)]


@pytest.mark.parametrize("repeats_result", [True, False], ids=["newer", "older"])
def test_a_reply_that_is_written_again_is_one_call_and_its_result_is_sent_once(repeats_result):
    chat = Chat()
    chat.say("Look.")
    chat.use("read_file", "x = 1", repeats_result=repeats_result, file_path="a.py")
    chat.add("info", "For the screen.")
    chat.add("user", "/stats")
    chat.reply("Seen.")
    first, second = recorded(chat.rows).turns
    assert sent(second) == ["Look.", '{"file_path":"a.py"}', "x = 1"]
    assert ([block.tool for block in first.reply], first.usage.output) == (["read_file"], 15)


@pytest.mark.parametrize("as_one_list", [False, True], ids=["$patch", "$set"])
def test_a_compaction_keeps_the_opening_and_the_tail_and_its_copies_are_no_calls(as_one_list):
    chat = Chat()
    opening = chat.say(CONTEXT)
    chat.say("Never store prices as floats.")
    chat.reply("Yes.")
    tail = [chat.say("Go on."), chat.reply("Going.")]
    chat.compact("We talked.", *tail)
    if as_one_list:
        chat.rows[-5:] = [{"$set": {"messages": [opening, *chat.rows[-5:-1]]}}]
    chat.add("user", "More.", id="last")
    chat.rows.append(chat.reply("Done.") | {"id": "done"})
    del chat.rows[-2]
    inspection = load(chat.rows)
    _, _, after = inspection.turns
    assert sent(after) == [CONTEXT, "We talked.", SUMMARY_TAKEN, "Go on.", "Going.", "More."]
    assert (after.compacted, after.signals, [said.text for said in after.said]) == (True, (), ["More."])
    assert "floats" in finding(inspection, "decision-lost").message


def test_a_rewind_takes_the_named_message_too_and_loses_no_decision():
    chat = short()
    taken_back = chat.say("Never store prices as floats.")
    chat.reply("Yes.")
    chat.rows.append({"$rewindTo": taken_back["id"]})
    chat.say("Other.")
    chat.reply("Fine.")
    inspection = load(chat.rows)
    assert (sent(inspection.turns[-1])[-2:], inspection.turns[-1].rewound) == (["Done.", "Other."], True)
    assert "decision-lost" not in codes(inspection)


def test_a_rewind_that_takes_the_instruction_file_with_it_is_found():
    chat = short()
    chat.say("More.")
    chat.rows += [{"$rewindTo": chat.rows[-1]["id"]}, {"$patch": {"removeIds": ["m1"]}}]
    chat.say("Other.")
    chat.reply("Fine.")
    assert "GEMINI.md" in finding(load(chat.rows), "instructions-left").message


def test_a_long_session_is_told_its_own_setting_for_an_earlier_compaction():
    chat = Chat()
    for number in range(200):
        chat.say(f"Step {number}. " + "word " * 1600)
        chat.reply("Yes.")
        chat.tokens += 2000
        chat.rows[-1]["tokens"]["cached"] -= 2000
    (saving,) = run_json("profile", write(chat.rows))["savings"]
    threshold = json.loads(saving["paste"])["model"]["compressionThreshold"]
    assert f"at {threshold * 1_048_576 / 1000:.0f}k" in saving["summary"]


def test_a_masked_result_is_an_eviction_and_no_new_read():
    chat = Chat()
    chat.say("Look.")
    result = chat.use("read_file", "x = 1\n" * 500, file_path="a.py")
    chat.reply("Seen.")
    masked = json.loads(json.dumps(result))
    masked["content"][0]["functionResponse"]["response"]["output"] = "<tool_output_masked>\n...\n</tool_output_masked>"
    chat.rows.append({"$patch": {"updates": [masked]}})
    chat.say("More.")
    chat.reply("Yes.")
    inspection = load(chat.rows)
    assert [eviction.how for eviction in inspection.turns[-1].evicted] == ["cleared"]
    assert inspection.to_dict()["stale"] == []


def test_usage_that_comes_with_a_later_row_and_a_resume():
    chat = short()
    chat.rows.append({"$set": {"sessionId": "12345678-aaaa"}})
    chat.say("More.")
    reply = chat.reply("Yes.")
    chat.rows.insert(-1, reply | {"tokens": None})
    turns = recorded(chat.rows).turns
    assert [(turn.tokens, turn.signals) for turn in turns] == [(9100, ()), (9200, ()), (9300, ("resumed",))]


def test_a_compaction_that_an_older_version_does_not_record_is_no_resume_and_no_all_clear():
    chat = short()
    chat.rows.append({"$set": {"sessionId": "12345678-aaaa"}})
    chat.add("info", "Context compressed from 51% to 9%.")
    chat.tokens = 4000
    chat.say("More.")
    chat.reply("Yes.")
    inspection = load(chat.rows)
    assert (inspection.turns[-1].signals, inspection.to_dict()["runbooks"]["R3"]["status"]) == ((), "unknown")


def test_calls_that_a_document_put_into_one_message_are_told_apart_by_their_times():
    chat = Chat()
    chat.say("Look.")
    chat.use("read_file", "x = 1", repeats_result=False, file_path="a.py")
    (call,) = chat.rows[-1]["toolCalls"]
    times = enumerate(["03.001", "03.002", "07.000"])
    chat.rows[-1]["toolCalls"] = [call | {"id": str(n), "timestamp": f"2026-08-29T10:40:{at}Z"} for n, at in times]
    chat.reply("Seen.")
    turns = recorded([chat.document()]).turns
    assert [(len(turn.reply), turn.basis) for turn in turns] == [(2, "reported"), (1, "estimated"), (1, "reported")]


def test_what_the_client_pastes_is_read_and_is_not_the_persons_words():
    turns = recorded(with_everything().rows).turns
    paths = [event.path for turn in turns for placed in turn.change.added for event in placed.block.file_events]
    assert paths == ["GEMINI.md", "/elsewhere/shop/a.py", "b.py", "/shop/c.py"]
    assert [said.text for turn in turns for said in turn.said] == ["Fix the cart.", "And @b.py"]


def test_the_implicit_caches_own_misses_are_no_error():
    chat = Chat()
    for number in range(8):
        chat.say(f"Step {number}.")
        reply = chat.reply("Yes.")
        reply["tokens"]["cached"] *= number % 3 == 2
    missed = finding(load(chat.rows), "unexplained")
    assert (missed.severity, "on its own" in missed.fix) == ("warning", True)


def test_a_session_is_listed_once_with_its_sub_agents():
    chats = Path.home() / ".gemini/tmp/shop/chats"
    main = Chat()
    main.say("Delegate.")
    main.use("invoke_agent", "Two.", prompt="Fix the cart.")
    path = write(main.rows, chats / "session-2026-09-01T09-00-12345678.jsonl")
    helper = write(short(session_id="abc", kind="subagent").rows, chats / "12345678-aaaa/abc.jsonl")
    write([main.document()], path.with_suffix(".json"))
    write([], chats.parent / "logs.json")
    (chats.parent / ".project_root").write_text("/elsewhere/shop")
    for folder in (None, chats):
        (listed,) = find_sessions(folder)
        assert (listed.path, listed.id) == (path, "12345678-aaaa")
        assert listed.size == path.stat().st_size + helper.stat().st_size
    assert preview(path) == FilePreview(project="/elsewhere/shop", prompt="Delegate.", format="gemini-cli")
    turns = inspector.load(path).turns
    assert [(turn.thread.name, len(turn.said)) for turn in turns] == [("main", 1), ("agent-abc", 0), ("agent-abc", 0)]


def test_the_old_document_is_followed_without_reading_it_again():
    chat = Chat()
    path = Path("session.json")

    def rewrite():
        path.write_text(json.dumps(chat.document(), indent=2))

    chat.say("Look.")
    chat.reply("Yes.")
    rewrite()
    loader = loaded(path)
    chat.use("read_file", "x = 1", repeats_result=False, file_path="a.py")
    chat.reply("Seen.")
    rewrite()
    assert not read_all(loader).was_replaced()
    assert list(map(sent, loader.trace.turns)) == list(map(sent, loaded(path).trace.turns))
    assert len(loader.trace.turns) == 3
    del chat.rows[-1]
    rewrite()
    assert read_all(loader).was_replaced()
