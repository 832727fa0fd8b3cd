import gzip
import json
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.index.homes import at_home, claude_rows, cost_of, rows_by_id, summary
from tests.traces import START, block, one_of_each, rollout, run, run_json, write

DAY = 86_400


def date_of(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat()


def groups(by, *options):
    return {group["name"]: group for group in run_json("sessions", "--by", by, *options)["groups"]}


@pytest.fixture
def zone(monkeypatch):
    def move_to(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


def test_a_session_of_any_format_has_the_figures_of_its_report():
    formats = one_of_each()
    # These hold the same calls as the newer form, and as pi's sample.
    del formats["gemini-cli, old"], formats["openclaw"]
    paths = {name: write(records, f"logs/{name}.jsonl") for name, records in formats.items()}
    rows = rows_by_id("logs")
    for name, path in paths.items():
        report = run_json("report", path)["summary"]
        for key in ("turns", "peak_tokens", "cache_hit_rate", "cost_usd"):
            assert rows[name][key] == pytest.approx(report[key]), (name, key)


@pytest.mark.parametrize("by", ["project", "model", "day", "agent"])
def test_the_groups_and_the_rows_add_up_to_the_reports(by):
    paths = [
        at_home("a", claude_rows(3, pause=DAY)),
        at_home("b", claude_rows(model="claude-haiku-4-5", cwd="/elsewhere/shop")),
        write(rollout(), Path.home() / ".codex/sessions/rollout.jsonl"),
    ]
    found = run_json("sessions", "--by", by)
    total = pytest.approx(sum(map(cost_of, paths)))
    assert len(found["groups"]) > 1
    assert found["summary"]["cost_usd"] == total
    assert sum(group["cost_usd"] for group in found["groups"]) == total
    assert sum(row["cost_usd"] for row in found["sessions"]) == total


def test_a_resume_pays_only_for_its_own_calls():
    rows = claude_rows(5)
    resumed = at_home("resumed", rows)
    original = at_home("original", rows[:6])
    found = rows_by_id()
    assert [(found[name]["turns"], found[name]["repeated_turns"]) for name in ("original", "resumed")] == [
        (3, 0),
        (2, 3),
    ]
    assert found["original"]["cost_usd"] == pytest.approx(cost_of(original))
    assert summary()["cost_usd"] == pytest.approx(cost_of(resumed))


def test_forks_share_their_start_and_the_original_hands_it_on_when_it_goes():
    start = claude_rows(3)[:4]
    original = at_home("original", start)
    for name in ("left", "right"):
        at_home(name, start + claude_rows(3)[4:])
    assert summary()["turns"] == 4
    original.unlink()
    assert summary()["turns"] == 4


@pytest.mark.parametrize("records", [claude_rows(), rollout(), [{"blocks": [block("rules", "system")]}] * 2])
def test_a_copy_adds_nothing_even_if_it_is_packed(records):
    path = write(records, "logs/a.jsonl")
    shutil.copy(path, "logs/b.jsonl")
    Path("logs/c.jsonl.gz").write_bytes(gzip.compress(path.read_bytes()))
    found = run_json("sessions", "logs")
    assert (found["summary"]["sessions"], found["summary"]["turns"], len(found["copies"])) == (1, 2, 2)


def test_a_sub_agents_file_counts_once_when_it_is_also_named():
    path = at_home("a")
    rows = [row | {"isSidechain": True} for row in claude_rows(3, at=10)]
    sub_agent = write(rows, path.with_suffix("") / "subagents/agent-x.jsonl")
    assert summary(path.parent, sub_agent, path)["cost_usd"] == pytest.approx(cost_of(path))


def test_different_calls_with_a_mocks_ids_all_count():
    for name, at in (("a", 0), ("b", 50)):
        rows = claude_rows(at=at)
        for number, row in enumerate(rows[1::2]):
            row["message"]["id"] = f"msg_{number}"
        at_home(name, rows)
    assert summary()["turns"] == 4


def test_a_finding_that_a_resume_repeats_is_counted_once():
    rows = claude_rows(4, pause=1000)
    at_home("original", rows[:6])
    [expired] = [each for each in run_json("report", at_home("resumed", rows))["findings"] if each["code"] == "expired"]
    assert run_json("sessions")["findings"][0]["usd"] == pytest.approx(expired["usd"], rel=0.01)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the zone")
def test_days_are_local_and_follow_a_change_of_zone(zone):
    """The calls are at 18:10 and 18:20 UTC. Midnight in Kathmandu falls between them."""
    at_home("a", claude_rows(at=27_000, pause=600))
    zone("UTC")
    assert list(groups("day")) == ["2026-08-29"]
    zone("NPT-5:45")
    assert list(groups("day")) == ["2026-08-29", "2026-08-30"]
    assert summary("--since", "2026-08-30")["turns"] == 1


def test_a_period_counts_the_calls_within_it():
    path = at_home("long", claude_rows(4, pause=DAY))
    at_home("old")
    turns = run_json("report", path)["turns"]
    found = summary("--since", date_of(2 * DAY))
    assert (found["sessions"], found["turns"]) == (1, 2)
    assert found["cost_usd"] == pytest.approx(turns[2]["cost_usd"] + turns[3]["cost_usd"])


def test_an_unknown_price_is_named_and_does_not_blank_the_total():
    priced = at_home("a")
    at_home("b", claude_rows(model="house-model"))
    found = run_json("sessions")
    assert (found["summary"]["cost_usd"], found["unpriced_models"]) == (pytest.approx(cost_of(priced)), ["house-model"])
    assert rows_by_id()["b"]["cost_usd"] is None
    assert "No price is known for house-model (2 calls" in run("sessions").stdout


def test_a_session_on_a_local_server_has_the_cost_that_its_report_gives():
    body = {"model": "tiny", "messages": [{"role": "user", "content": "Hello."}]}
    answer = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
    path = write([{"url": "http://127.0.0.1:8080/v1/chat/completions", "request": body, "response": answer}])
    assert (cost_of(path), summary(path)["cost_usd"], summary(path)["turns"]) == (None, None, 1)


def test_an_empty_period_says_when_the_last_call_was(zone):
    zone("UTC")
    at_home("a")
    told = run("sessions", "--since", date_of(3 * DAY)[:10]).stdout
    assert f"The last call was on {date_of(0)[:10]}." in told


@pytest.mark.parametrize("content", [b"\0\xff not JSON\n", b'{"kind": "unheard of"}\n', b"\x1f\x8b\x08broken"])
def test_an_unreadable_file_is_named_on_every_run(content, read_files):
    at_home("a")
    bad = at_home("bad")
    bad.write_bytes(content)
    found = run_json("sessions")
    assert (found["summary"]["turns"], [each["path"] for each in found["unreadable"]]) == (2, [str(bad)])
    assert run("sessions").stdout.count(str(bad)) == 1
    assert read_files() == ["a", "bad"]


def test_files_that_hold_no_call_are_passed_over():
    at_home("empty", [])
    at_home("unanswered", claude_rows()[:1])
    at_home("titles", [{"type": "summary", "summary": "A title", "leafUuid": "u1"}])
    write([{"name": "a package"}], "logs/package.json")
    for folders in ((), ("logs",)):
        found = run_json("sessions", *folders)
        assert (found["sessions"], found["unreadable"]) == ([], [])
    assert len(run_json("sessions", "logs/package.json")["unreadable"]) == 1


def test_a_folders_refused_trace_is_named_and_its_other_json_is_not_however_large():
    write([{"schema_version": "ATIF-v1.4", "steps": []}], "logs/trajectory.json")
    write([{"source_message_count": 3, "messages": []}], "logs/1_a.compaction.json")
    packages = {f"package {number}": {"version": "1.0.0"} for number in range(10_000)}
    Path("logs/package-lock.json").write_text(json.dumps({"packages": packages}, indent=2))
    assert [each["path"] for each in run_json("sessions", "logs")["unreadable"]] == ["logs/trajectory.json"]


def test_a_damaged_database_is_named():
    path = write([], Path.home() / ".local/share/opencode/opencode.db")
    path.write_bytes(b"SQLite format 3\0" + b"damage" * 1000)
    [unreadable] = run_json("sessions")["unreadable"]
    assert unreadable["reason"] == "cannot read it: file is not a database"


def test_a_session_that_lacks_a_damaged_line_is_named():
    path = at_home("a", claude_rows(3))
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:3], lines[3][:40] + "\n", *lines[4:]]))
    found = run_json("sessions")
    assert (found["summary"]["turns"], found["notes"][0]) == (2, f"Could not read 1 line of {path}")
