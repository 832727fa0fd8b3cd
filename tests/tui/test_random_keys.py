"""No order of keys, clicks and sizes may crash the trace's screen. The seeds make a failure repeat."""

import random

import pytest

from inspector.session.demos import DEMOS, demo_path
from inspector.tui.actions import ACTIONS
from tests.tui.driving import opened, sees
from tests.tui.sessions import long_session

LEAVING = {"quit", "sessions", "command_palette"}
KEYS = [action.keys.split(",")[0] for action in ACTIONS.values() if action.name not in LEAVING]
# Those that move about are what people press most, and what leads to the odd corners.
KEYS += ["down", "up", "enter", "left", "escape", *"1234567"] * 3
SIZES = [(80, 24), (120, 40), (200, 50), (40, 12)]


@pytest.mark.parametrize("trace", [*DEMOS, "long"])
async def test_random_keys(trace):
    chance = random.Random(trace)
    async with opened(long_session() if trace == "long" else demo_path(trace)) as pilot:
        app = pilot.app
        screen = app.screen
        for _ in range(150):
            roll = chance.random()
            if app.screen is not screen:
                await pilot.press(*chance.choice([["escape"], ["2", "0", "enter"], ["t", "h", "e", "enter"]]))
            elif roll < 0.03:
                await pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.1:
                await pilot.click(offset=(chance.randrange(app.size.width), chance.randrange(app.size.height)))
            else:
                await pilot.press(chance.choice(KEYS))
        while app.screen is not screen:
            await pilot.press("escape")
        await pilot.resize_terminal(120, 40)
        # The turn cannot be foretold, since a replay may be running.
        await pilot.press("6")
        await sees(pilot, "Peak window", "Cache hit rate")
