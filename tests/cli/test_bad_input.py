from pathlib import Path

import pytest

from tests.traces import block, run, write


@pytest.mark.parametrize(
    "content", [b"name,age\nann,4\n", b"hello", b'{"other": 1}\n', b"\x89PNG\r\n\x1a\n\0\0", b'[\n  {"messages": [']
)
def test_a_file_in_no_known_format_gets_one_line_that_names_the_formats(content):
    Path("file").write_bytes(content)
    result = run("report", "file")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "Claude Code" in result.stderr and "Codex" in result.stderr


@pytest.mark.parametrize("command", [["report"], ["show"], ["check"], ["simulate"], ["find", "x"]])
def test_a_missing_file_or_a_folder_is_exit_2(command):
    assert [run(command[0], path, *command[1:]).exit_code for path in ("nowhere.jsonl", ".")] == [2, 2]


def test_trace_text_reaches_no_terminal_as_an_escape():
    evil = "\x1b]0;title\x07\x9b31m\u202e[/nope]"
    path = write(
        [
            {
                "model": evil,
                "thread": evil,
                "blocks": [block(evil, "system", text=f"{evil} 09:0{n}"), block("m", "memory")],
            }
            for n in (1, 2)
        ]
    )
    for command in (
        ["report"],
        ["show"],
        ["find", "title"],
        ["check", "--stable-prefix"],
        ["show", "--json"],
        ["show", "--thread", "x"],
    ):
        output = run(command[0], path, *command[1:]).output
        assert "[/nope]" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")


def test_a_crash_report_holds_no_trace_content(monkeypatch):
    def fail(report):
        raise KeyError(report.turns[0].window[0].block.text)

    monkeypatch.setattr("inspector.present.json_data.report_data", fail)
    result = run("report", write([{"blocks": [block("a", "task", text="confidential")]}]), "--json")
    assert ("internal error (KeyError)" in result.output, "confidential" in result.output) == (True, False)
