import json
import os
import stat
import time
from pathlib import Path

import pytest

from inspector.companion import note, status
from inspector.companion.note import Subject
from inspector.companion.status import status_data, status_for_client, status_line, status_of_file
from tests.companion.sessions import LATER, RULE, SOON, reads, working
from tests.ingest.formats.opencode import sessions as opencode
from tests.traces import START, Transcript, claude, rollout, user, write


@pytest.fixture
def started(monkeypatch):
    """The background analyses that would have been started."""
    subjects = []
    monkeypatch.setattr(note, "_start", subjects.append)
    monkeypatch.setattr(note, "_LEAST_REST", 0)
    monkeypatch.setattr(note, "_REST_TO_WORK", 0)
    return subjects


def figures(path, now=SOON):
    return status_data(status_of_file(path, now))["forecast"]


def for_client(path, **fields):
    payload = {"transcript_path": str(path), "cwd": str(Path.cwd()), "model": {"id": "claude-sonnet-4-6"}, **fields}
    return status_for_client(json.dumps(payload).encode(), SOON)


def window(tokens, size, percentage):
    usage = {"input_tokens": 0, "cache_read_input_tokens": tokens}
    return {"current_usage": usage, "context_window_size": size, "used_percentage": percentage}


def test_a_session_in_a_database_is_up_to_date_while_its_client_writes():
    session = opencode.short()
    path = Path("opencode.db/ses_main")
    with opencode.connect(path.parent) as client:
        session.store(client)
        before = status_of_file(path, SOON).forecast.room.tokens
        session.reply("More.")
        session.store(client)
        assert status_of_file(path, SOON).forecast.room.tokens == before + 100


def test_the_figures_of_a_steady_session():
    path = write(working(100_000).rows)
    warm = figures(path)
    # Sonnet's dollars for a million tokens: 0.30 to read, 3.75 to write and 15 for output.
    assert warm["next_turn_usd"] == pytest.approx((100_000 * 0.3 + 1000 * 3.75 + 10 * 15) / 1e6)
    assert warm["resume_usd"] == pytest.approx((101_000 * 3.75 + 10 * 15) / 1e6)
    assert (warm["cache_warm"], warm["cache_expires_at"]) == (True, START + 6 + 300)
    assert (warm["limit_tokens"], warm["turns_left"]) == (167_000, 67)
    assert figures(path, LATER)["next_turn_usd"] == warm["resume_usd"]
    assert status_line(status_of_file(path, LATER), None).startswith("cache expired · resuming ~$0.38")
    assert len(status_line(status_of_file(path, SOON), 76)) <= 76


@pytest.mark.parametrize("rows", [working().rows, rollout()], ids=["claude-code", "codex"])
def test_the_first_call_on_a_large_file_agrees_with_the_analysis(rows, started, monkeypatch):
    monkeypatch.setattr(status, "_SMALL_FILE", 0)
    path = write(rows)
    first = figures(path)
    assert status_line(status_of_file(path, SOON), None).endswith("checking…")
    assert len(started) == 1
    note.renew(started[0])
    assert (first["stale"], first["lost"]) == (None, None)
    assert figures(path) == first | {"stale": (), "lost": 0}


def test_new_calls_count_at_once_and_an_old_analysis_says_so(started):
    session = working(100_000)
    path = write(session.rows)
    figures(path)
    session.say("Go on.")
    session.reply("Going.", grow=50_000)
    write(session.rows, path)
    behind = status_of_file(path, time.time() + 100)
    assert (behind.forecast.room.tokens, behind.is_current, len(started)) == (150_000, False, 1)
    assert " · checked " in status_line(behind, None)


def test_a_changed_file_and_a_lost_rule_show_at_once():
    session = Transcript(cwd=Path.cwd())
    session.say(RULE)
    session.reply("Noted.")
    session.compact("We looked at the cart.")
    file = reads(session, "cart.py")
    path = write(session.done())
    assert status_line(for_client(path), None).endswith(" · 1 thing you said lost")
    file.write_text("changed\n")
    assert " · 1 stale file · " in status_line(for_client(path), None)


def test_after_a_compaction_the_old_windows_figures_are_not_given(started):
    session = working()
    path = write(session.rows)
    figures(path)
    assert status_line(for_client(path, context_window=window(0, 200_000, 0)), None).startswith("just compacted")
    session.compact("Work so far.")
    after = figures(write(session.rows, path))
    assert {after[key] for key in ("tokens", "next_turn_usd", "turns_left", "cache_expires_at", "stale")} == {None}


@pytest.mark.parametrize(
    ("size", "percentage", "trigger"),
    [(200_000, 50, 167_000), (1_000_000, 25, 367_000), (1_000_000, 33, 267_000), (1_000_000, 10, 967_000)],
)
def test_the_clients_percentage_gives_its_real_trigger(size, percentage, trigger):
    path = write(working(100_000).rows)
    assert for_client(path, context_window=window(100_000, size, percentage)).forecast.room.limit == trigger


def test_the_clients_figures_serve_before_its_file_exists():
    assert status_line(for_client("none.jsonl"), None) == "no model call yet"
    cache = {"ttl": "1h", "expires_at": SOON + 3000}
    forecast = for_client("none.jsonl", context_window=window(100_000, 200_000, 50), prompt_cache=cache).forecast
    assert (forecast.expires_at, forecast.cold_usd) == (SOON + 3000, pytest.approx(0.6))


def test_the_clients_figures_serve_beside_a_file_that_cannot_be_analysed(started):
    path = write([{"unknown": "row"}] * 30)
    assert for_client(path, context_window=window(100_000, 200_000, 50)).forecast.cold_usd == pytest.approx(0.375)


def test_an_unknown_price_is_not_zero():
    path = write([claude([user("Hello")], model="our-own-model")])
    assert figures(path)["next_turn_usd"] is None
    assert "cost unknown" in status_line(status_of_file(path, SOON), None)


@pytest.mark.skipif(os.name != "posix", reason="looks at permissions")
def test_the_note_is_private_and_may_be_damaged_or_unwritable(monkeypatch):
    path = write(working().rows)
    expected = figures(path)
    saved = Subject(transcript=path).file("note")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (saved, saved.parent)] == [0o600, 0o700]
    saved.write_text('{"forecast": 1')
    assert figures(path) == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    assert figures(path) == expected


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # Nobody waits for a detached process.
def test_the_background_process_renews_the_note_and_runs_nothing_from_the_project():
    Path("msgspec.py").write_text("raise SystemExit")
    subject = Subject(transcript=write(working().rows))
    note.renew_in_background(subject, None)
    deadline = time.monotonic() + 60
    while subject.file("lock").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    renewed = note.saved_note(subject)
    assert renewed.forecast.room.tokens == 100_000
    note.renew_in_background(subject, note.renew(subject))
    assert not subject.file("lock").exists()
