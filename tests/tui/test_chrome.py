import json
import time

from tests.traces import Transcript, write
from tests.tui.driving import append, opened, sees
from tests.tui.sessions import long_session


async def test_a_session_is_titled_by_its_project_and_first_prompt():
    async with opened(long_session(), size=(160, 40)) as pilot:
        await sees(pilot, "project · Task 0: mend the invoices. · ", "Aug 2026", gone=["3f2a9c1e"])


async def test_80_columns_have_room_for_the_first_prompt():
    async with opened(long_session(), size=(80, 24)) as pilot:
        await sees(pilot, "project · Task 0: mend the", "turn 52/52")


async def test_a_fresh_copy_of_an_old_session_is_live_only_once_it_grows():
    session = Transcript()
    session.say("Hello.")
    session.reply("Hi.")
    for row in session.rows:
        row["timestamp"] = time.time() - 400 * 86400
    path = write(session.rows)
    async with opened(path) as pilot:
        await sees(pilot, "○ 1 year ago", gone=["live"])
        session.say("Again.")
        session.reply("Hi again.")
        append(path, "".join(json.dumps(row) + "\n" for row in session.rows[2:]))
        await sees(pilot, "● live")
