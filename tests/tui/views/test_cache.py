from inspector.session.demos import demo_path
from tests.traces import block, write
from tests.tui.driving import opened, sees
from tests.tui.sessions import long_session


async def test_it_charts_dollars_and_shows_the_evidence_of_a_miss():
    async with opened(long_session()) as pilot:
        await pilot.press("2")
        screen = await sees(pilot, "Cost of each turn", "The miss at turn 27", "idle for 2 h", "Did read   0", "↑$0.")
        assert screen.count("Fix ") == 1


async def test_choosing_a_miss_goes_to_its_turn():
    async with opened(demo_path("r1")) as pilot:
        await pilot.press("2", "down", "down")
        await sees(pilot, "turn 4/24", "The miss at turn 4", "+ Current time")


async def test_with_no_miss_it_lists_the_dearest_turns():
    async with opened(demo_path("healthy")) as pilot:
        await pilot.press("2")
        await sees(pilot, "No miss was found", "Dearest turns", "The bill for turn", "Output")


async def test_with_no_price_it_charts_tokens_and_shows_no_dollars():
    turns = [{"blocks": [block("rules", "system", 2000), block(f"q{n}", "task")]} for n in range(3)]
    async with opened(write(turns)) as pilot:
        await pilot.press("2")
        await sees(pilot, "Tokens of each turn", "Largest turns", gone=["$"])
