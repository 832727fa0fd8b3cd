import json
from pathlib import Path

from tests.analysis.decisions.test_ledger import OTHER, RULE, session_of
from tests.traces import block, write
from tests.tui.driving import append, opened, read_again, sees, shown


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


def sliding_turn(number):
    kept = [block(f"message {n} " * 20, "history") for n in range(number, number + 5)]
    return json.dumps({"blocks": [block("rules", "system"), *kept]}) + "\n"


async def test_the_selected_trim_stays_selected_when_a_fourth_folds_them():
    path = Path("sliding.jsonl")
    append(path, "".join(map(sliding_turn, range(4))))
    async with opened(path) as pilot:
        await pilot.press("4")
        await sees(pilot, "3 trims", "Evictions at turn 4")
        await pilot.press("k")
        await sees(pilot, "Evictions at turn 3")
        append(path, sliding_turn(4))
        await sees(pilot, "4 trims, turns 2-5", "turn 3/5", "Evictions at turn 3")
