import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.companion.sessions import RULE, event
from tests.traces import Transcript, run, write

THEIRS = """{
\t"zeta": "é", "env": {"KEY": "secret"},
\t"statusLine": {"type": "command", "command": "my-line"},
\t"hooks": {"Stop": [], "SessionStart": [{"hooks": [{"type": "command", "command": "/opt/my-inspector hook"}]}]},
\t"alpha": 1.50
}"""


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(Path("claude").absolute()))
    Path("claude").mkdir()
    return Path("claude/settings.json")


def setup(*options):
    return run("setup", "claude-code", *options)


def test_printing_changes_nothing_and_is_what_write_writes(settings):
    printed = json.loads(setup().stdout)
    assert not settings.exists()
    setup("--write")
    assert json.loads(settings.read_text()) == printed
    setup("--remove")
    assert list(settings.parent.iterdir()) == []


def test_write_adds_only_ours_and_remove_restores_the_bytes(settings):
    settings.write_text(THEIRS, encoding="utf-8")
    assert "status line was kept" in setup("--write").stdout
    written = settings.read_text(encoding="utf-8")
    merged = json.loads(written)
    theirs = json.loads(THEIRS)
    assert list(merged) == list(theirs)
    assert merged | {"hooks": theirs["hooks"]} == theirs
    assert merged["hooks"]["SessionStart"][:-1] == theirs["hooks"]["SessionStart"]
    assert '\n\t"zeta": "é"' in written
    assert "already set up" in setup("--write").stdout
    assert settings.with_name("settings.json.before-inspector").read_text(encoding="utf-8") == THEIRS
    setup("--remove")
    assert settings.read_text(encoding="utf-8") == THEIRS


def test_remove_keeps_what_the_user_changed_since(settings):
    settings.write_text('{"model": "opus"}')
    setup("--write")
    changed = json.loads(settings.read_text()) | {"model": "sonnet"}
    mine = {"type": "command", "command": "inspector hook | tee log"}
    changed["hooks"]["UserPromptSubmit"][0]["hooks"].append(mine)
    settings.write_text(json.dumps(changed))
    setup("--remove")
    assert json.loads(settings.read_text()) == {"model": "sonnet", "hooks": {"UserPromptSubmit": [{"hooks": [mine]}]}}


def test_a_moved_installation_replaces_its_entries(settings, monkeypatch):
    setup("--write")
    monkeypatch.setattr(sys, "argv", ["/my tools/inspector"])
    setup("--write")
    assert json.loads(settings.read_text()) == json.loads(setup().stdout)
    assert json.loads(settings.read_text())["statusLine"]["command"].endswith("/my tools/inspector' status")


@pytest.mark.skipif(os.name != "posix", reason="uses links and permissions")
def test_a_link_stays_a_link_and_permissions_stay(settings):
    real = Path("dotfiles.json").absolute()
    real.write_text("{}")
    real.chmod(0o640)
    settings.symlink_to(real)
    setup("--write")
    assert "hooks" in json.loads(real.read_text())
    assert stat.S_IMODE(settings.with_name("settings.json.before-inspector").stat().st_mode) == 0o600
    setup("--remove")
    assert (settings.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "{}", 0o640)


@pytest.mark.parametrize("option", ["--write", "--remove"])
@pytest.mark.parametrize(
    "content", [b"{", b"// note\n{}", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": 1}}', b'{"a":1,"a":2}', b"\xff"]
)
def test_a_file_that_cannot_be_parsed_is_refused(settings, content, option):
    settings.write_bytes(content)
    result = setup(option)
    assert (result.exit_code, "cannot be parsed" in result.stderr) == (2, True)
    assert [file.read_bytes() for file in settings.parent.iterdir()] == [content]


@pytest.mark.skipif(os.name != "posix", reason="uses a shell")
def test_codex_is_given_a_command_that_runs_without_our_environment(monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "codex")
    assert "trust" in run("setup", "codex", "--write").stdout
    written = json.loads(Path("codex/hooks.json").read_text())
    session = Transcript()
    session.say(RULE)
    done = subprocess.run(
        written["hooks"]["SessionStart"][0]["hooks"][0]["command"],
        shell=True,
        env={"PATH": os.defpath, "HOME": os.environ["HOME"]},
        input=event("SessionStart", write(session.done()), source="compact"),
        capture_output=True,
        text=True,
    )
    assert list(written) == ["hooks"]
    assert RULE in done.stdout
