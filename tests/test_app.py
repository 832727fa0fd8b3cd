import json
import os
import time
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from inspector import InspectorError
from inspector.samples import demo_path
from inspector.session import Options
from inspector.tui.actions import ACTIONS
from inspector.tui.app import InspectorApp
from tests.test_simulator import SIX
from tests.test_stale import CODE, RENAMED, reading
from tests.traces import START, Transcript, block, chat, claude, pi_session, rollout, write


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(pilot, *texts, gone=()):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        await pilot.pause(0.02)
        screen = shown(pilot.app)
        if all(text in screen for text in texts) and not any(text in screen for text in gone):
            return screen
    raise AssertionError(f"expected {texts} and not {gone} in:\n{screen}")


@asynccontextmanager
async def opened(path, first="turn ", size=(120, 40), **options):
    async with InspectorApp(path, Options(**options)).run_test(size=size, notifications=True) as pilot:
        await sees(pilot, first)
        yield pilot


def turn_line(n):
    return json.dumps({"blocks": [block("rules", "system"), block(f"q{n}", "task")]}) + "\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


async def test_stepping_jumping_and_playing():
    async with opened(demo_path("r3"), "turn 30/30") as pilot:
        for keys, number in (
            (["left"], 29),
            (["g"], 1),
            (["]"], 11),
            (["n"], 20),
            ([":", "7", "enter"], 7),
            (["N"], 20),
            (["G"], 30),
        ):
            await pilot.press(*keys)
            await sees(pilot, f"turn {number}/30")
        await pilot.press("space")
        await sees(pilot, "▶ 4/s")
        await pilot.press(*">>>>")
        await sees(pilot, "turn 30/30", "live")


async def test_the_r1_demo_reaches_the_character_and_the_saving_in_two_keys_and_tries_the_fix():
    async with opened(demo_path("r1"), size=(80, 24)) as pilot:
        await pilot.press("2")
        await sees(pilot, "FAIL", "volatile-text")
        await pilot.press("enter")
        await sees(pilot, "turn 2/24", "character 75", "+ Current time: 2026-09-01 09:01:01", "$0.31")
        await pilot.press("y")
        assert pilot.app.clipboard.startswith("### R1 volatile-text")
        await pilot.press("2", "f")
        await sees(pilot, "WHAT-IF", "PASS", "~0% to ~94%")
        await pilot.press("escape")
        await sees(pilot, "FAIL", gone=["WHAT-IF"])


async def test_the_budget_keys_redraw_the_window_under_the_priority_policy():
    async with opened(write([{"budget": 130, "blocks": SIX}])) as pilot:
        await pilot.press("minus")
        await sees(pilot, "WHAT-IF", "106 of 110", "5 blocks, 1 evicted", "dropped")
        await pilot.press("5", "p")
        await sees(pilot, "1 pinned", "110 of 110")
        await pilot.press("c")
        await sees(pilot, "clear-tool-results", "loses rules", gone=["working"])
        await pilot.press("s")
        await sees(pilot, "The smallest budget")
        await pilot.press("w", "enter")
        await sees(pilot, "Wrote policy.toml")
        assert 'pin = ["poor"]' in Path("policy.toml").read_text()
        await pilot.press("plus")
        await sees(pilot, "129 of 130")


async def test_following_a_phrase_and_the_compaction_audit():
    async with opened(demo_path("r3")) as pilot:
        await pilot.press("slash", *"postgresql", "enter")
        await sees(pilot, "turn 20/30", "turns 2-19, in q2; compacted at turn 20", "━━")
        await pilot.press("asterisk", "4")
        await sees(pilot, "postg…", "FAIL decisions survive", 'lost "Decision: we will use', "reworded", "20k →")


async def test_the_stale_view_and_the_jump_from_a_finding():
    async with opened(demo_path("r2")) as pilot:
        await pilot.press("3")
        await sees(pilot, "2 stale", "superseded", "FAIL no-stale", "version 7", "create_payment")
        await pilot.press("6", "enter")
        await sees(pilot, "turn 9/16", "Stale (superseded)")


async def test_the_mouse():
    async with opened(demo_path("r3")) as pilot:
        await pilot.click("#timeline", offset=(8, 2))
        await sees(pilot, "turn 1/30")
        await pilot.click("#rows", offset=(5, 1))
        await sees(pilot, "You maintain a billing service")
        await pilot.click("#tabs", offset=(14, 0))
        await sees(pilot, "Causes, by cost")


async def test_help_the_palette_and_themes():
    async with opened(demo_path("healthy")) as pilot:
        await sees(pilot, "Nothing is wrong")
        offered = {command.title for command in pilot.app.get_system_commands(pilot.app.screen)}
        assert offered == {action.description for action in ACTIONS.values()} - {"Command palette"}
        await pilot.press("question_mark")
        await sees(pilot, "Follow a phrase")
        await pilot.press("escape", "T", "ctrl+p", *"First turn")
        await sees(pilot, "key: g")
        await pilot.press("down", "enter")
        await sees(pilot, "turn 1/24")
        assert not pilot.app.current_theme.dark


async def test_switching_thread():
    async with opened(write([claude(chat(n, topic)) for n in (1, 2) for topic in "ab"]), "turn 4/4") as pilot:
        await pilot.press("t")
        await sees(pilot, "Question 0 on b")
        await pilot.press("down", "enter")
        await sees(pilot, "turn 3/4")
        await pilot.press("left")
        await sees(pilot, "turn 1/4")


async def test_it_follows_a_file_through_everything_that_can_happen_to_it():
    path = Path("later/trace.jsonl").absolute()
    async with opened(path, "does not exist yet") as pilot:
        await pilot.press("left", "minus", "enter")
        path.parent.mkdir()
        append(path, turn_line(1) + turn_line(2)[:30])
        await sees(pilot, "turn 1/1")
        append(path, turn_line(2)[30:] + "oops\n")
        await sees(pilot, "turn 2/2", "1 line skipped")
        await pilot.press("left")
        append(path, turn_line(3))
        await sees(pilot, "turn 1/3", "paused")
        await pilot.press("G", "minus")
        append(path, turn_line(4))
        await sees(pilot, "turn 4/4", "WHAT-IF")
        path.write_text(turn_line(9))
        await sees(pilot, "turn 1/1", "q9", gone=["skipped"])
        Path("new").write_text(turn_line(7) + turn_line(8))
        os.replace("new", path)
        await sees(pilot, "turn 2/2", "q8")


async def test_a_sub_agents_file_that_appears_and_a_file_that_is_edited_while_we_watch():
    Path("api.py").write_text(CODE)
    async with opened(write(reading().done(), "logs/session.jsonl"), root=Path()) as pilot:
        await pilot.press("3")
        await sees(pilot, "1 fresh")
        Path("api.py").write_text(RENAMED)
        await sees(pilot, "file-changed", "+ def get_user")
        helper = Transcript(isSidechain=True)
        helper.say("Help out.")
        write(helper.done(), "logs/session/subagents/agent-new.jsonl")
        await sees(pilot, "t thread")
        await pilot.press("t")
        await sees(pilot, "agent-new", "Help out.")


async def test_a_finished_session_with_no_usage_shows_the_turns_that_a_report_does():
    path = write([record for record in rollout() if record["type"] != "event_msg"])
    os.utime(path, (0, time.time() - 3600))
    async with opened(path) as pilot:
        await sees(pilot, "turn 2/2")


def test_a_file_in_no_known_format_is_refused_before_the_app_opens():
    Path("notes.txt").write_text("just words\n")
    with pytest.raises(InspectorError, match="no known format"):
        InspectorApp(Path("notes.txt"))


@pytest.mark.parametrize("size", [(80, 24), (200, 50), (30, 10)])
async def test_every_key_in_every_view_on_hostile_text(size):
    evil = "[/nope] [@click=app.quit]x \x1b]0;t\x07\x9b\u202e 日本語\t😀"
    source = {"uri": evil, "ttl": 1, "refreshed_by": evil}

    def turn(n):
        blocks = [
            block(evil, "system", text=f"{evil} 09:0{n}"),
            block(f"{evil}d", "retrieval", text=json.dumps({evil: 1}), source=source),
        ]
        said = [block(f"{evil}h", "history", text=f"Never touch {evil} table.")] * (n < 2)
        return {"timestamp": START + n * 9, "model": evil, "thread": evil, "blocks": blocks + said, "answer": evil}

    async with opened(
        write([turn(0), turn(1), turn(2), {"thread": "empty", "blocks": []}], "[b]x.jsonl"), "4/4", size
    ) as pilot:
        for view in "123456":
            for key in (
                view,
                "left",
                "down",
                "down",
                "z",
                "escape",
                "y",
                "n",
                "p",
                "x",
                "P",
                "r",
                "f",
                "escape",
                "enter",
                "G",
                "escape",
                "escape",
            ):
                await pilot.press(key)
                assert not set(shown(pilot.app)) & set("\x1b\x07\x9b\u202e\t")
        await pilot.press("1", "g")
        await sees(pilot, "[/nope]" if size[0] > 30 else "1/4")


async def test_a_crash_report_holds_no_trace_content(monkeypatch, capsys):
    def fail(view, index, width):
        secret = view.block(index).text
        raise KeyError(secret)

    monkeypatch.setattr("inspector.tui.views.window.WindowView.detail", fail)
    app = InspectorApp(write([{"blocks": [block("a", "task", text="confidential")]}]))
    with pytest.raises(KeyError):
        async with app.run_test() as pilot:
            await pilot.pause(2)
    printed = "".join(capsys.readouterr())
    assert ("internal error (KeyError)" in printed, "confidential" in printed) == (True, False)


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
