import shutil
from pathlib import Path

import pytest

from inspector.record import call_log
from inspector.record.call_log import CallLog
from tests.record.servers import TRACE, answer, logged, posix_only, question


def add(log, count=1):
    """Returns when the calls have been dealt with."""
    for _ in range(count):
        log.add(question(), answer())
    log._writer.submit(int).result()


@posix_only
@pytest.mark.parametrize("later", [0, 1])
def test_calls_that_went_with_a_deleted_file_are_not_claimed(later):
    log = CallLog(TRACE)
    add(log, 2)
    TRACE.unlink()
    add(log, later)
    log.close()
    assert (log.recorded, TRACE.exists()) == (later, bool(later))
    assert log.closing_line().endswith("; 2 more went to a file that was then deleted, rotated or truncated")


@posix_only
def test_a_log_whose_folder_goes_away_reports_that_and_resumes_when_it_is_back():
    path = Path("logs/trace.jsonl")
    path.parent.mkdir()
    log = CallLog(path)
    shutil.rmtree(path.parent)
    add(log, 2)
    path.parent.mkdir()
    add(log)
    log.close()
    assert len(logged(path)) == 1
    assert (
        log.closing_line() == f"recorded 1 call in {path}; lost 2 calls: cannot write {path}: No such file or directory"
    )


def test_each_cause_of_loss_is_counted(monkeypatch):
    monkeypatch.setattr(call_log, "MAX_LINE_BYTES", 1 << 20)
    log = CallLog(TRACE)
    log.add(question(b"plain", encoding="zstd"), answer())
    log.add(question(), answer("a" * (1 << 20)))
    log.close()
    assert logged() == []
    assert log.lost == {"the request is not valid zstd": 1, "the call is larger than 1 MiB": 1}


def test_an_unforeseen_error_is_counted_without_its_message(monkeypatch, capsys):
    def fail(*_):
        raise KeyError("a secret")

    monkeypatch.setattr(call_log, "log_line", fail)
    log = CallLog(TRACE)
    add(log)
    log.close()
    assert log.lost == {"internal error (KeyError)": 1}
    assert "secret" not in capsys.readouterr().err
