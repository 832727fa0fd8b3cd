"""A few whole screens, as text. After a change that is meant, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import time
from pathlib import Path

import pytest

from inspector.session.demos import demo_path
from tests.tui.driving import opened, sees

SNAPSHOTS = Path(__file__).with_name("snapshots")
SCREENS = {
    "window-120x40": ("coding", (120, 40), ["1"], "would save"),
    "cache-80x24": ("r1", (80, 24), ["2"], "f tries"),
    "evictions-120x40": ("coding", (120, 40), ["4"], "would save"),
    "cost-200x50": ("coding", (200, 50), ["7"], "To save it"),
}


@pytest.fixture(autouse=True)
def fixed_clock(monkeypatch):
    monkeypatch.setattr("inspector.tui.chrome.ago", lambda seconds: "1 year ago")
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.skipif(os.name != "posix", reason="sets the time zone")
@pytest.mark.parametrize("name", SCREENS)
async def test_the_screen_is_as_it_was(name):
    demo, size, keys, last_to_come = SCREENS[name]
    async with opened(demo_path(demo), "1 year ago", size=size) as pilot:
        await pilot.press(*keys)
        await sees(pilot, last_to_come, gone=["Working out"])
        await pilot.pause(0.1)
        screen = "".join(f"{line.rstrip()}\n" for line in (await sees(pilot)).splitlines())
    snapshot = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(screen, encoding="utf-8")
    assert screen == snapshot.read_text(encoding="utf-8")
