import gzip
import io
import json
import os
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

import inspector
from inspector.cli.main import main
from tests.ingest.reading import lines_of
from tests.traces import data, pi_session
from tests.tui.driving import opened, sees, turn_line

CONTENT = lines_of(pi_session()).encode()
needs_fifo = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")


@pytest.mark.parametrize("content", [CONTENT, gzip.compress(CONTENT), json.dumps(pi_session(), indent=1).encode()])
def test_a_dash_reads_standard_input(content):
    result = CliRunner().invoke(main, ["report", "-", "--json"], input=content)
    assert json.loads(result.stdout)["summary"] == data(pi_session())["summary"]


def test_empty_input_is_said_to_be_empty():
    result = CliRunner().invoke(main, ["check", "-"], input=b"")
    assert (result.exit_code, result.stderr) == (2, "inspector: stdin is empty\n")


def test_a_dash_does_not_wait_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal())
    with pytest.raises(inspector.InspectorError, match="nothing is piped in"):
        inspector.load("-")


@needs_fifo
def test_a_named_pipe_is_read_to_its_end():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_bytes, args=(CONTENT,), daemon=True).start()
    assert len(inspector.load("pipe").turns) == 2


@needs_fifo
async def test_the_app_follows_a_pipe():
    os.mkfifo("pipe")
    async with opened(Path("pipe"), "Waiting for the first model call") as pilot:
        with open("pipe", "w") as pipe:
            for number in (1, 2):
                pipe.write(turn_line(number))
                pipe.flush()
                await sees(pilot, f"turn {number}/{number}")


@pytest.mark.parametrize("command", ["report", "profile", "simulate"])
def test_output_is_headed_stdin(command):
    result = CliRunner().invoke(main, [command, "-"], input=CONTENT)
    assert result.stdout.splitlines()[1].startswith("stdin · pi")
