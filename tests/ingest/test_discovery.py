import os
from pathlib import Path

import pytest

from inspector.ingest.discovery import find_sessions, is_own_session
from tests.traces import (
    run,
    write,
)


def written_at(name, seconds):
    path = write([], name)
    os.utime(path, (seconds, seconds))
    return path


def test_every_agents_sessions_are_listed_newest_first():
    home = Path.home()
    written_at(home / ".codex/sessions/2026/09/01/rollout.jsonl", 4)
    written_at(home / ".claude/projects/p/s.jsonl", 3)
    written_at(home / ".openclaw/agents/main/sessions/s.jsonl", 2)
    written_at(home / ".pi/agent/sessions/p/s.jsonl", 1)
    written_at(home / ".claude/projects/p/s/subagents/agent-a.jsonl", 5)
    written_at(home / ".claude/projects/p/index.json", 5)
    found = [(session.agent, session.modified) for session in find_sessions()]
    assert found == [("Codex", 4), ("Claude Code", 3), ("OpenClaw", 2), ("pi", 1)]


@pytest.mark.parametrize(
    ("setting", "inside", "default"),
    [
        ("CLAUDE_CONFIG_DIR", "projects", ".claude/projects"),
        ("CODEX_HOME", "sessions", ".codex/sessions"),
        ("CODEX_HOME", "archived_sessions", ".codex/archived_sessions"),
        ("PI_CODING_AGENT_DIR", "sessions", ".pi/agent/sessions"),
        ("PI_CODING_AGENT_SESSION_DIR", ".", ".pi/agent/sessions"),
        ("OPENCLAW_STATE_DIR", "agents", ".openclaw/agents"),
    ],
)
def test_an_agents_own_setting_replaces_its_default(setting, inside, default, monkeypatch):
    monkeypatch.setenv(setting, "~/elsewhere")
    moved = write([], Path.home() / "elsewhere" / inside / "s.jsonl")
    left = write([], Path.home() / default / "s.jsonl")
    assert [session.path for session in find_sessions()] == [moved]
    assert (is_own_session(moved), is_own_session(left)) == (True, False)


def test_a_folder_is_searched_for_traces_but_not_everywhere():
    listed = ["a.jsonl", "b.json", "1/2/3/4/5/c.ndjson"]
    for name in [*listed, "d.txt", ".git/e.json", "node_modules/f.json", "1/2/3/4/5/6/g.json"]:
        write([], name)
    assert {session.path for session in find_sessions(Path("."))} == set(map(Path, listed))


def test_a_folder_may_be_a_home_or_an_agents_own():
    claude = write([], "backup/.claude/projects/p/s.jsonl")
    archived = write([], "backup/.codex/archived_sessions/rollout.jsonl")
    write([], "backup/.claude/history.jsonl")
    assert {session.path for session in find_sessions(Path("backup").absolute())} == {claude, archived}
    assert [session.path for session in find_sessions(Path("backup/.claude").absolute())] == [claude]


def test_a_place_that_links_to_another_is_listed_once():
    path = write([], Path.home() / ".claude/projects/p/s.jsonl")
    (Path.home() / ".config").mkdir()
    (Path.home() / ".config/claude").symlink_to(Path.home() / ".claude")
    assert [session.path for session in find_sessions()] == [path]


def test_a_sub_agent_whose_session_is_gone_is_listed_by_itself():
    path = write([], Path.home() / ".claude/projects/p/s/subagents/agent-a.jsonl")
    assert [session.path for session in find_sessions()] == [path]


def test_a_broken_link_hides_no_session():
    claude = written_at(Path.home() / ".claude/projects/p/m.jsonl", 2)
    for name in "abcdwxyz":
        claude.with_stem(name).symlink_to(claude.with_stem(name))
    cline = written_at(Path.home() / ".cline/data/sessions/1_a/1_a.messages.json", 1)
    cline.with_name("1_a.json").symlink_to("nowhere")
    assert [session.path for session in find_sessions()] == [claude, cline]


@pytest.mark.parametrize(("standing_in", "named"), [(".claude", "."), (".claude/projects", "..")])
def test_an_agents_folder_is_known_from_inside_it(standing_in, named, monkeypatch):
    written_at(".claude/projects/p/s.jsonl", 1)
    written_at(".claude/history.jsonl", 1)
    monkeypatch.chdir(standing_in)
    assert [session.path.name for session in find_sessions(Path(named))] == ["s.jsonl"]


def test_an_agents_folder_that_may_not_be_listed_is_not_passed_over(monkeypatch):
    closed = written_at(Path.home() / ".claude/projects/closed/s.jsonl", 1).parent
    scandir = os.scandir

    def refusing(folder):
        if folder == closed:
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert [session.path for session in find_sessions()] == [closed]
    assert "Permission denied" in run("report", closed).stderr
