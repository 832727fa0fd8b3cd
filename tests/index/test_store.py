import os
import sqlite3
import stat
from pathlib import Path

import pytest

from inspector.index import store
from inspector.index.store import Store, index_path
from tests.index.homes import at_home, summary


def kept(path="a"):
    return Store().get(path, "record", b"stamp")


def keep(path="a"):
    Store().put(path, "record", b"stamp", b"what was typed" * 1000)


def test_an_entry_holds_for_its_own_stamp_only():
    keep()
    assert (bool(kept()), Store().get("a", "record", b"other")) == (True, None)


@pytest.mark.skipif(os.name != "posix", reason="reads modes")
def test_only_the_user_can_read_it():
    usual = os.umask(0)
    try:
        keep()
    finally:
        os.umask(usual)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (index_path(), index_path().parent)] == [0o600, 0o700]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"no database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:100] + bytes(len(content) - 100),
        lambda content: content.replace(b"typed", b"taped", 1),
        lambda content: content.replace(b"seal BLOB", b"sale BLOB"),
    ],
    ids=["emptied", "overwritten", "cut", "zeroed", "one letter", "another table"],
)
def test_a_damaged_file_gives_nothing_wrong_and_mends_itself(damage):
    keep()
    index_path().write_bytes(damage(index_path().read_bytes()))
    assert kept() is None
    keep()
    assert kept()


def test_a_file_that_another_copy_has_locked_is_left_alone(monkeypatch):
    monkeypatch.setattr(store, "_LOCK_WAIT_SECONDS", 0)
    keep()
    other = sqlite3.connect(index_path())
    other.execute("BEGIN EXCLUSIVE")
    keep("b")
    other.close()
    assert (bool(kept()), kept("b")) == (True, None)


def test_a_file_that_another_copy_made_anew_is_not_taken_for_damaged():
    first = Store()
    first.put("a", "record", b"stamp", b"lost")
    index_path().unlink()
    keep("b")
    first.put("c", "record", b"stamp", b"kept")
    assert sorted(Store().paths()) == ["b", "c"]


def test_a_name_that_is_not_utf_8_is_kept():
    keep("\udcff")
    assert Store().paths() == ["\udcff"]


def test_a_cache_folder_that_cannot_be_made_stops_nothing():
    at_home("a")
    Path(os.environ["XDG_CACHE_HOME"]).write_text("a file in the way")
    assert summary()["turns"] == 2


def test_an_index_that_cannot_be_written_is_still_read(monkeypatch, read_files):
    """Root may write anywhere, so the read-only disk is simulated."""

    def refuse(*_arguments, **_options):
        raise PermissionError

    at_home("a")
    summary()
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **rest: connect(f"file:{path}?mode=ro", uri=True, **rest))
    monkeypatch.setattr(Path, "unlink", refuse)
    at_home("b")
    assert (summary()["turns"], summary()["turns"], read_files()) == (4, 4, ["a", "b", "b"])
