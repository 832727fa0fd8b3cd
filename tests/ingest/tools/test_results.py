import json

import pytest

from inspector.ingest.tools.results import is_unchanged_stub, output_of
from tests.ingest.tools.use import result


@pytest.mark.parametrize(
    "text",
    [
        "x = 1\n",
        json.dumps({"output": "x = 1", "metadata": {"exit_code": 0}}),
        "Exit code: 0\nWall time: 0.1 seconds\nOutput:\nx = 1",
        "Script completed\nOutput:\n\nx = 1",
        "x = 1\n\n<system-reminder>Careful.</system-reminder>\n",
        "x = 1\nShell cwd was reset to /project",
    ],
)
def test_what_the_client_adds_is_taken_off(text):
    assert output_of(result(text)).text() == "x = 1"


@pytest.mark.parametrize(
    "failure",
    [
        result("x = 1", failed=True),
        result(json.dumps({"output": "x = 1", "metadata": {"exit_code": 1}})),
        result("Chunk ID: 1\nProcess exited with code 2\nOutput:\nx = 1"),
        result("Exit code: 0\nOutput:\ncat: a.py: No such file"),
    ],
)
def test_a_failure_has_no_output(failure):
    assert output_of(failure) is None


def test_a_long_file_may_start_like_an_error_or_a_stub():
    rest = "\nmore text" * 300
    assert output_of(result("Error codes" + rest)).text() == "Error codes" + rest
    assert is_unchanged_stub("File unchanged")
    assert not is_unchanged_stub("File unchanged" + rest)
