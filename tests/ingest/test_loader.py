"""Files as people really save them, files that are broken, and files that are still being written."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.ingest.loader import Loader
from inspector.ingest.sources import growing_file
from inspector.model.tokens import Tokenizer
from inspector.present.json_data import report_data
from inspector.session.session import Options, Session
from tests.ingest.reading import lines_of, loaded, read_all, skipped
from tests.traces import Transcript, block, claude, data, load, one_of_each, pi_session, run, texts, user, write

FORMATS = one_of_each()
GOOD = json.dumps({"blocks": [block("a", "task")]}).encode() + b"\n"


def of_bytes(content):
    Path("trace.jsonl").write_bytes(content)
    return inspector.load("trace.jsonl").to_dict()


def essence(report):
    summary = {**report["summary"], "cost_gaps": None}  # They tell of skipped lines.
    return summary, report["findings"], [{**turn, "line": None} for turn in report["turns"]]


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
        pytest.param(lambda records: gzip.compress(lines_of(records).encode()), id="gzip"),
        pytest.param(lambda records: gzip.compress(json.dumps(records).encode("utf-16")), id="gzip of a UTF-16 array"),
        pytest.param(lambda records: "".join(map(json.dumps, records)).encode(), id="in a row"),
        pytest.param(lambda records: "".join(json.dumps(each, indent=2) for each in records).encode(), id="laid out"),
        pytest.param(
            lambda records: "\n".join(json.dumps(each, indent=0) for each in records).encode(), id="no indent"
        ),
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
    monkeypatch.setattr(growing_file, "MAX_LINE_BYTES", 250_000)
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


def test_a_companion_file_is_found_when_it_appears_and_named_where_it_is_broken():
    main = Transcript()
    main.say("Main.")
    loader = loaded(write(main.done(), "session.jsonl"))
    helper = Transcript(isSidechain=True)
    helper.say("Help.")
    path = write([*helper.done(), 7], "session/subagents/agent-a.jsonl")
    trace = read_all(loader).trace
    assert [turn.thread.name for turn in trace.turns] == ["main", "agent-a"]
    assert skipped(trace) == [(3, "agent-a.jsonl: not a JSON object")]
    assert loader.bytes_read == loader.path.stat().st_size + path.stat().st_size
    path.write_text("")
    assert loader.was_replaced()


def test_reading_stops_when_its_time_is_up_and_tells_how_far_it_is():
    Path("trace.jsonl").write_bytes(GOOD * 4)
    loader = Loader(Path("trace.jsonl"), Tokenizer("estimate"))
    assert (loader.read(-1), loader.progress()) == (True, 0.25)


def test_a_file_that_has_only_begun_is_no_problem_and_one_with_only_bad_turns_is():
    header = pi_session()[0]
    assert [loaded(write(records)).problem() for records in ([], [header])] == [None, None]
    problem = loaded(write([header, {"type": "message"}])).problem()
    assert problem.endswith("has no readable turn. Line 2: a message entry has no message.")
