import json

import pytest

from inspector.model.file_events import FileRead, FileWrite
from inspector.model.file_text import Excerpt, Hunk
from tests.ingest.formats.cline.sessions import entry
from tests.ingest.tools.use import events


def reads(found):
    return [(event.path, event.text.excerpt()) for event in found if isinstance(event, FileRead)]


def test_each_file_in_clines_read_is_a_read_of_its_own():
    entries = [
        entry("/a.py", "1 | x = 1\n2 | \n3 | y = 2\n4 | "),
        entry("/b.py:9-10", " 9 | x = 1\n10 |   y = 2\n\n[Showing lines 9-10 of 50. Use start_line/end_line.]"),
        entry("/gone.py", "", success=False),
        entry("/old.py", "[outdated - see the latest file content]"),
        entry("/long.py", "1 | x\n\n...[truncated 900 chars]...\n\n90 | y"),
    ]
    assert reads(events("read_files", {"files": []}, json.dumps(entries))) == [
        ("/a.py", Excerpt(text="x = 1\n\ny = 2", first_line=1, whole=True)),
        ("/b.py", Excerpt(text="x = 1\n  y = 2", first_line=9, whole=False)),
        ("/long.py", None),
    ]


def test_each_of_clines_commands_is_a_command_of_its_own():
    long = f"echo {'x' * 300} > b.py"
    entries = [entry("cat a.py", "x = 1\n"), entry(f"{long[:200]} ... [command truncated: 112 more chars]", "")]
    found = events("run_commands", {"commands": ["cat a.py", long]}, json.dumps(entries))
    assert reads(found) == [("/project/a.py", Excerpt(text="x = 1", first_line=1, whole=True))]
    assert [event.path for event in found if isinstance(event, FileWrite)] == ["/project/b.py"]


@pytest.mark.parametrize(
    ("given", "success", "expected"),
    [
        ({"old_text": "1", "new_text": "2"}, True, [((Hunk("1", "2"),), None)]),
        ({"insert_line": 3, "new_text": "2"}, True, [((Hunk("", "2"),), None)]),
        ({"new_text": "2"}, True, [(None, "2")]),
        ({"old_text": "1", "new_text": "2"}, False, []),
    ],
)
def test_clines_editor(given, success, expected):
    found = events("editor", {"path": "a.py", **given}, json.dumps(entry("edit:a.py", "Edited", success)))
    assert [(event.hunks(), event.content()) for event in found] == expected


def test_each_file_that_gemini_cli_read_together_is_a_read_of_its_own():
    cut = "[WARNING: This file was truncated. Use read_file.]\n\n"
    output = f"--- /a.md ---\n\n--- title ---\n\nx\n\n\n--- /b.py ---\n\n{cut}y = 2\n\n\n\n--- End of content ---"
    assert reads(events("read_many_files", {"include": ["*"]}, output)) == [
        ("/a.md", Excerpt(text="--- title ---\n\nx", first_line=1, whole=True)),
        ("/b.py", Excerpt(text="y = 2", first_line=None, whole=False)),
    ]


def test_opencodes_patch():
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"
    (write,) = events("apply_patch", {"patchText": patch})
    assert (write.path, write.hunks()) == ("/project/a.py", (Hunk("x", "y"),))
