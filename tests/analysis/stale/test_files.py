from pathlib import Path

import pytest

from tests.analysis.stale.sessions import CODE, RENAMED, notify, numbered, reading, settings, states, verdicts
from tests.traces import Transcript, data, load


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Bash", {"command": "echo more >> api.py"}),
        ("Bash", {"command": "sed -i '' 's/fetch_user(key)/get_user(key)/' api.py"}),
        ("Edit", {"path": "api.py", "old_string": "fetch_user", "new_string": "x"}),
    ],
)
def test_an_edit_elsewhere_in_the_file_leaves_a_partial_read_alone(name, given):
    session = reading("def count_users():", 4, offset=4, limit=1)
    session.use(name, "Done.", **given)
    assert data(session.done())["stale"] == []


@pytest.mark.parametrize("script", ["s/count_users/size/g", "s/c.*s/size/", "s/x/y/;s/count/size/", "4d"])
def test_a_substitution_that_may_fall_on_a_partial_read_flags_it(script):
    session = reading("def count_users():", 4, offset=4, limit=1)
    session.use("Bash", "Done.", command=f"sed -i '{script}' api.py")
    assert [stale["reason"] for stale in data(session.done())["stale"]] == ["own-edit"]


@pytest.mark.parametrize(("later", "stale"), [("def count_users():", []), ("def size():", ["file-changed"])])
def test_a_read_that_is_numbered_from_zero_starts_at_the_first_line(later, stale):
    session = reading(CODE, 0, offset=0, limit=5)
    session.use("Read", numbered(later, 4), file_path="api.py", offset=4, limit=1)
    assert [each["reason"] for each in data(session.done())["stale"]] == stale


def test_a_later_read_with_other_content_and_a_re_read_beside_it():
    session = reading()
    session.use("Bash", RENAMED, command="cat api.py")
    (stale,) = data(session.done())["stale"]
    assert (stale["block"], stale["reason"], stale["since_turn"]) == ("Read api.py", "file-changed", 3)
    assert "a fresh re-read is beside it" in stale["note"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("Edit", {"file_path": "/elsewhere/project/api.py", "old_string": "fetch_user", "new_string": "get_user"}),
        ("write_file", {"path": "api.py", "content": RENAMED}),
        ("edit", {"path": "./api.py", "oldText": "fetch_user", "newText": "get_user"}),
        (
            "apply_patch",
            {
                "input": "*** Begin Patch\n*** Update File: api.py\n@@\n-def fetch_user(key):\n+def "
                "get_user(key):\n*** End Patch"
            },
        ),
        ("Bash", {"command": "sed -i 's/fetch_user/get_user/' api.py && pytest 2>&1"}),
        ("shell", {"command": ["bash", "-lc", "cat > api.py <<'END'\nit's > new\nEND"]}),
    ],
)
def test_the_agents_own_edit_is_shown_but_never_fails(name, given):
    Path("api.py").write_text(RENAMED)
    session = reading()
    session.use(name, "Done.", **given)
    inspection = load(session.done(), root=".")
    assert [(state.reason, state.since.number) for state in inspection.report.sources] == [("own-edit", 3)]
    assert [each for each in inspection.report.findings if each.runbook == "R2"] == []
    assert inspection.check(no_stale=True)[0].status == "pass"


@pytest.mark.parametrize(
    ("name", "output", "given"),
    [
        (
            "Edit",
            "<tool_use_error>String not found</tool_use_error>",
            {"file_path": "api.py", "old_string": "x", "new_string": "y"},
        ),
        ("Bash", "2", {"command": "grep -c 'a > b' api.py > /dev/null"}),
        ("Bash", "def get_user", {"command": "sed 's/fetch/get/' api.py"}),
        ("Bash", "    return table[key]", {"command": "sed -n '2,2p' api.py"}),
        ("Bash", "def fetch…9 tokens truncated…table)", {"command": "cat api.py"}),
        ("Read", "File unchanged since last read.", {"file_path": "api.py"}),
        ("Write", "Done.", {"file_path": "other/api.py", "content": ""}),
    ],
)
def test_what_changes_nothing_flags_nothing(name, output, given):
    session = reading()
    session.use(name, output, **given)
    assert data(session.done())["stale"] == []


def test_a_formatter_run_is_the_agents_own_doing():
    session = reading()
    session.use("Bash", "1 file reformatted", command="ruff format .")
    session.use("Bash", RENAMED, command="cat api.py")
    assert states(session.done())[0] == "own-edit"


def test_a_refused_edit_shows_an_outside_change():
    session = reading()
    refusal = "File has been modified since read."
    session.use("Edit", refusal, is_error=True, file_path="api.py", old_string="key", new_string="name")
    (state,) = load(session.done()).report.sources
    assert (state.reason, state.note, state.since.number) == ("file-changed", "edit-refused", 3)


@pytest.mark.parametrize(("command", "reason"), [("ls", "file-changed"), ("ruff format .", "own-edit")])
def test_a_clients_notice_of_a_change(command, reason):
    session = reading()
    session.use("Bash", "ok", command=command)
    session.say("<system-reminder>Note: api.py was modified, either by the user or by a linter.</system-reminder>")
    (state,) = load(session.done()).report.sources
    assert (state.reason, state.note) == (reason, "change-noticed")


CHANGED = ("file-changed", 3, True)


@pytest.mark.parametrize(
    ("piece", "verdict"),
    [
        ((settings(line45="other = 1"), 1), None),
        ((settings(40, 50, line45="other = 1"), 40), None),
        (("import new\n" * 4 + settings(), 1), None),
        ((settings(1, 15), 1), None),
        ((settings(line12="other = 1"), 1), CHANGED),
        ((settings(18, 30, line20="other = 1"), 18), CHANGED),
        ((settings(1, 14) + "\n" + settings(16, 30), 1), CHANGED),
    ],
)
def test_a_notice_is_compared_with_the_lines_that_were_read(piece, verdict):
    session = reading(settings(10, 20), 10, offset=10, limit=11)
    session.reply("Seen.")
    notify(session, piece)
    assert verdicts(session) == [verdict]


@pytest.mark.parametrize(("shown", "verdict"), [(CODE.replace("    ", "  "), None), (RENAMED, CHANGED)])
def test_a_snippet_in_the_notes_own_text(shown, verdict):
    session = reading()
    session.reply("Seen.")
    note = "Note: api.py was modified, either by the user or by a linter. Here are the changes:"
    session.say(f"<system-reminder>\n{note}\n{numbered(shown)}\n</system-reminder>")
    assert verdicts(session) == [verdict]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Edit", {"file_path": "api.py", "old_string": "setting_5 = lookup(5)", "new_string": "mine = 0"}),
        ("Write", {"file_path": "api.py", "content": settings(line5="mine = 0")}),
        ("Bash", {"command": "sed -i 's/.*(5)/mine = 0/' api.py"}),
    ],
)
def test_an_own_edit_hides_no_later_change(tool, given):
    session = reading(settings())
    session.use(tool, "Done.", **given)
    session.reply("Edited.")
    notify(session, (settings(25, 35, line30="theirs = 1"), 25))
    assert verdicts(session) == [("file-changed", 4, True)]


@pytest.mark.parametrize(
    ("line", "verdict"), [("mine=0", ("own-edit", 3, False)), ("mine = 0", ("own-edit", 3, False)), ("x = 9", CHANGED)]
)
def test_a_notice_right_after_an_edit_may_be_a_hooks_formatting(line, verdict):
    session = reading(settings())
    session.use("Edit", "Done.", file_path="api.py", old_string="setting_5 = lookup(5)", new_string="mine = 0")
    notify(session, (settings(1, 10, line5=line), 1))
    assert verdicts(session) == [verdict]


def test_a_formatter_explains_only_the_notice_that_follows_it():
    session = reading(settings())
    session.use("Bash", "ok", command="ruff format .")
    session.reply("Formatted.")
    notify(session, (settings(line5="theirs = 1"), 1))
    assert verdicts(session) == [("file-changed", 4, True)]


@pytest.mark.parametrize(("command", "reason"), [("git checkout main", "own-edit"), ("ls", "file-changed")])
def test_edits_that_are_gone_again(command, reason):
    session = reading(settings())
    session.use("Edit", "Done.", file_path="api.py", old_string="setting_5 = lookup(5)", new_string="mine = 0")
    session.use("Bash", "", command=command)
    notify(session, (settings(1, 10), 1))
    assert states(session.done()) == [reason]


def test_a_formatter_on_another_file_hides_nothing_on_disk():
    Path("api.py").write_text(RENAMED)
    session = reading()
    session.use("Bash", "ok", command="ruff format other.py")
    assert states(session.done(), root=".") == ["file-changed"]


def test_a_re_read_between_two_edits_raises_no_alarm_on_disk():
    Path("api.py").write_text(RENAMED.replace("len", "size"))
    session = reading()
    session.use("Edit", "Done.", file_path="api.py", old_string="fetch_user", new_string="get_user")
    session.use("Read", numbered(RENAMED), file_path="api.py")
    session.use("Edit", "Done.", file_path="api.py", old_string="len", new_string="size")
    assert states(session.done(), root=".") == ["own-edit", "own-edit"]


def test_page_two_is_no_change():
    Path("api.py").write_text(settings())
    session = Transcript()
    session.say("Go.")
    banner = "<system-reminder>[Truncated: PARTIAL view, lines 1-40 of 60.]</system-reminder>\n\n"
    session.use("Read", banner + numbered(settings(1, 40)), file_path="api.py")
    session.use("Read", numbered(settings(41, 60), 41), file_path="api.py", offset=41)
    assert states(session.done(), root=".") == ["fresh", "fresh"]


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("sed -n '5,9p' api.py", f"Welcome back!\n{settings(5, 9)}"),
        ("head -n 5 api.py", f"one\ntwo\n{settings(1, 5)}"),
        ("nl -ba api.py", f"Welcome back!\n{numbered(settings(), gutter=chr(9))}"),
        ("cat api.py", f"/bin/bash: warning: setlocale failed\nenvtool WARN no runtime\n{settings()}"),
    ],
)
def test_a_shells_warnings_are_no_change(command, printed):
    Path("api.py").write_text(settings())
    session = reading(settings())
    session.use("Bash", printed, command=command)
    assert states(session.done(), root=".") == ["fresh", "fresh"]
