from inspector.session.demos import demo_path
from inspector.tui.notices import tell
from tests.tui.driving import opened, sees


async def test_a_notice_takes_the_place_of_the_last_and_ends_by_itself():
    async with opened(demo_path("r1")) as pilot:
        tell(pilot.app, "the first notice", seconds=600)
        await sees(pilot, "the first notice")
        tell(pilot.app, "the second notice", seconds=0.1)
        await sees(pilot, gone=["the first notice", "the second notice"])
