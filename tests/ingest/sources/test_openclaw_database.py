import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import inspector
from inspector.ingest.discovery import find_sessions, is_own_session
from inspector.ingest.file_preview import preview
from tests.ingest.reading import loaded, read_all, skipped
from tests.ingest.sources.test_conversion import zstd
from tests.traces import pi_entry, pi_session, run, texts

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE transcript_events (
        session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
        PRIMARY KEY (session_id, seq)
    );
    CREATE TABLE transcript_rewrite_watermarks (session_id TEXT PRIMARY KEY, generation TEXT);
    INSERT INTO transcript_rewrite_watermarks VALUES ('one', 'first');
"""


@pytest.fixture
def path():
    path = Path.home() / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def database(path):
    """Stays open, as it does in OpenClaw. Every second entry is compressed."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        add(connection, "one", pi_session())
        yield connection


def add(database, session, entries, *, start=0, at=1000):
    for seq, entry in enumerate(map(json.dumps, entries), start):
        plain, packed = (None, zstd.compress(entry.encode())) if seq % 2 else (entry, None)
        database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", [session, seq, plain, at, packed])


def test_its_sessions_are_listed_newest_first_with_their_prompts(database, path):
    add(database, "two", [pi_session()[0], pi_entry("a", None, "user", "other question")], at=2000)
    add(database, "unused", pi_session()[:1], at=3000)
    found = find_sessions()
    assert [(each.agent, each.path, each.modified) for each in found] == [
        ("OpenClaw", path / "two", 2000),
        ("OpenClaw", path / "one", 1000),
    ]
    assert [preview(each.path).prompt for each in found] == ["other question", "first question"]
    assert is_own_session(found[0].path)
    assert [each.path for each in find_sessions(path.parent)] == [path / "two", path / "one"]


def test_a_session_is_read_by_its_path_or_by_thread_and_an_unknown_one_is_named(database, path):
    add(database, "two", pi_session()[:3], at=2000)
    for inspection in (inspector.load(path / "one"), inspector.load(path, thread="one")):
        assert texts(inspection.turns[1]) == ["first question", "first answer", "second question"]
        assert inspection.to_dict()["format"] == "openclaw"
    assert "the newest are two, one" in run("report", path / "three").stderr


def test_it_is_followed_while_it_is_written_and_read_again_after_a_rewrite(database, path):
    loader = loaded(path)
    add(database, "two", pi_session(), at=2000)
    add(database, "one", [pi_entry("e", "d", "user", "third"), pi_entry("f", "e", "assistant", "yes", 1040)], start=5)
    assert [turn.tokens for turn in read_all(loader).trace.turns] == [1000, 1020, 1040]
    assert not loader.was_replaced()
    database.execute("UPDATE transcript_rewrite_watermarks SET generation = 'second'")
    assert read_all(loader).was_replaced()


def test_reading_creates_and_changes_no_file(database, path):
    database.close()
    before = {each: each.read_bytes() for each in path.parent.iterdir()}
    assert len(inspector.load(path).turns) == 2
    assert {each: each.read_bytes() for each in path.parent.iterdir()} == before


@pytest.mark.parametrize("stored", [b"\x28\xb5\x2f\xfd broken", "{", 7, None])
def test_a_damaged_entry_is_listed_and_the_rest_is_read(database, path, stored):
    database.execute("UPDATE transcript_events SET event_zstd = ? WHERE seq = 3", [stored])
    trace = loaded(path).trace
    ((_, reason),) = skipped(trace)
    assert (len(trace.turns), reason.startswith("an entry in the database cannot be read")) == (2, True)


def test_a_database_from_before_compression_is_read(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, created_at)")
        rows = enumerate(map(json.dumps, pi_session()))
        database.executemany("INSERT INTO transcript_events VALUES ('one', ?, ?, 0)", rows)
    assert len(inspector.load(path).turns) == 2
