import json
import os
import random
import re
import time
from pathlib import Path

import pytest

from inspector.present.figures import dollars
from inspector.tui.home.actions import ACTIONS
from inspector.tui.home.screen import HomeScreen
from tests.traces import gpt, pi_session, rollout, run_json, user, write
from tests.tui.driving import append, opened, sees, shown
from tests.tui.home.sessions import DAY, ending, saved, talk, three_sessions

LOADED = "Compacting at"


def place_of(pilot, text):
    return next((row.index(text), y) for y, row in enumerate(shown(pilot.app).splitlines()) if text in row)


def titles(pilot):
    """In the table's order."""
    return [entry.title for entry in pilot.app.screen.state.listing.entries]


async def test_the_figures_are_those_of_the_command():
    three_sessions()
    write(rollout(), Path.home() / ".codex/sessions/2026/01/02/r.jsonl")
    write(pi_session(), Path.home() / ".pi/agent/sessions/w/s.jsonl")
    async with opened(None, LOADED, size=(200, 50)) as pilot:
        screen = await sees(pilot, "5 sessions", "API prices", "Spend by day", "Timeline", "Cache expired in a pause")
    for grouping in ("project", "model", "agent"):
        printed = run_json("sessions", "--by", grouping)
        assert all(dollars(group["cost_usd"]) in screen for group in printed["groups"])
    assert screen.splitlines()[1].lstrip(" ~").startswith(dollars(printed["summary"]["cost_usd"]))
    row = next(row for row in screen.splitlines() if re.search(r"Add a login\. +site", row))
    login = next(session for session in printed["sessions"] if session["id"] == "login")
    assert re.search(rf"{re.escape(dollars(login['cost_usd']))} +100k +0% +0 +! Cache expired", row)


async def test_the_list_is_there_before_any_figure(monkeypatch):
    monkeypatch.setattr("inspector.tui.home.survey.Survey.resume", lambda survey: None)
    three_sessions()
    async with opened(None, "3 sessions") as pilot:
        await sees(pilot, "Fix the basket.", "site", "reading", "Not read yet", gone=["$"])
        await pilot.press("down", "enter")
        await sees(pilot, "1 Window", "login", "turn 2/2")


async def test_o_comes_back_to_the_place_and_the_filter_and_esc_to_the_trace():
    three_sessions()
    async with opened(None, LOADED) as pilot:
        await pilot.press("slash", *"COUPON")
        await sees(pilot, "1 of 3 sessions", "You said Keep the [bold]coupon[/] field.")
        await pilot.press("escape", "slash", *"q/")
        await sees(pilot, "Nothing matches", "/ q/", "esc clear")
        await pilot.press("backspace", "backspace", *"the", "enter", "down", "enter")
        await sees(pilot, "1 Window", "turn 96/96")
        await pilot.press("o")
        await sees(pilot, "2 of 3 sessions", "/the", "96 turns")
        await pilot.press("escape")
        await sees(pilot, "96 turns", gone=["/the"])
        await pilot.press("escape")
        await sees(pilot, "turn 96/96")
        await pilot.press("o", "g", "enter", "enter")
        await sees(pilot, "1 Window", "Fix the basket")
        assert len(pilot.app.screen_stack) == 2


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_a_saving_and_a_finding_lead_to_their_sessions(size):
    three_sessions()
    async with opened(None, LOADED, size=size) as pilot:
        await pilot.press("4", "C")
        await sees(pilot, "1 of 3 sessions", "Would save", "would save ~$")
        assert "autoCompactWindow" in pilot.app.clipboard
        assert titles(pilot) == ["Audit the modules."]
        await pilot.press("5", "enter")
        await sees(pilot, "It cost", "The cache expired on 1 turn")
        assert titles(pilot) == ["Add a login."]
        await pilot.press("enter")
        await sees(pilot, "1 Window", "1 finding", "The cache expired")
        await pilot.press("o", "escape", "1", "left", "left")
        assert titles(pilot) == ["Audit the modules."]


async def test_the_mouse_sorts_narrows_chooses_the_period_and_opens():
    three_sessions()
    async with opened(None, LOADED) as pilot:
        await pilot.click(offset=place_of(pilot, "Peak"))
        await sees(pilot, "largest first")
        assert titles(pilot) == ["Audit the modules.", "Add a login.", "Fix the basket."]
        await pilot.click(offset=place_of(pilot, "Peak"))
        await sees(pilot, "smallest first")
        await pilot.click(offset=place_of(pilot, "7 days"))
        await sees(pilot, "2 sessions", "1 older", gone=["Audit the modules."])
        await pilot.click(offset=place_of(pilot, "site"))
        await sees(pilot, "1 of 2 sessions")
        await pilot.double_click(offset=place_of(pilot, "Add a login."))
        await sees(pilot, "1 Window", "login", "turn 2/2")


async def test_a_live_session_comes_first_grows_warns_and_goes_with_its_file():
    three_sessions()
    async with opened(None, LOADED) as pilot:
        await pilot.press("down")
        rows = ending(talk("Ship it.", "And then?", project="dock", grow=450_000), 0)
        path = write(rows[:2], Path.home() / ".claude/projects/p/live.jsonl")
        await sees(pilot, "● Ship it.", "1 live", "470k")
        append(path, "".join(json.dumps(row) + "\n" for row in rows[2:]))
        await sees(pilot, "920k", "» ~0 turns left")
        assert titles(pilot)[0] == "Ship it."
        assert pilot.app.screen.state.listing.selected.title == "Add a login."
        path.unlink()
        await sees(pilot, "3 sessions", gone=["Ship it.", "live"])


async def test_a_session_is_live_and_grows_while_only_its_sub_agent_writes():
    path = saved("main", talk("Delegate it."), days_ago=0.01)
    async with opened(None, "1 turn") as pilot:
        await sees(pilot, "no gain", gone=["1 live"])
        rows = [row | {"isSidechain": True, "agentId": "a"} for row in ending(talk("Look it up."), 0)]
        write(rows, path.with_suffix("") / "subagents/agent-a.jsonl")
        await sees(pilot, "2 turns", "1 live")


async def test_the_selected_row_stays_on_its_line_when_the_rows_are_put_in_order(monkeypatch):
    for number in range(24):
        path = saved(f"s{number}", talk(f"Task {number:02}."), days_ago=1 + number * 7 % 24)
        os.utime(path, (0, time.time() - DAY - number))
    with monkeypatch.context() as held_back:
        held_back.setattr("inspector.tui.home.survey.Survey.resume", lambda survey: None)
        async with opened(None, "Task 00.", size=(80, 24)) as pilot:
            await pilot.press("down", "down")
            before = place_of(pilot, "Task 02.")
            held_back.undo()
            pilot.app.screen.survey.resume()
            await sees(pilot, "24 sessions", "$", gone=["reading", "Task 01."])
            assert place_of(pilot, "Task 02.") == before


async def test_with_no_sessions_it_says_what_to_do():
    async with opened(None, "No sessions found", size=(80, 24)) as pilot:
        await sees(pilot, "inspector demo", "inspector record -o")
        await pilot.press("enter")
        await sees(pilot, "synthetic-shop", "turn 388/388")
        saved("first", talk("Hello there."), 1)
        await pilot.press("o")
        await sees(pilot, "Hello there.", gone=["No sessions found"])


async def test_a_folder_names_its_files_and_what_the_total_lacks():
    write([gpt([user("Priced.")], 2_000_000, 0, at=0)], "priced.jsonl")
    write([gpt([user("Unpriced.")], 500, 0, model="home-made")], "runs/unpriced.jsonl")
    Path("twin.jsonl").write_bytes(Path("priced.jsonl").read_bytes())
    write([{"name": "not a trace"}], "package.json")
    async with opened(Path(), "$5.00+") as pilot:
        await sees(pilot, "runs/unpriced.jsonl", "No price is known for home-made", "A copy", gone=["package.json"])
        await pilot.press("question_mark")
        await sees(pilot, "Filter by anything", "About these totals")


async def test_the_palette_offers_the_home_screens_own_commands():
    three_sessions()
    async with opened(None, LOADED) as pilot:
        await pilot.press("ctrl+p", *"Reverse the order")
        await sees(pilot, "key: r")
        await pilot.press("down", "enter")
        await sees(pilot, "oldest first")


@pytest.mark.parametrize(("seed", "has_sessions"), [(1, True), (2, True), (3, False)])
async def test_random_keys_clicks_and_sizes_leave_it_sound(seed, has_sessions, monkeypatch):
    if has_sessions:
        three_sessions()
    if seed == 2:
        monkeypatch.setenv("NO_COLOR", "1")
    rng = random.Random(seed)
    keys = [
        key
        for action in ACTIONS.values()
        if action.name not in ("quit", "command_palette")
        for key in action.keys.split(",")
    ]
    async with opened(None, "context-inspector") as pilot:
        app = pilot.app
        home = app.screen
        for _ in range(int(os.environ.get("RANDOM_STEPS", "120" if has_sessions else "40"))):
            choice = rng.random()
            if app.screen is not home:
                await pilot.press("escape" if app.screen.is_modal else "o")
            elif choice < 0.08:
                await pilot.resize_terminal(rng.choice((12, 40, 80, 120, 200)), rng.choice((3, 12, 18, 24, 40)))
            elif choice < 0.25:
                await pilot.click(offset=(rng.randrange(app.size.width), rng.randrange(app.size.height)))
            else:
                await pilot.press(rng.choice(keys))
            listing = home.state.listing
            assert listing.position < max(len(listing.entries), 1)
            assert sum(isinstance(screen, HomeScreen) for screen in app.screen_stack) <= 1
        assert app.is_running
