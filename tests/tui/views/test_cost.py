import json

from inspector.session.demos import demo_path
from tests.analysis.cost.profiles import working_session
from tests.traces import block, write
from tests.tui.driving import append, opened, sees, shown

TITLE = "By lane, tool, source"


def place_of(pilot, text):
    lines = shown(pilot.app).splitlines()
    return next((line.index(text), y) for y, line in enumerate(lines) if text in line)


async def test_nothing_is_worked_out_until_the_view_is_opened_and_enter_leads_down_to_the_block():
    async with opened(write(working_session())) as pilot:
        assert pilot.app.screen.state.cost.shown is None
        await pilot.press("7")
        await sees(pilot, TITLE, "reading the cache")
        await pilot.press("down", "enter", "enter")
        await sees(pilot, f"{TITLE} › tool results › Read", "src/explain.go: 2 reads")
        await pilot.press("right")
        await sees(pilot, "turn 2: Read src/explain.go", "turn 3: Read src/explain.go")
        await pilot.press("left", "enter")
        await sees(pilot, "turn 2/", "The first page goes on", gone=[TITLE])


async def test_zooming_out_selects_where_it_came_from():
    async with opened(write(working_session())) as pilot:
        await pilot.press("7")
        await sees(pilot, TITLE)
        for key in ("left", "backspace", "escape"):
            await pilot.press("ctrl+u", "down", "right")
            await sees(pilot, "› tool results")
            await pilot.press(key)
            await sees(pilot, "tool results: 6 calls", gone=["› tool results"])


async def test_the_mouse_zooms_sorts_and_opens():
    async with opened(write(working_session())) as pilot:
        await pilot.press("7")
        await sees(pilot, TITLE)
        await pilot.click(offset=place_of(pilot, "Name"))
        screen = await sees(pilot, "▾Name")
        assert screen.index("conversation ›") < screen.index("not in the file ›")
        await pilot.click(offset=place_of(pilot, "▏Read"))
        await sees(pilot, "› tool results › Read")
        await pilot.click(offset=place_of(pilot, "▏all"))
        await sees(pilot, gone=["› tool results"])
        await pilot.click(offset=place_of(pilot, "▏src/explain.go"), times=2)
        await sees(pilot, "turn 2/", gone=[TITLE])


async def test_keys_regroup_and_sort():
    async with opened(write(working_session())) as pilot:
        await pilot.press("7", "V", "S")
        await sees(pilot, "By prompt, tool, source", "turn 4: Now test it.", "▾Tokens")


async def test_the_zoom_stays_while_the_file_grows():
    rows = working_session()
    path = write(rows[:4])
    async with opened(path) as pilot:
        await pilot.press("7")
        await sees(pilot, TITLE)
        await pilot.press("down", "right")
        await sees(pilot, "› tool results", gone=["Bash"])
        append(path, "".join(json.dumps(row) + "\n" for row in rows[4:]))
        await sees(pilot, "› tool results", "Bash", "2 reads")


async def test_a_what_if_has_a_profile_of_its_own():
    blocks = [block(f"doc{n}", "retrieval", 1000, priority=n) for n in range(4)]
    async with opened(write([{"blocks": blocks}])) as pilot:
        await pilot.press("7")
        await sees(pilot, "No price is known", "retrieved text: 4 blocks")
        await pilot.press("b", *"2500", "enter")
        await sees(pilot, "WHAT-IF", "retrieved text: 2 blocks")


async def test_seven_tabs_and_a_warning_fit_80_columns_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    path = write(working_session())
    append(path, "not JSON\n")
    async with opened(path, size=(80, 24)) as pilot:
        await sees(pilot, "7 Cost", "1 skipped")
        await pilot.click(offset=place_of(pilot, "7 Cost"))
        await sees(pilot, "│not in the file $", "Tokens", "6 calls")


async def test_the_dearest_files_and_commands_fill_the_room_under_the_table():
    async with opened(demo_path("coding"), size=(100, 40)) as pilot:
        await pilot.press("7")
        screen = await sees(pilot, "The dearest of all these", "1 of 5")
    first, *others = screen.partition("The dearest of all these")[2].splitlines()[1:]
    assert "pytest" in first
    assert any("api/openapi.yaml" in row for row in others)
