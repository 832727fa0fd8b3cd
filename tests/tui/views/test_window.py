from tests.traces import Transcript, write
from tests.tui.driving import opened, sees, shown
from tests.tui.sessions import long_session


async def test_a_large_window_is_folded_by_prompt_and_only_the_last_is_open():
    async with opened(long_session()) as pilot:
        await sees(pilot, "User: Task 3", "Bash pytest -k case_3_11", gone=["case_2_", "Call Bash"])
        await pilot.press("backspace")
        await sees(pilot, "▸ ■ User: Task 0", gone=["▾"])
        await pilot.press("up", "enter")
        await sees(pilot, "▾ ■ User: Task 2", "3 × Read billing.py", "case_2_3")


async def test_a_call_and_its_result_are_one_row_and_one_detail():
    async with opened(long_session()) as pilot:
        await sees(pilot, "command: pytest -k case_3_11", "ok 3.11")


async def test_grouping_by_size_lane_and_file():
    async with opened(long_session()) as pilot:
        await pilot.press("v")
        await sees(pilot, "blocks by size", "The provider counted this")
        await pilot.press("v")
        await sees(pilot, "blocks by lane", "▸ ■ not in the file")
        await pilot.press("v")
        await sees(pilot, "blocks by file", "■ billing.py", "■ (Bash)")
        await pilot.press("S")
        await sees(pilot, "blocks by size")
        await pilot.press("S")
        await sees(pilot, "blocks by prompt")


async def test_a_search_opens_the_group_that_holds_the_phrase():
    async with opened(long_session()) as pilot:
        await pilot.press("slash", *"case_0_7", "enter")
        await sees(pilot, "turns 9-52")
        await pilot.press("G")
        await sees(pilot, "▾ ■ User: Task 0", "command: pytest -k case_0_7")


async def test_a_group_with_no_block_of_its_own_cannot_be_pinned():
    async with opened(long_session()) as pilot:
        await pilot.press("v", "v", "p")
        await sees(pilot, "Select a block", gone=["WHAT-IF"])


async def test_an_edit_is_shown_as_its_diff():
    session = Transcript()
    session.say("Rename it.")
    session.use("Edit", "Updated.", file_path="a.py", old_string="def old():\n  pass", new_string="def new():\n  pass")
    async with opened(write(session.done())) as pilot:
        await sees(pilot, "- def old():", "+ def new():")
        assert "old_string" not in shown(pilot.app)
