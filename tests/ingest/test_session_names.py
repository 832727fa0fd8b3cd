import os
from pathlib import Path

import pytest

from inspector.tui import app
from tests.index.homes import at_home, claude_rows
from tests.traces import rollout, run, run_json, write

ID = "019e27f2-b7de-71c3-a0f9-70d6539231ba"


def turns(name):
    return run_json("report", name)["summary"]["turns"]


@pytest.mark.parametrize("name", [ID, ID[:4], ID[:8].upper(), "rollout-2026", "last"])
def test_a_session_is_found_by_its_id_its_start_or_as_the_last(name):
    os.utime(at_home("other", claude_rows(3)), (1, 1))
    write(rollout(), Path.home() / f".codex/sessions/2026/rollout-2026-05-14T19-24-38-{ID}.jsonl")
    assert run_json("report", name)["format"] == "codex"


@pytest.mark.parametrize(
    "command",
    [["report"], ["profile"], ["show"], ["find", "ledger"], ["recall"], ["simulate", "--budget", "200k"], ["check"]],
)
def test_every_command_takes_one(command):
    path = at_home("abc123")
    by_id, by_path = (run(command[0], name, *command[1:]) for name in ("abc", path))
    assert (by_id.exit_code, by_id.stdout) == (0, by_path.stdout)


def test_so_do_the_app_a_status_and_a_baseline(monkeypatch):
    path = at_home("abc123")
    opened = []
    monkeypatch.setattr(app, "run", lambda path, _options: opened.append(path))
    for arguments in (["abc"], ["last"], ["open", "abc"], ["open", "later"]):
        run(*arguments)
    assert opened == [path, path, path, Path("later")]
    assert run_json("status", "last")["forecast"]["tokens"] == 20_200
    assert run_json("report", "last", "--baseline", "abc")["baseline"]["turns"] == 2


@pytest.mark.parametrize("name", ["last", "abc"])
def test_a_file_of_that_name_wins(name):
    at_home("abc")
    write(claude_rows(5), name)
    assert turns(name) == 5


def test_an_ambiguous_id_lists_the_matches_and_a_whole_one_is_not_ambiguous():
    paths = [at_home("abc", claude_rows(3)), at_home("abcd")]
    for arguments in (["report", "ab"], ["ab"]):
        result = run(*arguments)
        assert result.exit_code == 2
        assert all(str(path) in result.stderr for path in paths)
    assert turns("abc") == 3


def test_last_passes_over_files_without_a_conversation():
    os.utime(at_home("real", claude_rows(3)), (1, 1))
    at_home("empty", [])
    at_home("titles", [{"type": "summary", "summary": "A title", "leafUuid": "u1"}])
    assert turns("last") == 3


def test_last_passes_over_sub_agents_unless_there_is_nothing_else():
    header, *records = rollout()
    header["payload"]["source"] = {"subagent": "review"}
    write([header, *records], Path.home() / f".codex/sessions/2026/rollout-2026-05-14T19-24-38-{ID}.jsonl")
    assert run_json("report", "last")["format"] == "codex"
    at_home("agent-a1", [row | {"isSidechain": True} for row in claude_rows(5)])
    os.utime(at_home("real", claude_rows(3)), (1, 1))
    assert turns("last") == 3


@pytest.mark.parametrize(("name", "told"), [("abc", "no such file or session"), ("last", "no last session")])
def test_no_match_is_an_error(name, told):
    result = run("report", name)
    assert (result.exit_code, told in result.stderr) == (2, True)


def test_a_codex_thread_in_several_files_is_its_newest_with_a_call():
    folder = Path.home() / ".codex/sessions/2026"
    newer = write(rollout(), folder / f"rollout-2026-05-14T20-00-00-{ID}_b.jsonl")
    write(rollout(), folder / f"rollout-2026-05-14T19-00-00-{ID}.jsonl")
    write(rollout()[:1], folder / f"rollout-2026-05-14T21-00-00-{ID}_c.jsonl")
    assert newer.name in run("report", ID[:8]).stdout


def test_copies_with_one_id_ask_for_the_path():
    at_home("abc", project="one")
    at_home("abc", project="two")
    assert "Give the path:" in run("report", "abc").stderr
