import subprocess
import sys
from pathlib import Path

import pytest

from inspector.session.demos import demo_path
from tests.traces import REPOSITORY, run


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["reprot", "trace.jsonl"], "Did you mean 'report'?"),
        (["cost"], "no command or file 'cost'"),
        (["not-yet.jsonl"], "needs a terminal"),
        (["./cost"], "needs a terminal"),
    ],
)
def test_a_bare_word_that_names_no_file_is_a_mistyped_command(typed, message):
    result = run(*typed)
    assert (result.exit_code, message in result.output) == (2, True), result.output


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_the_output_gets_a_message():
    program = "from inspector.cli.entry import console_script; console_script()"
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-c", program, "report", demo_path("r1")]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, cwd=REPOSITORY, text=True)
    assert (result.returncode, result.stderr) == (2, "inspector: No space left on device\n")
