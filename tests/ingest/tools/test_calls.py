import pytest

from inspector.ingest.tools.calls import intent_of
from inspector.ingest.tools.intent import Read, Write
from tests.ingest.tools.use import call

WHOLE = Read(path="a.py")
PART = Read(path="a.py", partial=True, first_line=None)
PRINTED = Read(path="a.py", numbered=False, in_shell=True)


@pytest.mark.parametrize(
    ("tool", "given", "access"),
    [
        ("Read", {"file_path": "a.py"}, WHOLE),
        ("mcp__files__read_text_file", {"path": "a.py", "offset": None}, WHOLE),
        ("read_file", {"target_file": "a.py", "start_line": 3}, PART),
        ("str_replace_editor", {"command": "view", "path": "a.py", "view_range": [1, 9]}, PART),
        (
            "str_replace_editor",
            {"path": "a.py", "old_str": "x", "new_str": "y"},
            Write(path="a.py", hunks=(("x", "y"),)),
        ),
        (
            "MultiEdit",
            {"file_path": "a.py", "edits": [{"oldText": "x", "newText": "y"}, {"oldText": "y", "newText": "z"}]},
            Write(path="a.py", hunks=(("x", "y"), ("y", "z"))),
        ),
        ("Edit", {"file_path": "a.py", "old_string": 1, "new_string": "y"}, Write(path="a.py")),
        ("Write", {"file_path": "a.py", "content": "x"}, Write(path="a.py", overwrites=True, content="x")),
        ("write_file", {"path": "a.py", "content": "x", "append": True}, Write(path="a.py")),
        ("apply_patch", {"input": "*** Delete File: a.py"}, Write(path="a.py")),
        ("shell", {"command": ["bash", "-lc", "cat a.py"]}, PRINTED),
        ("shell", {"command": ["cat", "a.py"]}, PRINTED),
    ],
)
def test_tools_are_known_by_name_and_arguments(tool, given, access):
    assert intent_of(call(tool, given)).accesses == [access]


@pytest.mark.parametrize(
    ("tool", "given"),
    [("grep", {"path": "a.py"}), (None, {}), ("Read", {"path": ["a.py"]}), ("Read", "{"), ("Bash", {"command": 7})],
)
def test_other_tools_and_odd_arguments_mean_nothing(tool, given):
    assert intent_of(call(tool, given)) is None
