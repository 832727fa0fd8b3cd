import time

import pytest

from inspector.tui.home.columns import COST, HIT_RATE, TITLE
from inspector.tui.home.listing import Listing
from inspector.tui.home.overview import overview_of
from inspector.tui.home.panes import PROJECTS
from inspector.tui.home.periods import ALL_TIME, MONTH, QUARTER, first_period
from tests.tui.home.sessions import entry, talk


def overview(*entries, period=ALL_TIME):
    return overview_of(entries, period, time.time())


def names(listing):
    return "".join(each.file.id for each in listing.entries)


def test_rows_keep_their_places_until_the_last_is_read_and_the_cursor_keeps_its_session():
    listing = Listing(overview(*(entry(name, days_ago=age) for age, name in enumerate("abc", 1))), None)
    listing.select(1)
    a, b, c = (
        entry(name, talk(name), days_ago=age, written_days_ago=1) for name, age in zip("abc", (9, 2, 5), strict=True)
    )
    listing.take(overview(a, b, entry("c", days_ago=3)))
    assert (names(listing), listing.selected) == ("abc", b)
    listing.take(overview(a, b, c))
    assert (names(listing), listing.selected) == ("bca", b)


def test_live_sessions_come_first_in_any_order_and_do_not_change_places():
    old = entry("o", talk("old", grow=90_000), days_ago=2)
    a, b = entry("a", talk("a"), days_ago=0.0001), entry("b", talk("b"), days_ago=0.0002)
    listing = Listing(overview(old, a, b), None)
    listing.take(overview(old, a, entry("b", talk("b", "again"), days_ago=0)))
    assert names(listing) == "abo"
    listing.sort_by(COST)
    assert names(listing) == "bao"


def test_a_file_that_was_just_copied_is_not_live():
    assert not overview(entry("a", talk("a"), days_ago=90, written_days_ago=0)).live


@pytest.mark.parametrize(
    ("column", "is_reversed", "expected"),
    [(COST, False, "bau"), (COST, True, "abu"), (TITLE, False, "bau"), (HIT_RATE, False, "bau")],
)
def test_what_is_not_known_comes_last(column, is_reversed, expected):
    entries = (
        entry("u"),
        entry("a", talk("zebra", "more"), days_ago=2),
        entry("b", talk("Ant", grow=90_000), days_ago=3),
    )
    listing = Listing(overview(*entries), None)
    listing.sort_by(column, is_reversed=is_reversed)
    assert names(listing) == expected


def test_the_filter_takes_words_from_any_message_and_widens_again():
    entries = (
        entry("x", talk("Start.", "Mind the STRASSE")),
        entry("y", talk("Start.", "Stop", project="site"), days_ago=2),
    )
    listing = Listing(overview(*entries), None)
    for typed, expected in (("st", "xy"), ("straße", "x"), ("straße site", ""), ("site start", "y"), ("sonnet", "xy")):
        listing.set_filter(typed)
        assert names(listing) == expected, typed


def test_the_cursor_comes_back_from_a_topic():
    shown = overview(entry("a", talk("a", project="site", grow=9000)), entry("b", talk("b"), days_ago=2))
    listing = Listing(shown, None)
    listing.select(1)
    listing.set_topic(shown.topics[PROJECTS][0])
    assert names(listing) == "a"
    listing.set_topic(None)
    assert (names(listing), listing.position) == ("ab", 1)


@pytest.mark.parametrize(
    ("ages", "expected"),
    [
        ([], ALL_TIME),
        ([200] * 50, ALL_TIME),
        ([0] + [200] * 50, ALL_TIME),
        ([60] * 10, QUARTER),
        ([1] * 10 + [60], MONTH),
    ],
)
def test_the_first_period_is_the_shortest_that_fills_the_screen(ages, expected):
    assert first_period([entry("a", days_ago=age) for age in ages], time.time()) == expected


def test_old_sessions_that_were_just_unpacked_neither_empty_the_screen_nor_leave_it_one_by_one():
    entries = [entry("a", talk("a"), days_ago=200, written_days_ago=1), *(entry(str(number)) for number in range(20))]
    assert first_period(entries, time.time()) == ALL_TIME
    assert entries[0] in overview(*entries, period=MONTH).entries
    assert entries[0] not in overview(entries[0], period=MONTH).entries
