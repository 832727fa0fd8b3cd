import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.errors import InspectorError
from inspector.record import program
from tests.traces import REPOSITORY


@pytest.mark.parametrize(
    ("argument", "quoted"),
    [
        ("--print", "--print"),
        ("", '""'),
        ("a&b", '"a&b"'),
        ('say "a & b"', '"say ""a & b"""'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
        ("C:\\a b\\", '"C:\\a b\\\\"'),
        ('a\\"b', '"a\\\\""b"'),
    ],
)
def test_an_argument_stays_text_for_cmd(argument, quoted):
    assert program.batch_line(["claude.cmd", argument]) == f"claude.cmd {quoted}"


def test_a_line_break_is_refused_because_cmd_would_drop_the_rest():
    with pytest.raises(InspectorError, match="line break"):
        program.batch_line(["claude.cmd", "one\ntwo"])


async def test_a_bare_name_is_looked_up_and_a_cmd_file_goes_to_the_shell(monkeypatch):
    async def shell(line, env):
        return line

    monkeypatch.setattr(shutil, "which", {"codex": "C:\\npm\\codex.CMD"}.get)
    monkeypatch.setattr(asyncio, "create_subprocess_shell", shell)
    assert await program.start_on_windows(["codex", "a&b"], {}) == '"C:\\npm\\codex.CMD" "a&b"'


@pytest.mark.skipif(sys.platform != "win32", reason="runs cmd.exe")
async def test_a_real_cmd_file_gets_its_arguments():
    arguments = ['say "a & b"', "%PATH%", "a b\\", ""]
    Path("save.py").write_text("import json, sys; json.dump(sys.argv[1:], open('saved.json', 'w'))")
    Path("agent.cmd").write_text(f'@"{sys.executable}" save.py %*')
    child = await program.start_on_windows([".\\agent.cmd", *arguments], os.environ)
    await child.wait()
    assert json.loads(Path("saved.json").read_text()) == arguments


async def test_a_missing_program_gets_a_message():
    with pytest.raises(InspectorError, match="cannot run absent-program: "):
        await program.run(["absent-program"], os.environ)


SIGNALLED_AT_THE_START = """
import asyncio, os, signal, sys
from inspector.record import program

start = asyncio.create_subprocess_exec

async def slow_start(*command, **options):
    child = await start(*command, **options)
    os.kill(os.getpid(), signal.SIGHUP)
    os.kill(os.getpid(), signal.SIGTERM)
    await asyncio.sleep(0.05)
    return child

signal.signal(signal.SIGHUP, signal.SIG_IGN)
asyncio.create_subprocess_exec = slow_start
command = ["sleep", "20"]
print(asyncio.run(program.run(command, os.environ)))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="no such signals")
def test_a_signal_that_comes_while_the_program_starts_is_passed_on_unless_it_is_ignored():
    result = subprocess.run([sys.executable, "-c", SIGNALLED_AT_THE_START], cwd=REPOSITORY, capture_output=True)
    assert result.stdout == b"143\n"
