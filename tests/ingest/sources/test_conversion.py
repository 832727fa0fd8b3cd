import gzip
import sys
from pathlib import Path

import pytest

import inspector
from inspector.ingest.discovery import find_sessions
from inspector.ingest.file_preview import preview
from inspector.ingest.sources import conversion, temporary_copy
from inspector.ingest.sources.conversion import unpacked
from inspector.ingest.sources.files import DiskFile
from tests.ingest.reading import append, lines_of, loaded, skipped
from tests.traces import Transcript, block, claude, prose, user, write

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

pytestmark = pytest.mark.parametrize("pack", [gzip.compress, zstd.compress], ids=["gzip", "zstd"])


def turn(number):
    return lines_of([{"blocks": [block(f"b{number}", "task", text=prose(f"topic{number}", 50))]}]).encode()


def saved(content, name="trace"):
    Path(name).write_bytes(content)
    return Path(name)


def test_every_member_is_read_whatever_the_file_is_called(pack):
    trace = loaded(saved(pack(turn(1)) + pack(turn(2) + turn(3)))).trace
    assert ([each.line for each in trace.turns], trace.skipped) == ([1, 2, 3], [])


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [(lambda packed: packed[:12], "cut short"), (lambda packed: packed[:4] + b"\xff" * 40, "damaged")],
)
def test_a_broken_archive_gives_what_came_before_and_says_so(pack, spoil, fault):
    trace = loaded(saved(pack(turn(1)) + spoil(pack(turn(2))))).trace
    assert (len(trace.turns), skipped(trace)) == (1, [(None, f"the compressed data is {fault}; the rest was not read")])
    with pytest.raises(inspector.InspectorError, match=fault):
        inspector.load(saved(spoil(pack(turn(2)))))


def test_little_is_kept_of_a_line_over_the_limit(pack, monkeypatch):
    monkeypatch.setattr(conversion, "MAX_LINE_BYTES", 1000)
    content = unpacked(DiskFile(saved(pack(b"x" * 5_000_000 + b"\n" + turn(1))))).start(10_000_000)
    assert (1000 < len(content) < 100_000, content.endswith(b"x\n" + turn(1))) == (True, True)


@pytest.mark.parametrize("limit", ["MAX_COPY_BYTES", "MAX_COPY_LINES"])
def test_unpacking_stops_at_a_limit(pack, limit, monkeypatch):
    monkeypatch.setattr(temporary_copy, limit, 1000)
    loader = loaded(saved(pack(turn(1) + b"\n" * 5_000_000)))
    assert (len(loader.trace.turns), loader.bytes_read < 100_000) == (1, True)
    assert "only a plain file may hold over" in loader.trace.skipped[0].reason


def test_an_archive_that_grows_is_read_again(pack):
    loader = loaded(saved(pack(turn(1))))
    assert not loader.was_replaced()
    append(loader.path, pack(turn(2)))
    assert loader.was_replaced()


def test_a_compressed_log_comes_in_time_order(pack):
    log = [claude([user("late")], at=9), claude([user("early")], at=0)]
    assert [each.line for each in loaded(saved(pack(lines_of(log).encode()))).trace.turns] == [2, 1]


def test_cr_line_ends_are_found_after_a_long_first_line(pack):
    long_turn = lines_of([{"blocks": [block("a", "task", text="word " * 30_000)]}]).encode()
    content = (long_turn + b"\n" + turn(2)).replace(b"\n", b"\r")
    for each in (content, pack(content)):
        assert [turn.line for turn in loaded(saved(each)).trace.turns] == [1, 3]


def test_a_compressed_session_is_listed_previewed_and_has_its_sub_agents(pack):
    session = Transcript()
    session.say("Main.")
    path = saved(pack(lines_of(session.done()).encode()), "session.jsonl.gz")
    helper = Transcript(isSidechain=True)
    helper.say("Help.")
    write(helper.done(), "session/subagents/agent-a.jsonl")
    assert ([each.path for each in find_sessions(Path())], preview(path).prompt) == ([path], "Main.")
    assert [each.thread.name for each in loaded(path).trace.turns] == ["main", "agent-a"]
