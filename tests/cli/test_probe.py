import json
import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.probe.models import ASK, FACT, Raw, conversation, reads
from tests.record.servers import posix_only
from tests.traces import REPOSITORY, run, write


def started(model, *options, **streams):
    path = write(conversation(6, told_at=None))
    command = [sys.executable, "-m", "inspector", "probe", path, "--ask", ASK, "--expect", "7291", *model.arguments()]
    settings = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    return subprocess.Popen([*command, *options], env=settings, stdout=subprocess.PIPE, text=True, **streams)


def test_without_a_terminal_it_states_the_plan_and_sends_nothing(model):
    path = write(conversation(6, size=2500))
    result = run("probe", path, "--ask", ASK, "--expect", "7291", "--repeat", 3, *model.arguments(model="gpt-4o"))
    assert (result.exit_code, model.bodies, result.stdout) == (2, [], "")
    assert f"gpt-4o at {model.endpoint()}" in result.stderr
    # 3 x (about 27,500 tokens at $2.50 a million, and 1,024 at $10)
    assert "3 calls with ~82.8k prompt tokens in all. Cost: at most ~$0.24." in result.stderr


@posix_only
@pytest.mark.parametrize(("typed", "code", "calls"), [(b"y\n", 0, 1), (b"\n", 2, 0), (b"\x04", 2, 0)])
def test_on_a_terminal_it_asks_first(model, typed, code, calls):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    with started(model, stdin=terminal, stderr=terminal) as process:
        process.communicate()
    shown = os.read(keyboard, 4096).decode()
    os.close(keyboard)
    os.close(terminal)
    assert (process.returncode, len(model.bodies), "Send?" in shown) == (code, calls, True)


@posix_only
def test_ctrl_c_keeps_the_finished_answers(model):
    waiting = threading.Event()
    released = threading.Event()

    def script(prompt):
        if len(model.bodies) < 3:
            return reads(prompt)
        waiting.set()
        return released.wait() and Raw(None)

    model.script = script
    with started(model, "--positions", "5", "--plant", FACT, "--yes", "--json") as process:
        assert waiting.wait(60)
        process.send_signal(signal.SIGINT)
        data = json.loads(process.communicate()[0])
    released.set()
    assert (process.returncode, data["interrupted"], len(model.bodies)) == (130, True, 3)
    assert [ask["correct"] for ask in data["asks"]] == [True, True]


def test_an_answer_cannot_steer_the_terminal(model):
    model.script = lambda _prompt: "7291\x1b[2J"
    assert "7291\\x1b[2J" in model.probe(conversation(1)).stdout


@pytest.mark.parametrize(
    "options",
    [
        ["--positions", 3],
        ["--plant", "x"],
        ["--positions", 1, "--plant", "x"],
        ["--blame", "--over-turns"],
        ["--repeat", 0],
        ["--expect", " "],
        ["--ask", "caf\udce9"],
        ["--timeout", "nan"],
        ["--temperature", -1],
        ["--turn", 9],
        ["--key-env", "UNSET"],
    ],
)
def test_bad_options_send_nothing(model, options):
    result = model.probe(conversation(2), *options)
    assert (result.exit_code, model.bodies, "internal error" in result.stderr) == (2, [], False)


def test_other_commands_load_nothing_of_it():
    program = "import sys, inspector.cli.main, inspector.api.inspection; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=REPOSITORY, text=True).split()
    assert {"requests", "inspector.probe", "inspector.session.requests"}.isdisjoint(loaded)
