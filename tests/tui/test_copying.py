import os

import pyperclip
import pytest
from platformdirs import user_cache_path

from inspector.session.demos import demo_path
from tests.tui.driving import opened, sees


def no_clipboard(text):
    raise pyperclip.PyperclipException


async def test_it_says_copied_when_the_clipboard_holds_the_text(monkeypatch):
    held = []
    monkeypatch.delenv("SSH_CONNECTION")
    monkeypatch.setattr(pyperclip, "copy", held.append)
    monkeypatch.setattr(pyperclip, "paste", lambda: held[-1])
    async with opened(demo_path("r1")) as pilot:
        await pilot.press("6", "y")
        await sees(pilot, "Copied volatile-text")
        assert held == [pilot.app.clipboard]


@pytest.mark.parametrize("copy", [no_clipboard, len], ids=["no program", "a program that fails silently"])
async def test_otherwise_it_says_so_and_keeps_the_text_in_a_private_file(monkeypatch, copy):
    monkeypatch.delenv("SSH_CONNECTION")
    monkeypatch.setattr(pyperclip, "copy", copy)
    monkeypatch.setattr(pyperclip, "paste", lambda: "something else")
    async with opened(demo_path("r1")) as pilot:
        await pilot.press("6", "y")
        await sees(pilot, "Asked the terminal", gone=["Copied"])
        kept = user_cache_path("context-inspector") / "copied.txt"
        assert kept.read_text() == pilot.app.clipboard
        assert os.name != "posix" or kept.stat().st_mode & 0o777 == 0o600
