from tests.analysis.stale.sessions import CODE, RENAMED, numbered, reading
from tests.traces import write
from tests.tui.driving import opened, sees


async def test_own_edits_are_folded_by_file_and_a_cleared_alarm_says_so():
    session = reading()
    session.use("Read", numbered("def count_users():", 4), file_path="api.py", offset=4, limit=1)
    session.use("Write", "Done.", file_path="api.py", content=RENAMED)
    for content in (CODE, RENAMED):
        session.use("Read", numbered(content), file_path="web.py")
    async with opened(write(session.done())) as pilot:
        await pilot.press("3")
        screen = await sees(pilot, "0 stale, 1 read again, 2 by the agent's own edits", "api.py ×2", "agent edited")
        assert screen.count("~ api.py") == 1
