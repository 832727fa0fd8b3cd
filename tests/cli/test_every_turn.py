import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from inspector.cli.main import main
from inspector.companion import hook
from tests.companion.sessions import event, reads, working
from tests.traces import REPOSITORY, run, write

HEAVY = {"click", "inspector.analysis.analyser", "inspector.ingest.loader", "genai_prices"}


def invoke(command, given):
    result = CliRunner().invoke(main, [command], input=given)
    return result.exit_code, result.output


def run_alone(*arguments, given=""):
    """What the command printed, and the modules that it loaded."""
    program = "import sys; from inspector.cli.entry import run; run(); print(*sys.modules, file=sys.stderr)"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, input=given, env=environment, capture_output=True, encoding="utf-8", check=True)
    return done.stdout, set(done.stderr.split())


@pytest.mark.parametrize("given", ["", "{", "[]", b"\xff", "[" * 5000, '{"transcript_path": 1, "cwd": []}'])
def test_the_hook_is_silent_on_bad_input(given):
    assert invoke("hook", given) == (0, "")


@pytest.mark.parametrize("name", ["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Novel"])
def test_the_hook_is_silent_on_a_useless_transcript(name):
    Path("noise").write_bytes(bytes(range(256)) * 100)
    for transcript in ("missing", "noise", ".", "\0"):
        assert invoke("hook", event(name, transcript, source="compact")) == (0, "")


def test_the_hook_is_silent_on_a_bug_or_without_a_place_for_its_state(monkeypatch):
    session = working()
    reads(session, "cart.py").write_text("changed\n")
    path = write(session.done())
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert invoke("hook", event("UserPromptSubmit", path)) == (0, "")
    monkeypatch.setattr(hook, "answer", lambda *_: 1 / 0)
    assert invoke("hook", "{}") == (0, "")
    monkeypatch.setenv("INSPECTOR_DEBUG", "1")
    assert "ZeroDivisionError" in invoke("hook", "{}")[1]


def test_neither_command_loads_click_or_the_analyses():
    path = write(working().rows)
    expected = run("status", path).stdout
    printed, modules = run_alone("status", str(path))
    assert (printed, modules & HEAVY) == (expected, set())
    assert json.loads(run_alone("status", "--json", str(path))[0])["line"] == expected.strip()
    printed, modules = run_alone("hook", given=event("SessionStart", path, source="compact"))
    assert ("Look at step 0" in printed, modules & HEAVY) == (True, set())


def test_status_says_what_it_needs():
    assert invoke("status", "")[0] == 2
    assert run("status", "missing.jsonl").stderr == "inspector: missing.jsonl is not a file\n"
