import pytest

from inspector.ingest.tools.side_effects import CommandEffects
from tests.ingest.tools.use import call

NAMES = ("a.py", "b.py", "package.json")


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("ruff format .", NAMES),
        ("git stash", NAMES),
        ("python -c \"open('a.py', 'w')\"", ("a.py",)),
        ("npm install left-pad", ("package.json",)),
        ("python a.py", ()),
        ("git log --format=%h", ()),
    ],
)
def test_which_files_a_command_may_change(command, changed):
    effects = CommandEffects(call=call("Bash", {"command": command}))
    assert tuple(filter(effects.may_change, NAMES)) == changed
