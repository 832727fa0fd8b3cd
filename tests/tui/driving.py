"""Opening the app in a test, and reading its screen."""

import json
import os
import time
from contextlib import asynccontextmanager

from inspector.session.session import Options
from inspector.tui.app import InspectorApp
from tests.traces import block


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(pilot, *texts, gone=()):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        await pilot.pause(0.02)
        screen = shown(pilot.app)
        if all(text in screen for text in texts) and not any(text in screen for text in gone):
            return screen
    raise AssertionError(f"expected {texts} and not {gone} in:\n{screen}")


@asynccontextmanager
async def opened(path, first="turn ", size=(120, 40), **options):
    async with InspectorApp(path, Options(**options)).run_test(size=size, notifications=True) as pilot:
        await sees(pilot, first)
        yield pilot


def turn_line(n):
    return json.dumps({"blocks": [block("rules", "system"), block(f"q{n}", "task")]}) + "\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def read_again(path):
    """As an editor or a sync does it, and with one more line."""
    draft = path.with_suffix(".new")
    draft.write_text(path.read_text() + "not JSON\n")
    os.replace(draft, path)
