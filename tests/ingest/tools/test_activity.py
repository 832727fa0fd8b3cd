import json
import tracemalloc

import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.tools.activity import FileActivity, stated_folder
from inspector.model.file_events import FileRead, FileWrite, RefusedEdit, ShellCommand, UnchangedRead
from tests.ingest.tools.use import call, events, result

EDIT = {"file_path": "a.py", "old_string": "x", "new_string": "y"}


@pytest.mark.parametrize(
    ("tool", "given", "output", "kinds"),
    [
        ("Read", {"file_path": "a.py"}, "x = 1", [FileRead]),
        ("Read", {"file_path": "a.py"}, "File unchanged since last read.", [UnchangedRead]),
        ("Read", {"file_path": "a.py"}, "File does not exist.", []),
        ("Read", {"file_path": "a.py"}, "", []),
        ("Edit", EDIT, "Done.", [FileWrite]),
        ("Edit", EDIT, "<tool_use_error>File has been modified since read", [RefusedEdit]),
        ("Edit", EDIT, "<tool_use_error>String not found", []),
        ("Bash", {"command": "cat a.py"}, "x = 1", [FileRead]),
        ("Bash", {"command": "make"}, "Error 2", [ShellCommand]),
        ("Bash", {"command": "rm a.py b.py"}, "", [FileWrite, FileWrite, ShellCommand]),
        ("search", {"path": "a.py"}, "x = 1", []),
    ],
)
def test_what_a_call_and_its_result_come_to(tool, given, output, kinds):
    assert [type(event) for event in events(tool, given, output)] == kinds


@pytest.mark.parametrize(
    ("tool", "given", "path"),
    [
        ("Read", {"file_path": "./src/../a.py"}, "/project/a.py"),
        ("Read", {"file_path": "C:\\work\\a.py"}, "C:/work/a.py"),
        ("Bash", {"command": "cat a.py"}, "/project/shell/a.py"),
        ("Bash", {"command": "cd src && cat a.py"}, "/project/shell/src/a.py"),
        ("shell", {"cmd": "cd src && cat a.py", "workdir": "/other"}, "/other/src/a.py"),
        ("shell", {"cmd": "cd /src && cat a.py", "workdir": "/other"}, "/src/a.py"),
    ],
)
def test_paths_are_resolved_where_the_tool_ran(tool, given, path):
    assert events(tool, given, shell_folder="/project/shell")[0].path == path


def test_after_cd_a_relative_path_is_unknown_unless_the_file_says_where_the_shell_stood():
    activity = FileActivity()

    def read(command, tool="Bash", shell_folder=None):
        return [
            event.path for event in events(tool, {"command": command}, activity=activity, shell_folder=shell_folder)
        ]

    assert read("cat a.py") == ["/project/a.py"]
    events("Bash", {"command": "cd src"}, activity=activity)
    assert read("cat a.py") == []
    assert read("cat /project/a.py") == ["/project/a.py"]
    assert read("cat a.py", shell_folder="/project/src") == ["/project/src/a.py"]
    assert read("cat a.py", tool="shell") == ["/project/a.py"]


def test_each_write_of_a_patch_leads_to_its_own_edits():
    patch = "*** Update File: a.py\n-a\n+b\n*** Add File: b.py\n+new\n*** Update File: c.py\n-c\n+d\n"
    first, added, last = events("apply_patch", patch)
    assert (last.edits.hunks(), added.edits, first.edits.hunks()) == ((("c", "d"),), None, (("a", "b"),))


def test_events_hold_no_copy_of_a_files_text():
    code = "total = total + 1\n" * 20_000
    uses = [
        (call("Read", {"file_path": "a.py"}), result(f"{code}<system-reminder>Careful.</system-reminder>")),
        (call("shell", {"cmd": "cat a.py"}), result(json.dumps({"output": code, "metadata": {}}))),
        (call("Edit", EDIT | {"new_string": code}), result("Done.")),
        (call("Bash", {"command": f"python - <<END\n{code}END"}), result("")),
    ]
    tracemalloc.start()
    try:
        kept = [FileActivity().events_of(*use, cwd="/project", shell_folder=None) for use in uses]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert all(kept)
    assert held < len(code) / 4


def test_the_working_folder_is_taken_from_what_the_client_said_at_the_start():
    factory = BlockFactory()
    note = factory.note("<cwd>/from/note</cwd>")
    chatter = factory.text("user", "Working directory: /typed")
    assert stated_folder(factory.text("system", "Working directory: /from/system \nMore.")) == "/from/system"
    assert stated_folder([*chatter, note]) == "/from/note"
    assert stated_folder([*chatter * 20, note]) is None
