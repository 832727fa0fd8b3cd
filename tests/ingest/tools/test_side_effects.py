import pytest

from inspector.ingest.tools.side_effects import CommandEffects
from tests.ingest.tools.use import call

NAMES = ("a.py", "src/b.py", "package.json")


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("make fmt && make test", NAMES),
        ("npm run format 2>&1 | tail -3", NAMES),
        ("prettier --write $(git diff --name-only)", NAMES),
        ("ruff format .", NAMES[:2]),
        ("ruff format a.py", ("a.py",)),
        ("uv run ruff check --fix other.py", ()),
        ("black src", ("src/b.py",)),
        ("cd src && ruff format", ("src/b.py",)),
        ("npx prettier --write '*.json'", ("package.json",)),
        ("ruff format --check .", ()),
        ("prettier .", ()),
        ("cargo fmt", ()),
        ("go test ./lib/format/...", ()),
        ("git commit -m format", ()),
        ("git stash", ()),
        ("echo 1 > a.py && false", ("a.py",)),
        ("python -c \"open('a.py', 'w')\"", ("a.py",)),
        ("npm install left-pad", ("package.json",)),
        ("python a.py", ()),
        ("git log --format=%h", ()),
    ],
)
def test_which_files_a_command_may_change(command, changed):
    effects = CommandEffects(call=call("Bash", {"command": command}), folder="/p")
    assert tuple(name for name in NAMES if effects.may_change(f"/p/{name}")) == changed
    assert effects.may_change_any() or not changed
