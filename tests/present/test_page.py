import re
from pathlib import Path

import pytest

from inspector.session.demos import DEMOS, demo_path
from tests.traces import run
from tests.tui.driving import opened, sees


def page_of(*arguments):
    assert run(*arguments, "--html", "page.html").exit_code == 0
    return Path("page.html").read_text(encoding="utf-8")


def marks_by_turn(page):
    columns = re.findall(r'<title>turn (\d+):[^\n]*\n[^\n]*text-anchor="middle">(.)</text>', page)
    return {int(number): mark for number, mark in columns}


def test_the_turns_on_which_a_source_went_stale_are_marked():
    page = page_of("report", demo_path("r2"))
    assert [number for number, mark in marks_by_turn(page).items() if mark == "!"] == [9, 10]
    assert "! stale" in page


@pytest.mark.parametrize("demo", DEMOS)
async def test_the_page_and_the_app_show_the_same_marks(demo):
    on_page = list(marks_by_turn(page_of("report", demo_path(demo))).values())
    # At this width the app has as many columns as the page, so the same turns share one.
    async with opened(demo_path(demo), size=(259, 40)) as pilot:
        axis = next(
            line
            for line in (await sees(pilot, "Tokens in the window", gone=["━"])).splitlines()
            if line.startswith("       └")
        )
    assert on_page == re.findall(r"[^ └─▲┸┊]", axis)
    assert bool(on_page) == (demo != "healthy")


def test_a_what_if_says_so_and_shows_its_budget():
    page = page_of("report", demo_path("healthy"), "--budget", "4000")
    assert "WHAT-IF: budget 4k, as-recorded" in page
    assert ">budget</text>" in page
    assert "▼" in marks_by_turn(page).values()
