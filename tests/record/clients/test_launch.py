import pytest

from inspector.record.clients.launch import find_options, program_name


@pytest.mark.parametrize("path", ["codex", "/usr/bin/codex", "C:\\npm\\Codex.cmd"])
def test_a_program_is_known_by_its_bare_name(path):
    assert program_name([path, "exec"]) == "codex"


def test_options_are_found_in_every_spelling_up_to_a_double_dash():
    command = ["codex", "-c", "a=1", "--config=b=2", "-cc=3", "--color", "--", "-c", "d=4"]
    assert find_options(command, "-c", "--config") == [("a=1", 1, 3), ("b=2", 3, 4), ("c=3", 4, 5)]
    assert find_options(["codex", "-c"], "-c") == []
