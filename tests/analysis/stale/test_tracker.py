import json
from pathlib import Path

import pytest

from tests.analysis.stale.sessions import CODE, RENAMED, follow, numbered, reading, states
from tests.traces import (
    Transcript,
    codes,
    codex,
    codex_count,
    codex_says,
    load,
    rollout,
    text,
    user,
)


def test_codex_reads_inside_scripts():
    def script(call_id, output):
        call = codex(
            "response_item",
            type="custom_tool_call",
            name="exec",
            call_id=call_id,
            input='text((await tools.exec_command({"cmd": "cat api.py"})).output)',
        )
        printed = [text("Script completed\nWall time 0.1 seconds\nOutput:\n"), text(output)]
        return [
            call,
            codex_count(6000 + len(call_id), len(call_id)),
            codex("response_item", type="custom_tool_call_output", call_id=call_id, output=printed),
        ]

    Path("api.py").write_text(RENAMED)
    records = [
        *rollout(),
        *script("a", CODE),
        *script("bb", RENAMED),
        codex_says("assistant", "Hm."),
        codex_count(7000, 99),
    ]
    assert states(records, root=".") == ["file-changed", "fresh"]


def test_a_pointer_to_a_read_that_was_evicted():
    session = reading()
    session.reply("Seen.")
    session.compact("We read a file.")
    session.use("Read", "File unchanged since last read.", file_path="api.py")
    assert "dangling-read" in codes(load(session.done()))


def test_a_what_if_that_cuts_reads_makes_none_of_them_stale():
    session = reading(CODE * 50)
    for _ in range(4):
        session.reply("More thought. " * 20)
    assert load(session.done()).simulate(budget=20_250, policy="history-first").report.stale == ()


def chat_call(name, output, **given):
    """A call and its result, from a client that gives every call the same id."""
    call = {"id": "call_0", "function": {"name": name, "arguments": json.dumps(given)}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "call_0", "content": output}]


def chat_request(steps):
    return {"model": "m", "messages": [user("Fix both files."), *(message for step in steps for message in step)]}


def gemini_call(name, output, **given):
    """Gemini's calls have no id at all."""
    return [
        {"role": "model", "parts": [{"functionCall": {"name": name, "args": given}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": name, "response": {"result": output}}}]},
    ]


def gemini_request(steps):
    task = {"role": "user", "parts": [{"text": "Fix both files."}]}
    return {"request": {"contents": [task, *(message for step in steps for message in step)]}}


@pytest.mark.parametrize(("call", "request_of"), [(chat_call, chat_request), (gemini_call, gemini_request)])
def test_equal_results_each_belong_to_their_own_call_whether_loaded_or_followed(call, request_of):
    steps = [call("read_file", f"{CODE}# {name}", path=name) for name in ("a.py", "b.py")]
    for name in ("a.py", "b.py"):
        steps.append(call("write_file", "ok", path=name, content=RENAMED))
        Path(name).write_text(RENAMED)
    records = [request_of(steps[:count]) for count in range(len(steps) + 1)]
    *_, followed = follow(records, root=".")
    for report in (load(records, root=".").report, followed):
        judged = [(state.name, state.reason, state.since.number) for state in report.sources]
        assert judged == [("a.py", "own-edit", 4), ("b.py", "own-edit", 5)]


def test_a_result_with_the_id_of_one_that_just_left_is_no_version_of_it():
    listing = chat_call("ls", "api.py")
    read = chat_call("read_file", CODE, path="api.py")
    written = chat_call("write_file", "ok", path="api.py", content=RENAMED)
    Path("api.py").write_text(RENAMED)
    records = [chat_request([listing]), chat_request([listing, read]), chat_request([read, written])]
    assert states(records, root=".") == ["own-edit"]


def test_a_result_that_the_client_shortened_is_no_new_read():
    Path("api.py").write_text(CODE)
    whole = chat_call("read_file", CODE, path="api.py")
    shortened = chat_call("read_file", "[cleared]", path="api.py")
    assert states([chat_request([whole]), chat_request([shortened])], root=".") == ["unchecked"]


def test_a_notice_that_a_what_if_cuts_is_no_new_notice():
    session = Transcript()
    notice = "Note: api.py was modified, either by the user or by a linter.\n"
    session.say("Go.")
    session.reply("Going.")
    session.say(f"<system-reminder>{notice}{CODE * 100}</system-reminder>")
    session.reply("Noted.", grow=2500)
    session.say("Read it again.")
    session.use("Read", numbered(CODE), file_path="api.py")
    for _ in range(3):
        session.reply("More thought. " * 20)
    report = load(session.done()).simulate(budget=22_000, policy="history-first").report
    assert any(block.file_events and block.kind == "note" for _, block, _ in report.turns[-1].change.added)
    assert [state.state for state in report.sources] == ["unchecked"]
