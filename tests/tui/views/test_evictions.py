from tests.analysis.decisions.test_ledger import OTHER, RULE, session_of
from tests.traces import write
from tests.tui.driving import opened, read_again, sees, shown


def twice_compacted():
    session = session_of(OTHER, RULE)
    session.use("Bash", "built", command="make world")
    for summary in (f"{OTHER} {RULE}", "The checkout tests pass."):
        session.compact(summary)
        session.reply("On it.")
    return write(session.rows)


async def test_it_opens_on_the_last_compaction_with_the_blocks_folded():
    async with opened(twice_compacted()) as pilot:
        await pilot.press("4")
        await sees(pilot, "Compaction 2 at turn 5", "2 things that you said were in summary 1", "↳ The checkout tests")
        await pilot.press("k")
        await sees(pilot, "Compaction 1 at turn 4", "2 quoted")
        assert "Noted." not in shown(pilot.app)
        await pilot.press("enter")
        await sees(pilot, "Noted.")


async def test_copying_all_that_is_gone_or_only_what_is_ticked():
    async with opened(twice_compacted()) as pilot:
        await pilot.press("4", "I")
        assert pilot.app.clipboard == f"- {OTHER}\n- {RULE}"
        await pilot.press("j", "m", "i")
        first, *lines = pilot.app.clipboard.splitlines()
        assert (first.startswith("/compact "), lines) == (True, [f"- {RULE}"])


async def test_ticks_outlast_a_new_reading_of_the_file():
    path = twice_compacted()
    async with opened(path) as pilot:
        await pilot.press("4", "j", "m")
        read_again(path)
        await sees(pilot, "1 line skipped")
        await pilot.press("I")
        assert pilot.app.clipboard == f"- {RULE}"
