import os
import time
from pathlib import Path

from tests.traces import Transcript, pi_session, rollout, write
from tests.tui.driving import opened, sees


async def test_the_picker_lists_each_agents_sessions_newest_first_and_filters(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    session = Transcript("/elsewhere/shop")
    session.say("<command-name>/clear</command-name>")
    session.say("Fix the basket.")
    write(session.done(), tmp_path / "home/.claude/projects/-elsewhere-shop/one.jsonl")
    write(session.rows, tmp_path / "home/.claude/projects/-elsewhere-shop/one/subagents/agent-a.jsonl")
    for days, records, name in (
        (1, rollout(), "codex/sessions/2026/01/02/r.jsonl"),
        (2, pi_session(), "home/.pi/agent/sessions/w/s.jsonl"),
    ):
        os.utime(write(records, tmp_path / name), (0, time.time() - days * 86_400))
    async with opened(None, "3 sessions") as pilot:
        screen = await sees(pilot, "● shop", "live", "2 d")
        assert screen.index("Fix the basket.") < screen.index("We will use PostgreSQL") < screen.index("first question")
        await pilot.press(*"postgres")
        await sees(pilot, "1 session,")
        await pilot.press("enter")
        await sees(pilot, "r.jsonl", "turn 2/2")
        await pilot.press("o", "enter")
        await sees(pilot, "one.jsonl", "turn 1/1")


async def test_with_no_sessions_the_picker_offers_the_demo_and_a_folder_lists_its_traces():
    async with opened(None, "No sessions found") as pilot:
        await pilot.press("enter")
        await sees(pilot, "demo r1 (synthetic)", "turn 24/24")
    write(rollout(), "a.jsonl")
    write([{"name": "not a trace"}], "package.json")
    async with opened(Path(), "1 trace,") as pilot:
        await sees(pilot, "a.jsonl", gone=["package.json"])
