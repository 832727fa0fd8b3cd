"""Files as people really save them, files that are broken, and files that are still being written."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.formats import tail
from inspector.output.data import report_data, to_json, window_data
from inspector.output.terminal import report_lines, window_lines
from inspector.session import Options, Session
from tests.traces import block, claude, data, load, one_of_each, run, texts, user, write

FORMATS = one_of_each()
GOOD = json.dumps({"blocks": [block("a", "task")]}).encode() + b"\n"


def lines_of(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def of_bytes(content):
    Path("trace.jsonl").write_bytes(content)
    return inspector.load("trace.jsonl").to_dict()


def essence(report):
    return report["summary"], report["findings"], [{**turn, "line": None} for turn in report["turns"]]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda records: lines_of(records).replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(lambda records: lines_of(records).replace("\n", "\r").encode(), id="CR"),
        pytest.param(lambda records: lines_of(records).encode("utf-8-sig"), id="BOM"),
        pytest.param(lambda records: lines_of(records).encode("utf-16"), id="UTF-16"),
        pytest.param(lambda records: b"\n" + lines_of(records).replace("\n", "\n \n").encode(), id="blank lines"),
        pytest.param(lambda records: b"Export of Monday\n" + lines_of(records).encode(), id="title"),
        pytest.param(lambda records: lines_of(records).encode()[:-1], id="no final newline"),
        pytest.param(lambda records: json.dumps(records).encode(), id="array"),
        pytest.param(lambda records: json.dumps(records, indent=2).encode("utf-8-sig"), id="laid-out array"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(name, save):
    clean = data(FORMATS[name])
    assert (len(clean["turns"]) >= 2, clean["skipped"]) == (True, [])
    assert essence(of_bytes(save(FORMATS[name]))) == essence(clean)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"blocks": [', "not JSON"),
        (b"42", "not a JSON object"),
        (b'{"blocks": "\xff"}', "not UTF-8"),
        (b'{"a":' + b"[" * 1100 + b"]" * 1100 + b"}", "nested deeper than 1,024"),
        (b"[" * 200_000, "nested deeper than 1,024"),
        (b'{"a": "' + b"x" * 300_000 + b'"}', "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_line_is_skipped_by_number_and_nothing_else_is_lost(line, reason, monkeypatch):
    monkeypatch.setattr(tail, "MAX_LINE", 250_000)
    report = of_bytes(GOOD + line + b"\n" + GOOD)
    assert ([turn["line"] for turn in report["turns"]], [each["line"] for each in report["skipped"]]) == ([1, 3], [2])
    assert reason in report["skipped"][0]["reason"]
    assert f"line 2: {report['skipped'][0]['reason']}" in run("report", "trace.jsonl").output


def test_a_half_written_last_line_is_waited_for():
    report = of_bytes(GOOD + GOOD[:20])
    assert (len(report["turns"]), report["skipped"]) == (1, [])


def test_a_first_line_longer_than_the_part_that_is_looked_at():
    for padding in range(4070, 4080):
        assert len(data([{"note": "x" * padding, "blocks": [{"lane": "task", "text": "a"}] * 3}] * 2)["turns"]) == 2


def test_awkward_text_loses_no_turn():
    odd = ["half \ud83d pair", "<|endoftext|>", " " * 2_000_000, "a" * 300_000]
    turns = load(
        [{"model": "gpt-4o", "score": float("nan"), "blocks": [{"lane": "task", "text": each}]} for each in odd]
    ).turns
    assert [texts(turn)[0] for turn in turns] == ["half \ufffd pair", *odd[1:]]
    assert all(turn.tokens for turn in turns)


def test_nesting_up_to_the_limit_is_read():
    deep = '{"a":' * 900 + "1" + "}" * 900
    line = json.dumps(claude([user("hi")], tools=[{"name": "t", "input_schema": "HERE"}])).replace('"HERE"', deep)
    assert of_bytes(line.encode())["skipped"] == []


@pytest.mark.parametrize(
    "content", [b"name,age\nann,4\n", b"hello", b'{"other": 1}\n', b"\x89PNG\r\n\x1a\n\0\0", b'[\n  {"messages": [']
)
def test_a_file_in_no_known_format_gets_one_line_that_names_the_formats(content):
    Path("file").write_bytes(content)
    result = run("report", "file")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "Claude Code, Codex" in result.stderr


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

    monkeypatch.setattr("inspector.output.data.report_data", fail)
    result = run("report", write([{"blocks": [block("a", "task", text="confidential")]}]), "--json")
    assert ("internal error (KeyError)" in result.output, "confidential" in result.output) == (True, False)


@given(st.sampled_from(list(FORMATS)), st.lists(st.floats(0, 1), max_size=12))
def test_tailing_in_arbitrary_pieces_equals_loading_whole(name, cuts):
    first, *rest = lines_of(FORMATS[name]).encode().splitlines(keepends=True)
    content = b"".join([b"\xef\xbb\xbf", first, b"{broken\n", b"\n", *rest])
    path = write([])
    session = Session(path, Options())
    for end in [*sorted(int(cut * len(content)) for cut in cuts), len(content)]:
        with path.open("ab") as file:
            file.write(content[path.stat().st_size : end])
        assert not session.loader.was_replaced()
        while session.loader.read(0):
            session.recording()
        session.recording()
    assert report_data(session.recording()) == of_bytes(content)


def _places(value, path=()):
    yield path
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _places(inner, (*path, key))


_JUNK = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1.5,
        1e300,
        2**63,
        "",
        "x",
        "u0",
        "[{",
        [],
        [None],
        ["x"],
        [[]],
        [{}],
        {},
        {"type": "text"},
        {"a": {}},
    ]
)


@pytest.mark.parametrize("name", FORMATS)
@given(chooser=st.data())
def test_fuzzed_records_never_crash_anything(name, chooser):
    records = json.loads(json.dumps(FORMATS[name] * 2))
    for _ in range(chooser.draw(st.integers(1, 3))):
        *parents, key = chooser.draw(st.sampled_from([place for place in _places(records) if len(place) > 1]))
        holder = records
        for step in parents:
            holder = holder[step]
        holder[key] = json.loads(json.dumps(chooser.draw(_JUNK)))
    try:
        inspection = load(records)
    except inspector.InspectorError:
        return
    for each in (
        inspection,
        inspection.simulate(
            budget=60, policy="history-first", fixes=["move-volatile", "stable-first", "sort-tools", "add-breakpoints"]
        ),
    ):
        report = each.report
        assert to_json([report_data(report), *(window_data(report, turn) for turn in report.turns)])
        assert [*report_lines("x", report), *(line for turn in report.turns for line in window_lines(report, turn))]
        for turn in report.turns:
            assert min(turn.lanes.values()) >= 0
            assert sum(turn.lanes.values()) == turn.tokens == (turn.usage.input if turn.usage else turn.tokens)
