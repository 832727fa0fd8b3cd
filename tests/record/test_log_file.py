import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from inspector.errors import InspectorError
from inspector.record.log_file import FileState, LogFile
from tests.record.servers import TRACE, posix_only


@pytest.fixture
def log():
    with closing(LogFile(TRACE)) as opened:
        yield opened


def append_state(log):
    log.append_from(lambda state: state.name.encode())


def mode(path):
    return path.stat().st_mode & 0o777


def test_half_a_line_does_not_swallow_the_next(log):
    log.append(b"one")
    with TRACE.open("ab") as file:
        file.write(b"half")
    log.append(b"two")
    append_state(log)
    assert TRACE.read_bytes() == b"one\nhalf\ntwo\nUNCHANGED\n"


@posix_only
def test_an_existing_file_becomes_private_and_keeps_its_lines():
    TRACE.write_bytes(b"old\n")
    TRACE.chmod(0o664)
    LogFile(TRACE).close()
    assert (mode(TRACE), TRACE.read_bytes()) == (0o600, b"old\n")


@posix_only
def test_a_file_that_cannot_be_made_private_is_refused(monkeypatch):
    def not_the_owner(*_):
        raise PermissionError(1, "Operation not permitted")

    TRACE.touch()
    TRACE.chmod(0o666)
    monkeypatch.setattr(Path, "chmod", not_the_owner)
    with pytest.raises(InspectorError, match=r"cannot write trace\.jsonl: it cannot be made private"):
        LogFile(TRACE)


@posix_only
def test_a_pipe_is_written_to_and_keeps_its_mode():
    os.mkfifo(TRACE)
    TRACE.chmod(0o644)
    with closing(LogFile(TRACE)) as log, TRACE.open("rb", buffering=0) as pipe:
        append_state(log)
        append_state(log)
        assert (pipe.read(99), mode(TRACE)) == (b"NEW\nUNCHANGED\n", 0o644)


def rotate_and_create():
    TRACE.rename("trace.1")
    TRACE.touch(0o644)


@posix_only
@pytest.mark.parametrize(
    "change", [TRACE.unlink, lambda: TRACE.rename("trace.1"), rotate_and_create, lambda: os.truncate(TRACE, 0)]
)
def test_a_deleted_rotated_or_truncated_file_is_begun_again_and_the_caller_is_told(log, change):
    log.append(b"one")
    change()
    append_state(log)
    append_state(log)
    assert (TRACE.read_bytes(), mode(TRACE)) == (b"NEW\nUNCHANGED\n", 0o600)


def test_a_file_that_was_emptied_and_has_grown_again_is_new(log):
    log.append(b"one")
    TRACE.write_bytes(b"two\n")
    assert log.state() is FileState.NEW


def test_a_writer_learns_that_another_has_appended(log):
    with closing(LogFile(TRACE)) as other:
        for writer in (log, other, log, log):
            append_state(writer)
    assert TRACE.read_text().split() == ["NEW", "NEW", "SHARED", "UNCHANGED"]


def test_the_path_does_not_move_with_the_working_folder(log, monkeypatch):
    path = TRACE.absolute()
    monkeypatch.chdir("..")
    log.append(b"one")
    assert path.read_bytes() == b"one\n"


def test_no_writer_comes_between_anothers_look_and_its_write():
    begun = threading.Barrier(4)

    def count_up(_):
        with closing(LogFile(TRACE)) as log:
            begun.wait()
            for _ in range(50):
                log.append_from(lambda _: b"%d" % TRACE.read_bytes().count(b"\n") + b" " * 5000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert [int(line) for line in TRACE.read_text().splitlines()] == list(range(200))
