import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.tools.activity import FileActivity
from inspector.model.file_events import FileRead
from inspector.model.file_text import Excerpt
from tests.ingest.formats.opencode.sessions import printed
from tests.ingest.tools.use import call

CODE = "def f():\n\n    return 1"
WHOLE = Excerpt(text=CODE, first_line=1, whole=True)
PAGE = "\nIMPORTANT: The file content has been truncated.\nStatus: Showing lines 7-9 of 90 total lines.\nAction: -\n\n"
OLD_FIELDS = "\nError: (none)\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7"


def excerpts(tool, given, output):
    result = BlockFactory().result("c", [output], tool=tool)
    events = FileActivity().events_of(call(tool, given), result, cwd="/project", shell_folder=None)
    return [event.text.excerpt() for event in events if isinstance(event, FileRead)]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (printed("a.md", CODE), [WHOLE]),
        (printed("a.md", CODE + "\n\n"), [WHOLE]),
        (printed("a.md", CODE) + "\n\n<system-reminder>\nInstructions from: x\n</system-reminder>", [WHOLE]),
        ("<file>\n00001| def f():\n00002| \n00003|     return 1\n\n(End of file - total 3 lines)\n</file>", [WHOLE]),
        ("<file>\n00001| def f():\n00002| \n00003|     return 1\n</file>", [WHOLE]),
        (printed("a.md", CODE, "Output capped at 50 KB."), [Excerpt(text=CODE, first_line=1, whole=False)]),
        ("<path>a.md</path>\n<type>directory</type>\n<entries>\nb\n</entries>", []),
        (printed("a.md", ""), []),
        ("[Old tool result content cleared]", []),
    ],
)
def test_opencodes_reads(output, expected):
    assert excerpts("read", {"filePath": "a.md"}, output) == expected


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (CODE + "\n", [WHOLE]),
        (f"<untrusted_context>\n{CODE}\n</untrusted_context>", [WHOLE]),
        (f"{CODE}\n\n--- Newly Discovered Project Context ---\nUse tabs.\n--- End Project Context ---", [WHOLE]),
        (f"{PAGE}--- FILE CONTENT (truncated) ---\n{CODE}", [Excerpt(text=CODE, first_line=7, whole=False)]),
        ("<tool_output_masked>\ndef f\n</tool_output_masked>", []),
    ],
)
def test_gemini_clis_reads(output, expected):
    assert excerpts("read_file", {"file_path": "a.py"}, output) == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("cat a.py", f"<untrusted_context>\nOutput: {CODE}\nProcess Group PGID: 7\n</untrusted_context>", [WHOLE]),
        ("cat a.py", f"Command: cat a.py\nDirectory: (root)\nOutput: {CODE}{OLD_FIELDS}", [WHOLE]),
        ("cat a.py", "Output: no such file\nExit Code: 1\nProcess Group PGID: 7", []),
        ("cat a.py", "Output too large. Showing first 8,000 and last 32,000 characters.\nOutput: x", [None]),
        ("sed -n 5,6p a.py", "Output: x = 1\n    y = 2", [Excerpt(text="    y = 2", first_line=None, whole=False)]),
    ],
)
def test_gemini_clis_shell(command, output, expected):
    assert excerpts("run_shell_command", {"command": command}, output) == expected
