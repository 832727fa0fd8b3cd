import json

import pytest

from inspector.session.demos import demo_path
from tests.traces import START, block, chat, claude, write
from tests.tui.driving import opened, sees, shown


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
        await sees(pilot, "turn 30/30", gone=["▶"])


async def test_following_a_phrase_and_the_compaction_audit():
    async with opened(demo_path("r3")) as pilot:
        await pilot.press("slash", *"postgresql", "enter")
        await sees(pilot, "turn 20/30", "turns 2-19, in q2; compacted at turn 20", "━━")
        await pilot.press("asterisk", "4")
        await sees(pilot, "postg…", "✗ problem · decision-lost", 'lost "Decision: we will use', "reworded", "20k →")


async def test_the_stale_view_and_the_jump_from_a_finding():
    async with opened(demo_path("r2")) as pilot:
        await pilot.press("3")
        await sees(pilot, "2 stale", "superseded", "✗ problem · stale-source", "version 7", "create_payment")
        await pilot.press("6", "enter")
        await sees(pilot, "turn 9/16", "Stale (superseded)")


async def test_the_mouse():
    async with opened(demo_path("r3")) as pilot:
        await pilot.click("#timeline", offset=(8, 3))
        await sees(pilot, "turn 1/30")
        await pilot.click("#rows", offset=(5, 1))
        await sees(pilot, "You maintain a billing service")
        await pilot.click("#tabs", offset=(14, 0))
        await sees(pilot, "Cost of each turn")


async def test_switching_thread():
    async with opened(write([claude(chat(n, topic)) for n in (1, 2) for topic in "ab"]), "turn 4/4") as pilot:
        await pilot.press("t")
        await sees(pilot, "Question 0 on b")
        await pilot.press("down", "enter")
        await sees(pilot, "turn 3/4")
        await pilot.press("left")
        await sees(pilot, "turn 1/4")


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


async def test_a_thread_can_be_picked_when_the_one_that_was_asked_for_does_not_exist():
    async with opened(write([claude(chat(1, topic)) for topic in "ab"]), "no thread", thread="typo") as pilot:
        await pilot.press("t", "down", "enter")
        await sees(pilot, "turn 1/2")


async def test_searching_for_a_pinned_phrase_again_goes_to_that_phrase():
    async with opened(demo_path("r3")) as pilot:
        await pilot.press("slash", *"postgresql", "enter", "asterisk", "slash", *"billing", "enter", "asterisk")
        await pilot.press("slash", *"postgresql", "enter")
        await sees(pilot, "turn 20/30", "turns 2-19, in q2; compacted at turn 20")
