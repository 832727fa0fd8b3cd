import json
import time

import pytest

from tests.companion.sessions import reads, working
from tests.traces import write
from tests.tui.driving import append, opened, sees, shown


def lines(rows, seconds_ago):
    return "".join(json.dumps(row | {"timestamp": time.time() - seconds_ago}) + "\n" for row in rows)


def live(session):
    path = write([])
    append(path, lines(session.rows, 0))
    return path


async def test_only_a_live_session_has_a_forecast():
    async with opened(live(working(100_000))) as pilot:
        await sees(pilot, "» next turn ~$0.03 · cache until ", "then ~$0.38 · compacts at 167k in ~67 turns")
    async with opened(write(working(100_000).rows)) as pilot:
        assert "»" not in shown(pilot.app)


@pytest.mark.parametrize("is_on", [False, True])
@pytest.mark.parametrize(("grow", "seconds_ago", "seen"), [(60_000, 0, "any turn now"), (5000, 245, " s), then")])
async def test_the_bell_rings_once_for_a_near_compaction_or_expiry(is_on, grow, seconds_ago, seen):
    session = working(100_000)
    path = live(session)
    async with opened(path, first="next turn") as pilot:
        rings = []
        pilot.app.bell = lambda: rings.append(1)
        if is_on:
            await pilot.press("B")
        written = len(session.rows)
        session.say("Go on.")
        session.reply("Going.", grow=grow)
        append(path, lines(session.rows[written:], seconds_ago))
        await sees(pilot, seen)
        pilot.app.screen.query_one("#forecast").redraw()
        assert len(rings) == is_on


async def test_the_bell_rings_for_a_new_warning():
    session = working(100_000)
    file = reads(session, "cart.py")
    session.done()
    async with opened(live(session), first="next turn", root=file.parent) as pilot:
        rings = []
        pilot.app.bell = lambda: rings.append(1)
        await pilot.press("B")
        file.write_text("changed\n")
        await sees(pilot, "1 stale file")
        assert rings == [1]
