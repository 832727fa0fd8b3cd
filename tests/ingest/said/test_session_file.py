"""The readers and the quick pass must hear the same, so each case is put to both."""

import json

import pytest

from inspector.ingest.said.session_file import said_in_session
from tests.traces import Transcript, codex, codex_count, codex_says, load, text, tool_result, tool_use, write

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def heard(records):
    quick = [(said.how, said.text, said.question, said.line) for said in said_in_session(write(records))]
    turns = load(records).report.turns
    assert quick == [(said.how, said.text, said.question, said.line) for turn in turns for said in turn.said]
    return [each[:3] if each[2] else each[:2] for each in quick]


def begun():
    session = Transcript()
    session.say("Tidy the importer.")
    session.reply(text("On it."))
    return session


def after_the_first(session):
    session.reply(text("Done."))
    return heard(session.rows)[1:]


def queue(session, operation, content=None):
    session.rows.append({"type": "queue-operation", "operation": operation, "content": content})


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("Do as this skill says.", {"isMeta": True}),
        ("Earlier, the user asked for tabs.", {"isCompactSummary": True}),
        ("Review the diff.", {"isSidechain": True}),
        ("The build has ended.", {"origin": {"kind": "task-notification"}}),
        ("<local-command-stdout>Never stop.</local-command-stdout>", {}),
        ("Stop hook feedback: run the tests", {}),
        ("[Request interrupted by user]", {}),
        ("<command-name>/model</command-name><command-args>opus</command-args>", {}),
        ([tool_result("t1", REFUSED + "Delete it all.")], {}),
        ([tool_result("t1", "answered")], {"toolUseResult": {"answers": {"Sure?": "Delete it all."}}}),
    ],
)
def test_only_the_persons_words_are_heard(content, flags):
    session = begun()
    session.say(content, **flags)
    assert after_the_first(session) == []


def test_rejections_answers_commands_and_words_beside_a_result():
    session = begun()
    session.say([tool_result("t1", REFUSED + "Leave the tests be.", is_error=True)])
    session.reply(tool_use("t2", "AskUserQuestion"))
    session.say([tool_result("t2", "answered")], toolUseResult={"answers": {"Which store?": "SQLite"}})
    session.say([tool_result("t3", "edited"), text("and keep the old name")])
    session.say("<command-name>/ship</command-name><command-args>without a tag</command-args>")
    assert after_the_first(session) == [
        ("rejection", "Leave the tests be."),
        ("answer", "SQLite", "Which store?"),
        ("prompt", "and keep the old name"),
        ("command", "/ship without a tag"),
    ]


def test_a_queued_message_is_heard_once_however_it_was_delivered():
    session = begun()
    for words in ("mid-turn", "as an attachment", "as a prompt", "taken back"):
        queue(session, "enqueue", words)
    queue(session, "remove")
    queue(session, "remove")
    session.row("attachment", attachment={"type": "queued_command", "prompt": "as an attachment"})
    queue(session, "dequeue")
    session.say("as a prompt")
    queue(session, "popAll", "taken back")
    assert after_the_first(session) == [
        ("queued", "mid-turn"),
        ("queued", "as an attachment"),
        ("prompt", "as a prompt"),
    ]


def test_a_pick_comes_with_its_question_and_option():
    session = begun()
    session.reply(text("Two ways.\n**A.** Retry at once\n**B.** Back off\nBoth work. Which do you want?"))
    session.say("B, but only for uploads")
    assert after_the_first(session) == [("prompt", "B, but only for uploads", "Which do you want? B. Back off")]


def test_a_plan_is_marked_and_the_feedback_on_it_is_not():
    session = begun()
    session.say("Implement the following plan:\n# Cache\nNever block.\nUser feedback on this plan: skip step 2")
    said = said_in_session(write(session.rows))
    assert [(each.is_plan, each.text[-11:]) for each in said[1:]] == [(True, "ever block."), (False, "skip step 2")]


def test_what_a_rewind_took_back_is_not_handed_on():
    session = begun()
    session.say("Use tabs.")
    fork = session.rows[-1]["parentUuid"]
    session.reply(text("Tabs it is."))
    session.say("Use spaces.", parentUuid=fork)
    assert [said.text for said in said_in_session(write(session.rows))] == ["Tidy the importer.", "Use spaces."]


def rollout(source):
    questions = json.dumps({"questions": [{"id": "db", "question": "Which store?"}]})
    answers = json.dumps({"answers": {"db": {"answers": ["SQLite"]}}})
    return [
        codex("session_meta", id="s", source=source),
        codex_says("user", "<environment_context>zsh</environment_context>"),
        codex_says("developer", "A hook says so."),
        codex_says("user", "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it"),
        codex("response_item", type="function_call", name="request_user_input", call_id="c", arguments=questions),
        codex("response_item", type="function_call_output", call_id="c", output=answers),
        codex_count(100, 100),
        codex_says("assistant", "Done."),
        codex_count(200, 300),
    ]


def test_codex_prompts_and_answers():
    assert heard(rollout("cli")) == [("prompt", "Fix it"), ("answer", "SQLite", "Which store?")]


def test_a_codex_sub_agent_is_not_spoken_to_by_a_person():
    assert heard(rollout({"subagent": "review"})) == []


def test_a_half_written_line_is_passed_over():
    path = write(begun().rows)
    path.write_text(path.read_text() + '[1]\n{"type": "user", "mess')
    assert [said.text for said in said_in_session(path)] == ["Tidy the importer."]
