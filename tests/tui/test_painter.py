"""The selected row stays on what the user chose while the file changes."""

import json

from inspector.session.demos import demo_path
from tests.traces import START, Transcript, block, write
from tests.tui.driving import append, opened, read_again, sees
from tests.tui.sessions import long_session


def selected_row(pilot):
    painter = pilot.app.screen._painter
    return painter.view(pilot.app.screen.state).row(painter.selected, 60).plain


def lines_of(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def with_pauses(count):
    """The cache expires before each reply but the first."""
    session = Transcript()
    for number in range(count + 1):
        first_row = len(session.rows)
        session.cached = 0
        session.say(f"Step {number}.")
        session.reply("Done.")
        for row in session.rows[first_row:]:
            row["timestamp"] += 7200 * number
    return session.rows


async def test_a_row_stays_selected_when_a_miss_arrives_above_it():
    path = write(with_pauses(2))
    async with opened(path, "turn 3/3") as pilot:
        await pilot.press("2", "down", "down")
        assert "Dearest turns" in selected_row(pilot)
        append(path, lines_of(with_pauses(3)[6:]))
        await sees(pilot, "×3")
        assert "Dearest turns" in selected_row(pilot)


def turn_with(number, *sources):
    chunks = [block(uri, "retrieval", source={"uri": uri, "fetched_at": START, "ttl": ttl}) for uri, ttl in sources]
    return {"timestamp": START + number, "blocks": [*chunks, block(f"q{number}", "task")]}


async def test_a_source_stays_selected_when_a_stale_one_arrives_above_it():
    path = write([turn_with(1, ("docs/a.md", 900), ("docs/b.md", 900))])
    async with opened(path) as pilot:
        await pilot.press("3", "down")
        append(path, lines_of([turn_with(60, ("docs/a.md", 900), ("docs/b.md", 900), ("docs/c.md", 5))]))
        await sees(pilot, "1 stale")
        assert "docs/b.md" in selected_row(pilot)


async def test_a_finding_stays_selected_when_a_worse_one_arrives():
    unconditioned = block("notes", "retrieval", source={"uri": "docs/notes.md"})
    path = write([{"timestamp": START, "blocks": [unconditioned, block("q", "task")]}])
    async with opened(path) as pilot:
        await pilot.press("6")
        await sees(pilot, "Sources that never expire")
        worse = turn_with(60, ("docs/c.md", 5))
        append(path, lines_of([worse | {"blocks": [unconditioned, *worse["blocks"]]}]))
        await sees(pilot, "Stale source in the window")
        assert "Sources that never expire" in selected_row(pilot)


async def test_open_groups_stay_open_when_the_file_is_read_again():
    path = long_session()
    async with opened(path) as pilot:
        await pilot.press("backspace", "up", "enter", "down", "enter", "down", "down", "down", "down")
        assert "case_2_3" in selected_row(pilot)
        read_again(path)
        await sees(pilot, "1 line skipped")
        assert "case_2_3" in selected_row(pilot)


async def test_a_click_on_a_line_of_the_headline_opens_the_view_that_says_more():
    async with opened(demo_path("coding"), "would save") as pilot:
        for y, view in ((2, "Findings"), (1, "Cost"), (0, "Cost")):
            await pilot.press("1")
            await sees(pilot, "Lost at turn", "blocks by prompt")
            await pilot.click("#headline", offset=(10, y))
            assert pilot.app.screen._painter.view_name == view


async def test_another_views_list_is_not_scrolled_as_the_last_one_was():
    async with opened(demo_path("coding"), size=(80, 24)) as pilot:
        rows = pilot.app.screen._painter.rows
        await pilot.press("S")
        rows.move(3)
        assert (rows.top, rows.selected) == (3, 0)
        await pilot.press("5")
        assert (rows.top, rows.selected) == (0, 0)
