import time
from datetime import date, timedelta

import pytest
from textual.geometry import Region, Size

from inspector.index.records import Column, Timeline
from inspector.tui.home.day_chart import DayChart
from inspector.tui.home.figures import in_cents, moment_name
from inspector.tui.home.layout import slots_for
from inspector.tui.home.listing import Listing
from inspector.tui.home.overview import overview_of
from inspector.tui.home.panes import DAYS, MODELS, PROJECTS
from inspector.tui.home.periods import ALL_TIME
from inspector.tui.home.table import Table
from inspector.tui.home.timeline import timeline_lines
from inspector.tui.home.topics import Topic
from inspector.tui.palette import _DARK_PALETTE as PALETTE
from tests.tui.home.sessions import DAY, entry, talk


def days(*amounts, apart=1):
    dates = [date.today() + timedelta(days=number * apart) for number in range(len(amounts))]
    return [
        Topic(pane=DAYS, name=day.isoformat(), label=str(day), usd=usd, figure=f"${usd}", sessions={})
        for day, usd in zip(dates, amounts, strict=True)
    ]


def test_days_are_drawn_to_scale_with_the_idle_ones_between():
    spent = days(40, 10, 0.01, apart=2)
    chart = DayChart(spent, None, width=14, near=None)
    assert [text.plain for text in chart.lines(3, None, PALETTE)] == [
        "$40┤█         ",
        "   │█ _ ▄ _ ▁ ",
        f"    {date.today().day} {date.today():%b}",
    ]
    assert [chart.topic_at(x) for x in (0, 4, 6, 8, 99)] == [None, spent[0], None, spent[1], None]


def test_any_day_of_a_long_period_can_be_brought_into_sight():
    spent = days(*range(1, 100), apart=3)
    for day in spent:
        chart = DayChart(spent, None, width=40, near=day)
        assert day in map(chart.topic_at, range(40))
        assert "▲" in chart.lines(4, day, PALETTE)[-1].plain[:40]


def test_a_narrow_timeline_keeps_its_peak_and_its_marks():
    columns = [Column(lanes={"history": 1000}, problem=None)] * 120
    columns[61] = Column(lanes={"history": 50_000}, problem="compaction")
    top, _, axis = (
        text.plain for text in timeline_lines(Timeline(columns=columns, scale=50_000, budget=None), 26, 3, PALETTE)
    )
    assert top.startswith("  50k┤")
    assert top.index("█") == axis.index("◆") == 16


@pytest.mark.parametrize("width", [76, 96, 116, 196])
def test_every_row_lines_up_under_the_headings_whatever_its_text(width):
    entries = [entry("a", talk("修复购物车 " * 30)), entry("b", talk("\x1b[2J\tnext", grow=900_000)), entry("c")]
    table = Table(Listing(overview_of(entries, ALL_TIME, time.time()), None), width, PALETTE)
    lines = [table.heading(), *(table.row(position, width) for position in range(3))]
    assert {text.cell_len for text in lines} == {width}
    assert all(word in lines[0].plain for word in ("Title", "Project", "Cost", "Peak", "Comp", "Worst finding"))
    assert "920k" in lines[2].plain
    assert lines[2].plain.isprintable()


@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50), (80, 50), (120, 24), (40, 12)])
@pytest.mark.parametrize("sessions", [1, 500])
def test_the_panes_fill_the_screen_and_do_not_overlap(size, sessions):
    regions = [slot.region for slot in slots_for(Size(*size), sessions=sessions, lines_below=1, detail_alone=False)]
    between_the_lines = Region(0, 2, size[0], size[1] - 3)
    assert Region.from_union(regions) == between_the_lines
    assert sum(region.area for region in regions) == between_the_lines.area


def test_short_names_still_tell_projects_and_models_apart():
    entries = []
    for project, model in (("a/cli", "opus-4-5"), ("b/cli", "opus-4-5-20251101"), ("shop", "sonnet-4-5-20250929")):
        rows = talk("Hello.", project=project)
        rows[-1]["message"]["model"] = f"claude-{model}"
        entries.append(entry(model, rows))
    topics = overview_of(entries, ALL_TIME, time.time()).topics
    assert {topic.label for topic in topics[PROJECTS]} == {"a/cli", "b/cli", "shop"}
    assert {topic.label for topic in topics[MODELS]} == {"claude-opus-4-5", "claude-opus-4-5-20251101", "sonnet-4-5"}


def test_a_part_of_a_cent_is_not_shown_in_further_digits():
    figures = {"$0.0042": 0.0042, "~$0.0042+": 0.0042, "$0.00": 0, "~$1.20": 1.2}
    assert [in_cents(*each) for each in figures.items()] == ["<$0.01", "<$0.01+", "$0.00", "~$1.20"]


def test_a_date_is_as_fine_as_it_is_near():
    now = time.mktime((2026, 7, 22, 17, 49, 0, 0, 0, -1))
    moments = (now, now - 20 * DAY, now - 400 * DAY, 1e300)
    assert [moment_name(moment, now, with_time=False) for moment in moments] == ["17:49", " 2 Jul", "Jun'25", "–"]
