import re
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.present.lanes import COLOURS
from inspector.tui.columns import lane_stack
from inspector.tui.layer_edges import LEVELS, layer_ends
from inspector.tui.palette import _DARK_PALETTE
from inspector.tui.timeline_zoom import TimelineZoom
from tests.traces import START, block, write
from tests.tui.driving import opened, sees
from tests.tui.sessions import long_session


async def test_the_chart_fits_the_data_and_names_turns_times_prompts_and_pauses():
    async with opened(long_session()) as pilot:
        started = time.strftime("%H:%M", time.localtime(START))
        screen = await sees(pilot, "2 h idle", "↑ the window holds", started)
    top_row = next(line for line in screen.splitlines() if line[7] in "│┤")
    assert top_row.rstrip()[-1] in "▁▂▃▄▅▆▇█", "the last turn is the largest, and must reach the top row"
    axis, ticks = re.search(r" └(.*)\n +turn (.*)", screen).groups()
    assert (axis.count("┸"), axis.count("✗")) == (3, 1)
    assert re.findall(r"(?<![:\d])(\d+) (?:·|\d\d:)", ticks)[:3] == ["1", "10", "20"]


async def test_zooming_follows_the_cursor_and_a_click_lands_in_sight():
    async with opened(long_session()) as pilot:
        await pilot.press("full_stop")
        await sees(pilot, "turns 27-52")
        await pilot.click("#timeline", offset=(8, 3))
        await sees(pilot, "turn 27/52", "turns 27-52")
        await pilot.press("left")
        await sees(pilot, "turns 13-38")
        await pilot.press("comma")
        await sees(pilot, gone=["· turns "])
        await pilot.press("full_stop", "escape")
        await sees(pilot, gone=["· turns "])


@pytest.mark.parametrize("turn_count", [1, 10, 11, 511, 5000])
def test_zooming_out_as_often_as_in_shows_all_turns(turn_count):
    zoom = TimelineZoom()
    for _ in range(3):
        zoom.closer(turn_count)
        assert turn_count - 1 in zoom.in_sight(turn_count - 1, turn_count)
    for _ in range(3):
        zoom.wider(turn_count)
    assert zoom.in_sight(0, turn_count) == range(turn_count)


def test_a_thin_lane_does_not_take_the_place_of_a_thick_one():
    (cell,) = lane_stack({"system": 10, "history": 40, "tool_output": 30}, 80, 1, _DARK_PALETTE)
    assert cell == ("▅", f"{COLOURS['history']} on {COLOURS['tool_output']}")


def colours_in(cells):
    return {colour for _, style in cells for colour in style.split(" on ")}


def test_a_thin_lane_between_two_thick_ones_shows_on_a_low_chart():
    lanes = {"unrecorded": 11, "history": 2, "tool_output": 11}
    assert colours_in(lane_stack(lanes, 24, 3, _DARK_PALETTE)) == {COLOURS[lane] for lane in lanes}


def test_a_column_lower_than_a_cell_has_the_colour_of_its_largest_lane():
    cells = lane_stack({"system": 1, "history": 4, "tool_output": 2}, 24, 3, _DARK_PALETTE)
    assert cells == [("▇", COLOURS["history"])]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=9), st.integers(-60, 2))
def test_no_cell_needs_three_colours_and_a_lane_of_two_cells_always_shows(sizes, rounded_or_cut_by):
    top = max(sum(sizes) + rounded_or_cut_by, 1)
    ends = layer_ends(tuple(sizes), top)
    assert (list(ends), ends[-1]) == (sorted(ends), top)
    cells_with_an_end = [end // LEVELS for end in set(ends) if end % LEVELS]
    assert len(cells_with_an_end) == len(set(cells_with_an_end))
    if rounded_or_cut_by >= 0:
        drawn = [end - start for start, end in pairwise((0, *ends))]
        assert all(levels for levels, size in zip(drawn, sizes, strict=True) if size >= 2 * LEVELS)


def test_the_zoom_ends_when_no_turn_is_left_out():
    zoom = TimelineZoom()
    zoom.closer(100)
    assert (zoom.in_sight(0, 20), zoom.span) == (range(20), None)


async def test_the_labels_of_very_dear_turns_fit_the_gutter():
    turns = [{"model": "claude-opus-4-5", "blocks": [block(f"q{n}", "task", 90_000_000)]} for n in range(3)]
    async with opened(write(turns)) as pilot:
        await pilot.press("2")
        screen = await sees(pilot, "Cost of each turn")
    assert {text.index("┤") for text in screen.splitlines() if "┤" in text} == {7}


async def test_a_phrases_band_lies_under_the_turns_in_sight_that_held_it():
    async with opened(long_session()) as pilot:
        await pilot.press("slash", *"case_3_5", "enter")
        await sees(pilot, "turn 46/52")
        await pilot.press("G", "full_stop", "full_stop", "full_stop")
        screen = await sees(pilot, "turns 43-52")
    band = next(text for text in screen.splitlines() if "━" in text)
    assert (band.count("·"), band.count("━")) == (34, 77)
