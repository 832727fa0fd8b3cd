import json
from itertools import permutations
from pathlib import Path

import pytest

from inspector.ingest.formats.request_log_lines import time_of_line
from inspector.ingest.sources import time_order
from inspector.ingest.sources.files import DiskFile
from inspector.ingest.sources.time_order import InTimeOrder
from tests.ingest.reading import append, lines_of, loaded, read_all, skipped
from tests.traces import chat, claude, data, run, write


def source_of(content):
    path = Path("log.jsonl")
    path.write_text(content)
    return InTimeOrder(DiskFile(path), time_of_line)


def numbers(source):
    return [number for number, _ in source.entries()]


def stamped(*times):
    return lines_of({"timestamp": time, "n": 1} for time in times)


def test_lines_come_by_time_and_one_without_stays_behind_the_last():
    source = source_of(stamped(5, None, 3) + "\nbroken\n" + stamped(4, 4, 1))
    assert numbers(source) == [8, 3, 5, 6, 7, 1, 2]
    assert (source.offset, source.was_replaced()) == (source.size(), False)


def test_reading_may_pause_after_any_line():
    source = source_of(stamped(3, 1, 2))
    assert [next(source.entries())[0] for _ in range(3)] == [2, 3, 1]
    assert numbers(source) == []


@pytest.mark.parametrize(("cut", "first", "then"), [(1, [3, 2, 1], [4]), (4, [2, 1], [3, 4])])
def test_the_last_line_may_lack_its_end_or_be_half_written(cut, first, then):
    content = stamped(3, 2, 1)
    source = source_of(content[:-cut])
    assert (numbers(source), source.unfinished) == (first, cut > 1)
    append(Path(source.file.name), (content[-cut:] + stamped(9)).encode())
    assert numbers(source) == then


@pytest.mark.parametrize("order", list(permutations(range(4)))[1::4])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_log_gives_the_same_report_in_any_order(order, sort_keys):
    def outline(records):
        turns = data(json.loads(json.dumps(records, sort_keys=sort_keys)))["turns"]
        return [(turn["thread"], turn["tokens"], turn["evicted"], turn["cache"]["cause"]) for turn in turns]

    records = [claude(chat(n + 1), at=n, read=2800 + 400 * n, write=400) for n in range(4)]
    assert outline([records[at] for at in order]) == outline(records)


def test_a_stalled_call_that_lands_last_loses_nothing():
    stalled = claude(chat(2), at=2) | {"status": None, "response": "", "error": "TimeoutError"}
    path = write([claude(chat(1), at=1), claude(chat(2), at=3), claude(chat(3), at=4), stalled])
    assert [turn.line for turn in loaded(path).trace.turns] == [1, 4, 2, 3]
    assert run("check", path, "--keep", "Question 2 on ledger").exit_code == 0


def test_what_came_before_the_format_was_known_is_listed_once():
    trace = loaded(write([5, {"note": 1}, claude(chat(2), at=2), claude(chat(1), at=1)])).trace
    assert ([turn.line for turn in trace.turns], [line for line, _ in skipped(trace)]) == ([4, 3], [1, 2])


@pytest.mark.parametrize(("at", "is_late"), [(2, True), (4, False)])
def test_a_followed_file_shows_a_late_line_at_once_and_starts_over_after_a_pause(monkeypatch, at, is_late):
    monkeypatch.setattr(time_order, "monotonic", lambda: 100)
    path = write([claude(chat(1), at=1), claude(chat(3), at=3)])
    loader = loaded(path)
    append(path, lines_of([claude(chat(at), at=at)]).encode())
    assert (len(read_all(loader).trace.turns), loader.was_replaced()) == (3, False)
    monkeypatch.setattr(time_order, "monotonic", lambda: 102)
    assert loader.was_replaced() == is_late
    assert not loaded(path).was_replaced()
