import os
import time
from pathlib import Path

from tests.analysis.stale.sessions import CODE, RENAMED, reading
from tests.ingest.formats.cline import sessions as cline
from tests.ingest.formats.opencode import sessions as opencode
from tests.traces import Transcript, rollout, write
from tests.tui.driving import append, opened, sees, turn_line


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
        await sees(pilot, "1 stale", "+ def get_user")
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


async def test_a_document_that_is_written_anew_keeps_the_users_place_and_its_reading():
    task = cline.short()
    async with opened(task.save(), "turn 2/2") as pilot:
        await pilot.press("left")
        task.say("More.")
        task.reply("Yes.")
        task.save()
        await sees(pilot, "turn 1/3")
        assert pilot.app.screen._inbox.update.reading == 1


async def test_a_session_in_a_database_is_followed_while_another_is_written():
    session = opencode.short()
    async with opened(opencode.database(session) / "ses_main", "turn 2/2") as pilot:
        session.reply("More.")
        opencode.database(session, opencode.short("ses_other"))
        await sees(pilot, "turn 3/3")
