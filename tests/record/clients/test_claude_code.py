import json
import sys
from pathlib import Path

import pytest
from yarl import URL

from inspector.record.clients.claude_code import configured_base_url, launch

PROXY = "http://127.0.0.1:1"
REDIRECT = {"ANTHROPIC_BASE_URL": f"{PROXY}/claude-code"}


def write(path, settings):
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def pointing_at(name):
    return {"env": {"ANTHROPIC_BASE_URL": f"https://{name}.example"}}


def launched(*arguments, **overrides):
    return launch(["claude", *arguments], overrides, PROXY, Path("..").resolve())


def test_with_no_base_url_in_its_settings_the_command_is_untouched():
    write("~/.claude/settings.json", {"model": "m"})
    assert launched("-p", "hi").command == ["claude", "-p", "hi"]


def test_the_settings_base_url_becomes_the_upstream_unless_one_is_given():
    write("~/.claude/settings.json", pointing_at("user"))
    result = launched("-p", "hi")
    _, option, settings, *rest = result.command
    assert (option, json.loads(settings), rest) == ("--settings", {"env": REDIRECT}, ["-p", "hi"])
    assert result.routes[0].upstream.host == "user.example"
    assert launched(anthropic=URL("https://given.example")).routes[0].upstream.host == "given.example"


def test_the_files_rank_as_they_do_in_claude_code():
    for name, path in (
        ("state", "~/.claude.json"),
        ("user", "~/.claude/settings.json"),
        ("project", ".claude/settings.json"),
        ("local", ".claude/settings.local.json"),
    ):
        write(path, pointing_at(name))
        assert configured_base_url(["claude", "-p"]) == f"https://{name}.example"
    assert configured_base_url(["claude", "-p", "--setting-sources", "user,project"]) == "https://project.example"
    assert configured_base_url(["claude", "-p", "--restricted"]) == "https://state.example"


def test_a_folder_chooses_the_upstream_only_once_it_is_trusted(monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write(".claude/settings.json", pointing_at("project"))
    assert configured_base_url(["claude"]) is None
    write("~/.claude.json", {"projects": {Path.cwd().as_posix(): {"hasTrustDialogAccepted": True}}})
    assert configured_base_url(["claude"]) == "https://project.example"


def test_given_settings_are_kept_and_a_files_keys_stay_off_the_command_line():
    given = {"model": "m", "env": {"ANTHROPIC_BASE_URL": "https://given.example", "ANTHROPIC_API_KEY": "k"}}
    expected = {"model": "m", "env": REDIRECT | {"ANTHROPIC_API_KEY": "k"}}
    write("mine.json", given)
    assert json.loads(launched("-p", "--settings", json.dumps(given)).command[3]) == expected
    assert json.loads(Path(launched("-p", "--settings=mine.json").command[3]).read_text()) == expected
    assert json.loads(Path("mine.json").read_text()) == given


@pytest.mark.parametrize("given", ["absent.json", "{broken"])
def test_unreadable_given_settings_are_left_for_claude_code_to_report(given):
    write("~/.claude/settings.json", pointing_at("user"))
    assert launched("--settings", given).command == ["claude", "--settings", given]
