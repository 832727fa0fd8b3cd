import tomllib
from pathlib import Path

from inspector.assembly.policy import POLICIES
from inspector.assembly.what_if import WhatIf
from inspector.session.demos import demo_path
from tests.traces import block, write
from tests.tui.driving import opened, sees

SIX = [
    block("system", "system", 29, priority=100, stable=True),
    block("task", "task", 19, priority=90),
    block("history", "history", 17, priority=70),
    block("memory", "memory", 22, priority=60, stable=True),
    block("good", "retrieval", 19, priority=50),
    block("poor", "retrieval", 23, priority=30),
]


async def test_the_r1_demo_reaches_the_character_and_the_saving_in_two_keys_and_tries_the_fix():
    async with opened(demo_path("r1"), size=(80, 24)) as pilot:
        await pilot.press("2")
        await sees(pilot, "✗ problem", "volatile-text")
        await pilot.press("enter")
        await sees(pilot, "turn 2/24", "character 75", "+ Current time: 2026-09-01 09:01:01", "A clock in the prefix")
        await pilot.press("y")
        assert pilot.app.clipboard.startswith("### volatile-text")
        assert ("09:01:01" in pilot.app.clipboard, "Current time" in pilot.app.clipboard) == (True, False)
        await pilot.press("Y")
        assert "Current time" in pilot.app.clipboard
        await pilot.press("2", "f")
        await sees(pilot, "WHAT-IF", "✓ ok", "~0% to ~94%")
        await pilot.press("escape")
        await sees(pilot, "✗ problem", gone=["WHAT-IF"])


async def test_the_budget_keys_redraw_the_window_under_the_priority_policy():
    async with opened(write([{"budget": 130, "blocks": SIX}])) as pilot:
        await pilot.press("minus")
        await sees(pilot, "WHAT-IF", "106 of 110", "5 blocks by prompt, 1 evicted", "dropped")
        await pilot.press("5", "p")
        await sees(pilot, "1 pinned", "110 of 110")
        await pilot.press("c")
        await sees(pilot, "clear-tool-results", "loses rules", gone=["working"])
        await pilot.press("s")
        await sees(pilot, "No decision was tracked")
        await pilot.press("w", "enter")
        await sees(pilot, "Wrote policy.toml")
        assert tomllib.loads(Path("policy.toml").read_text())["pin"] == ["poor"]
        await pilot.press("plus")
        await sees(pilot, "129 of 130")


async def test_a_typed_budget_the_reserve_and_the_policy_keep_each_other():
    async with opened(write([{"budget": 4000, "blocks": SIX}])) as pilot:
        await pilot.press("b", *"soon", "enter")
        await sees(pilot, "A budget is a number of tokens", gone=["WHAT-IF"])
        await pilot.press("b", *"1k", "enter", "r", "r", "r")
        await sees(pilot, "budget 1k, reserve 512, as-recorded")
        await pilot.press("R", "P")
        await sees(pilot, f"budget 1k, reserve 256, {list(POLICIES)[1]}")


async def test_a_block_is_pinned_or_dropped_but_never_both():
    async with opened(write([{"budget": 130, "blocks": SIX}])) as pilot:
        await pilot.press("p")
        await sees(pilot, "1 pinned", gone=["working"])
        await pilot.press("x")
        await sees(pilot, "1 dropped", "5 blocks by prompt, 1 evicted", gone=["pinned", "working"])
        await pilot.press("x")
        await sees(pilot, "WHAT-IF", "6 blocks", gone=["1 dropped"])


async def test_a_what_if_that_cannot_be_run_is_refused_and_the_recording_comes_back():
    async with opened(write([{"blocks": SIX}]), what_if=WhatIf(budget=1000, reserve=500)) as pilot:
        await sees(pilot, "WHAT-IF", gone=["working"])
        await pilot.press("b", *"400", "enter")
        await sees(pilot, "leaves nothing", gone=["WHAT-IF"])


async def test_the_cache_view_offers_a_fix_only_where_one_was_measured_to_help():
    async with opened(demo_path("r1")) as pilot:
        await pilot.press("2")
        await sees(pilot, "f tries --fix move-volatile: hit rate 0% to 94%, saves $0.31.", "f try the fix")
        await pilot.press("f", "f")
        await sees(pilot, "f tries", gone=["WHAT-IF"])
    async with opened(demo_path("healthy")) as pilot:
        await pilot.press("2", "f")
        await sees(pilot, "No miss was found", "✓ ok", "No replayable fix", gone=["try the fix"])
