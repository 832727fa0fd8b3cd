from pathlib import Path

import pytest

from tests.companion.sessions import CODE, for_model, hook, reads, working
from tests.traces import codex, codex_count, codex_says, tool_use, write

NEW = "SECRET = 'the new content'\n"


def holding(name="cart.py"):
    session = working(30_000)
    file = reads(session, name)
    session.reply("Read it.")
    return session, file, write(session.rows)


def at_prompt(path, **fields):
    return for_model(hook("UserPromptSubmit", path, **fields))


def after_tool(path, tool="Bash", **given):
    call = {"tool_name": tool, "tool_input": given or {"command": "echo hi"}}
    return for_model(hook("PostToolBatch", path, tool_calls=[call]))


@pytest.mark.parametrize("ask", [at_prompt, after_tool])
def test_each_change_is_told_once_and_never_quoted(ask):
    _, file, path = holding()
    assert ask(path) == ""
    file.write_text(NEW)
    notice = ask(path)
    assert notice.endswith("\n- cart.py")
    assert "SECRET" not in notice
    file.touch()
    assert (at_prompt(path), after_tool(path)) == ("", "")
    file.unlink()
    assert ask(path).endswith("\n- cart.py (deleted)")
    assert ask(path) == ""


def test_a_file_read_in_this_turn_is_watched_from_then_on():
    session, _, path = holding()
    at_prompt(path)
    other = reads(session, "other.py")
    assert after_tool(path, "Read", file_path=str(other)) == ""
    session.reply(tool_use("next", "Bash", command="echo hi"))
    write(session.rows, path)
    other.write_text(NEW)
    assert after_tool(path).endswith("\n- other.py")


def test_the_agents_recorded_edit_is_no_news_but_a_later_change_is():
    session, file, path = holding()
    session.use("Edit", "Updated.", file_path=str(file), old_string="sum", new_string="max")
    file.write_text(CODE.replace("sum", "max"))
    write(session.done(), path)
    assert at_prompt(path) == ""
    file.write_text(NEW)
    assert "cart.py" in at_prompt(path)


@pytest.mark.parametrize("was_watched", [False, True])
@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_path": "cart.py", "content": NEW}),
        ("Bash", {"command": "ruff format ."}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch"}),
        ("mcp__editor__refactor", {"target": "cart.py"}),
    ],
)
def test_the_agents_edit_is_no_news_while_the_transcript_lags(tool, given, was_watched):
    _, file, path = holding()
    if was_watched:
        at_prompt(path)
    file.write_text(NEW)
    assert (after_tool(path, tool, **given), after_tool(path), at_prompt(path)) == ("", "", "")


def test_an_edit_that_the_person_interrupted_after_is_no_news():
    session, file, path = holding()
    session.use("Write", "Written.", file_path=str(file), content=NEW)
    file.write_text(NEW)
    assert at_prompt(write(session.rows, path)) == ""


@pytest.mark.parametrize("has_called_since", [False, True])
def test_a_file_that_left_the_window_is_no_news(has_called_since):
    session, file, path = holding()
    at_prompt(path)
    session.compact("Work so far.")
    write(session.done() if has_called_since else session.rows, path)
    file.write_text(NEW)
    assert at_prompt(path) == ""


def test_only_files_under_the_events_folder_count():
    Path("sub").mkdir()
    session, file, path = holding()
    outside = reads(session, "../outside.py")
    Path("link.py").symlink_to(outside)
    reads(session, "link.py")
    write(session.done(), path)
    outside.write_text(NEW)
    assert at_prompt(path) == ""
    file.write_text(NEW)
    assert at_prompt(path, cwd=str(Path("sub").absolute())) == ""


def test_codex_is_told():
    Path("cart.py").write_text(NEW)
    rows = [
        codex("session_meta", id="one", cwd=str(Path.cwd())),
        codex_says("user", "Read the cart."),
        codex("response_item", type="function_call", name="shell", arguments='{"cmd":"cat cart.py"}', call_id="c"),
        codex("response_item", type="function_call_output", call_id="c", output=CODE),
        codex_count(5000, 5010),
        codex_says("assistant", "Read it."),
        codex_count(5050, 10_070),
    ]
    output = hook("PostToolUse", write(rows), tool_name="Bash", tool_input={"command": "echo hi"})
    assert output["hookSpecificOutput"]["hookEventName"] == "PostToolUse"
    assert for_model(output).endswith("\n- cart.py")
