import json
from pathlib import Path

import pytest

from tests.analysis.stale.sessions import CODE, RENAMED, declared, numbered, reading, sha, states
from tests.traces import (
    Transcript,
    data,
    text,
    user,
)


def test_hashes_are_compared_with_todays_disk():
    Path("same.py").write_text(CODE)
    Path("other.py").write_text(RENAMED)
    records = [declared(*({"path": name, "sha256": sha(CODE)} for name in ("same.py", "other.py", "gone.py")))]
    assert states(records) == ["fresh", "file-changed", "file-deleted"]
    assert {each["since_turn"] for each in data(records)["stale"]} == {None}


@pytest.mark.parametrize(
    ("on_disk", "state"),
    [
        (CODE, "fresh"),
        (CODE.replace("\n", "\r\n"), "fresh"),
        (RENAMED, "file-changed"),
        (CODE + "more = 1\n", "file-changed"),
    ],
)
def test_a_read_against_the_disk(on_disk, state):
    Path("api.py").write_bytes(on_disk.encode())
    assert states(reading().done(), root=".") == [state]


def test_a_partial_read_is_compared_on_its_own_lines():
    records = reading("def count_users():\n    return len(table)", 4, offset=4, limit=2).done()
    Path("api.py").write_text("import more\n" + RENAMED)
    assert states(records, root=".") == ["fresh"]
    Path("api.py").write_text(CODE.replace("len", "size"))
    assert states(records, root=".") == ["file-changed"]


def test_an_outside_change_after_the_agents_own_edit_still_counts():
    Path("api.py").write_text(RENAMED + "theirs = 1\n")
    session = reading()
    session.use("Edit", "Done.", file_path="api.py", old_string="fetch_user", new_string="get_user")
    assert states(session.done(), root=".") == ["file-changed"]


def test_an_instruction_file_that_was_loaded_once():
    session = Transcript()
    session.say(
        [
            text(
                "<system-reminder>\nContents of /elsewhere/project/CLAUDE.md (project):\n\nUse "
                "euros.\n</system-reminder>"
            ),
            text("Go."),
        ]
    )
    records = session.done()
    for content, state in (("<!-- a note -->\nUse euros.\n", "fresh"), ("Use pounds.\n", "file-changed")):
        Path("CLAUDE.md").write_text(content)
        assert states(records, root=".") == [state]


@pytest.mark.parametrize(
    ("on_disk", "name", "output", "given"),
    [
        (CODE, "Bash", f"{CODE}\nShell cwd was reset to /elsewhere", {"command": "cat api.py"}),
        ("", "Bash", "(Bash completed with no output)", {"command": "cat api.py"}),
        ("20\n", "Bash", "20", {"command": "cat api.py"}),
        ("1\ta\n2\tb\n", "read", "1\ta\n2\tb", {"path": "api.py"}),
        ("x" * 3000, "Read", numbered("x" * 2000), {"file_path": "api.py"}),
        (CODE, "read_file", json.dumps({"content": CODE}), {"path": "api.py"}),
        (CODE, "read_file", f"File: api.py\n```python\n{CODE}```", {"path": "api.py"}),
        (CODE, "read", f"<file>\n{numbered(CODE, gutter='| ')}\n</file>", {"filePath": "api.py"}),
        (CODE, "read_file", "def count_users():", {"path": "api.py", "line_start": 4, "line_end": 4}),
    ],
)
def test_a_tools_wrapping_is_not_a_change(on_disk, name, output, given):
    Path("api.py").write_text(on_disk)
    session = Transcript()
    session.say("Go.")
    session.use(name, output, **given)
    assert data(session.done(), root=".")["stale"] == []


def test_a_shell_read_is_resolved_where_the_shell_stood():
    Path("sub").mkdir()
    Path("sub/api.py").write_text(RENAMED)
    Path("api.py").write_text(CODE)
    session = reading()
    session.use("Bash", "", command="cd sub")
    session.common["cwd"] += "/sub"
    session.use("Bash", RENAMED, command="cat api.py")
    assert states(session.done(), root=".") == ["fresh", "fresh"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("sed -i s/a/b/ *.py", "own-edit"),
        ("find . | xargs sed -i s/a/b/", "own-edit"),
        ("rm -rf ../project", "own-edit"),
        ("git log --format=%h", "file-changed"),
        ('grep ">" api.py', "file-changed"),
        ("python api.py", "file-changed"),
    ],
)
def test_whose_doing_a_change_is(command, reason):
    Path("api.py").write_text(RENAMED)
    session = reading()
    session.use("Bash", "ok", command=command)
    assert states(session.done(), root=".") == [reason]


def test_a_file_that_is_one_very_long_number():
    digits = "31415" * 1000
    session = Transcript()
    session.say("Go.")
    session.use("read_file", digits, path="pi.txt")
    records = session.done()
    Path("pi.txt").write_text(digits)
    assert states(records, root=".") == ["fresh"]
    Path("pi.txt").write_text("27182" * 1000)
    assert states(records, root=".") == ["file-changed"]


@pytest.mark.parametrize(("on_disk", "state"), [("Use euros.\n", "fresh"), ("Use pounds.\n", "file-changed")])
def test_instructions_that_were_joined_to_the_users_own(on_disk, state):
    Path("AGENTS.md").write_text(on_disk)
    pasted = "<user_instructions>\nBe brief.\n\n--- project-doc ---\n\nUse euros.\n</user_instructions>"
    assert states([{"model": "m", "messages": [user(pasted), user("Go.")]}], root=".") == [state]
