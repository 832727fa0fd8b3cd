import json

import pytest

from tests.present.remedies.test_cache_cases import with_pauses
from tests.simulation.test_savings import long_session
from tests.traces import load, write
from tests.tui.driving import append, opened, sees


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_the_first_screen_says_where_the_money_went_and_what_to_change(size):
    records = long_session().rows
    inspection = load(records)
    (saving,) = inspection.savings
    async with opened(write(records), size=size) as pilot:
        await sees(pilot, saving.summary, f"${inspection.summary.cost_usd:.2f}: reading the cache $")
        await pilot.press("C")
        assert pilot.app.clipboard == saving.paste
        await pilot.press("7")
        await sees(pilot, saving.paste, saving.forgets)
        await pilot.press("$")
        await sees(pilot, "WHAT-IF", f"saves ~${saving.usd:.2f}")
        await pilot.press("$")
        await sees(pilot, gone=["WHAT-IF"])


async def test_savings_follow_a_file_that_grows_or_is_replaced():
    records = long_session().rows
    path = write(records[:240])
    async with opened(path) as pilot:
        await sees(pilot, load(records[:240]).savings[0].summary)
        append(path, "".join(json.dumps(row) + "\n" for row in records[240:]))
        await sees(pilot, load(records).savings[0].summary)
        write(long_session(turns=3).rows).replace(path)
        await sees(pilot, "turn 3/3", gone=["would save"])


async def test_a_view_of_findings_copies_the_findings_paste():
    async with opened(write(with_pauses(9 * 3600))) as pilot:
        await pilot.press("6")
        await sees(pilot, "C copies it")
        await pilot.press("C")
        assert pilot.app.clipboard == "/compact"


async def test_a_larger_fault_keeps_the_headline_and_the_saving_stands_under_it():
    records = with_pauses(*[600] * 6)
    async with opened(write(records), size=(80, 24)) as pilot:
        await sees(pilot, "! The cache expired", "Writing the cache $", load(records).savings[0].summary)
