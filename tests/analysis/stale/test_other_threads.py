from pathlib import Path

import pytest

import inspector
from tests.analysis.stale.sessions import CODE, RENAMED, numbered, reading
from tests.analysis.stale.test_tracker import chat_call
from tests.traces import Transcript, load, user, write

READ = chat_call("read_file", CODE, path="api.py")
OVERWRITE = chat_call("write_file", "ok", path="api.py", content=CODE + "mine = 1")


def editing():
    session = Transcript()
    session.say("Rename it.")
    session.use("Edit", "Done.", file_path="api.py", old_string="fetch_user", new_string="get_user")
    return session


def timed(rows, *, before, gap_at=None):
    """Rows from `gap_at` on come a long time after the others."""
    for place, row in enumerate(rows):
        row["timestamp"] += before + (1000 if gap_at is not None and place >= gap_at else 0)
    return rows


def with_helper(main, helper, **options):
    path = write(main, "session.jsonl")
    write([row | {"isSidechain": True} for row in helper], "session/subagents/agent-a.jsonl")
    return inspector.load(path, **options).report


def waiting(**span):
    """Reads, asks for help, and goes on much later."""
    session = reading(**span)
    session.use("Task", "Renamed.", prompt="Rename it.")
    return timed(session.done(), before=0, gap_at=4)


@pytest.mark.parametrize("reader_is_main", [True, False])
def test_a_write_in_another_file_of_the_session_makes_a_read_stale(reader_is_main):
    threads = [waiting(), timed(editing().done(), before=500)]
    (state,) = with_helper(*(threads if reader_is_main else threads[::-1])).sources
    assert (state.reason, state.since.number, state.fails) == ("file-changed", 3, True)


def test_a_write_before_the_read_or_on_other_lines_is_none():
    assert with_helper(waiting(), timed(editing().done(), before=-500)).stale == ()
    elsewhere = waiting(content="def count_users():", first=4, offset=4, limit=1)
    assert with_helper(elsewhere, timed(editing().done(), before=500)).stale == ()


def test_a_helper_that_has_finished_is_not_stale_for_its_parents_edit():
    Path("api.py").write_text(RENAMED)
    report = with_helper(timed(editing().done(), before=500), reading().done(), root=".")
    assert [state.state for state in report.sources] == ["fresh"]


def test_a_fresh_read_clears_it():
    session = reading()
    session.use("Task", "Renamed.", prompt="Rename it.")
    session.use("Read", numbered(RENAMED), file_path="api.py")
    state, _ = with_helper(timed(session.done(), before=0, gap_at=4), timed(editing().done(), before=500)).sources
    assert (state.since.number, state.read_again_at.number, state.fails) == (3, 4, False)


def request(role, *steps):
    opening = [{"role": "system", "content": f"You are the {role}."}, user(f"Do what a {role} does.")]
    return {"model": "m", "messages": [*opening, *(message for step in steps for message in step)]}


def test_a_parent_overwrites_its_helpers_change_in_one_log():
    renamed = chat_call("write_file", "ok", path="api.py", content=RENAMED)
    delegated = chat_call("delegate", "Renamed.", goal="Rename it.")
    records = [
        request("planner"),
        request("planner", READ),
        request("fixer"),
        request("fixer", renamed),
        request("planner", READ, delegated),
        request("planner", READ, delegated, OVERWRITE),
    ]
    findings = [each for each in load(records).report.findings if each.runbook == "R2"]
    told = [(each.code, each.severity, each.turns[0].number) for each in findings]
    assert told == [("stale-write", "error", 5), ("stale-source", "warning", 5)]
