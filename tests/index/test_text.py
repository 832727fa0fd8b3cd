import os
import time

import pytest

from inspector.index.period import start_of
from inspector.index.words import API_PRICES
from inspector.present.catalogue.findings import ENTRIES
from inspector.present.catalogue.titles import _TITLES
from inspector.present.layout import cells
from tests.index.homes import at_home, claude_rows, rows_by_id
from tests.traces import START, run, write


def table(*options):
    lines = run("sessions", *options).stdout.splitlines()
    start = next(place for place, line in enumerate(lines) if "Worst finding" in line)
    return lines[start + 1 : lines.index("", start)]


def test_the_text_has_the_spend_the_findings_and_the_note_on_prices():
    at_home("a", claude_rows(pause=1000))
    shown = run("sessions").stdout
    for words in (API_PRICES, "By day", "By project", "By model", "By agent", "Fix the ledger.", "Cache expired"):
        assert words in shown


def test_live_sessions_come_first_and_then_the_newest():
    now = time.time() - START
    at_home("running", claude_rows(at=now - 30))
    os.utime(at_home("ended", claude_rows(at=now - 10)), (1, 1))
    at_home("copied")
    assert [line.split()[0] for line in table()] == ["running", "ended", "copied"]
    assert [name for name, row in rows_by_id().items() if row["live"]] == ["running"]
    assert table("--limit", "1")[1:] == ["  and 2 more: --limit 0"]


def test_a_live_session_has_its_warnings():
    at_home("running", claude_rows(at=time.time() - START - 1000, grow=50_000))
    assert "Live, running: cache expired" in run("sessions").stdout
    assert rows_by_id()["running"]["warnings"][0] == "cache expired"


def test_a_worktree_belongs_to_its_project_and_projects_are_told_apart():
    folders = ["/a/shop/.claude/worktrees/x", "/a/shop/.worktrees/1/web", "/a/shop", "/b/shop", "/b/ledger"]
    for number, folder in enumerate(folders):
        at_home(f"s{number}", claude_rows(cwd=folder))
    lines = run("sessions", "--by", "project").stdout.split("\n\n")[1].splitlines()[1:]
    assert [(line.split()[0], line.split()[2]) for line in lines] == [("a/shop", "3"), ("ledger", "1"), ("b/shop", "1")]


def test_an_id_is_shown_long_enough_to_be_used():
    for name in ("019e27f2-b7de", "019e27f2-c000", "5a5a5a5a-0000"):
        at_home(f"{name}-4000-8000-000000000000")
    shown = sorted(line.split()[0] for line in table())
    assert shown == ["019e27f2-b", "019e27f2-c", "5a5a5a5a"]
    assert [run("report", name).exit_code for name in shown] == [0, 0, 0]


@pytest.mark.parametrize("columns", [80, 120])
def test_it_fits_the_terminal_with_wide_characters(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    at_home("a", claude_rows(pause=1000, grow=90_000, prompt="台帳を直す。" * 40, cwd="/elsewhere/" + "long" * 30))
    assert max(map(cells, run("sessions").stdout.splitlines())) <= columns


def test_a_sessions_text_cannot_steer_the_terminal():
    at_home("a\x1b[2J\udcff", claude_rows(prompt="\x1b]0;x\x07 hi", cwd="/\x1b[2J", model="m\x1b[2J"))
    for options in ((), ("--json",)):
        result = run("sessions", *options)
        assert (result.exit_code, "hi" in result.stdout, "\x1b" in result.stdout) == (0, True, False)


def test_a_row_has_the_keys_of_the_contract():
    at_home("a")
    row = rows_by_id()["a"]
    assert {key: row[key] for key in ("agent", "project", "title", "started", "turns", "peak_tokens", "worst")} == {
        "agent": "Claude Code",
        "project": "/elsewhere/ledger",
        "title": "Fix the ledger.",
        "started": "2026-08-29T10:40:00Z",
        "turns": 2,
        "peak_tokens": 20_200,
        "worst": None,
    }


def test_every_title_is_of_a_finding_and_is_short():
    assert _TITLES.keys() <= ENTRIES.keys()
    assert max(map(len, _TITLES.values())) <= 30


@pytest.mark.parametrize(
    ("typed", "start"),
    [("12h", 956_800), ("2D", 827_200), ("1w", 395_200), ("999d", 0), ("1970-01-02T00:00Z", 86_400), ("soon", None)],
)
def test_the_start_of_a_period(typed, start):
    assert start_of(typed, 1_000_000) == start


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (("--since", "soon"), "neither an age"),
        (("./nowhere",), "cannot read nowhere"),
        (("--root", "nowhere"), "is not a folder"),
        (("--tokenizer", "none"), "unknown tokenizer"),
    ],
)
def test_bad_usage_is_told_once(arguments, told):
    at_home("a")
    result = run("sessions", *arguments)
    assert (result.exit_code, result.stderr.count(told)) == (2, 1)


def test_traces_of_one_name_are_told_apart_by_their_folders():
    for run_name in ("before", "after"):
        write(claude_rows(), f"runs/{run_name}/trace.jsonl")
    printed = run("sessions", "runs").stdout
    assert "  before/trace  " in printed
    assert "  after/trace  " in printed
