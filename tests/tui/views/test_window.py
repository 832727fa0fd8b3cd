import json

from tests.traces import Transcript, block, chat, claude, gpt, tool, user, write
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


async def test_arguments_that_are_nested_too_deeply_to_write_again():
    nested = []
    for _ in range(300):
        nested = [nested]
    call = {"id": "c", "type": "function", "function": {"name": "plot", "arguments": json.dumps({"points": nested})}}
    messages = [user("Plot it."), {"role": "assistant", "tool_calls": [call]}]
    async with opened(write([gpt([*messages, {"role": "tool", "tool_call_id": "c", "content": "Drawn."}])])) as pilot:
        await sees(pilot, "points: (nested too deeply", "Drawn.")


async def test_by_size_each_run_of_tool_definitions_folds_by_itself():
    tools = [tool(f"{size}{n}", "Does it. " * words) for size, words in (("big", 400), ("tiny", 1)) for n in range(3)]
    async with opened(write([claude(chat(1), tools=tools)])) as pilot:
        await pilot.press("S")
        await sees(pilot, "big1", "tiny1")
        rows = [text for text in shown(pilot.app).splitlines() if "■" in text and text.startswith("│")]
        first_run = next(number for number, text in enumerate(rows) if "3 tool definitions" in text)
        await pilot.press(*["down"] * first_run, "enter")
        await sees(pilot, "▸ ■ 3 tool definitions", "tiny1")


async def test_a_search_selects_the_block_of_the_thread_on_screen():
    def turn(thread, *names):
        return {"thread": thread, "blocks": [block(name, "history", text=f"{name} {thread}") for name in names]}

    turns = [turn("a", "walrus"), turn("b", "narwhal", "walruses", "seal"), turn("a", "walrus", "orca")]
    async with opened(write(turns)) as pilot:
        await pilot.press("slash", *"walrus", "enter")
        await sees(pilot, "turn 1/3")
        await pilot.press("right")
        await sees(pilot, "turn 2/3", "walruses b")
