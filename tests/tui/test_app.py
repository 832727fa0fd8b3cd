from pathlib import Path

import pytest

from inspector import InspectorError
from inspector.session.demos import demo_path
from inspector.tui.actions import ACTIONS
from inspector.tui.app import InspectorApp
from tests.traces import block, write
from tests.tui.driving import opened, sees


async def test_help_the_palette_and_themes():
    async with opened(demo_path("healthy")) as pilot:
        await sees(pilot, "? Cache and decisions: ok. Sources: unknown")
        offered = {command.title for command in pilot.app.get_system_commands(pilot.app.screen)}
        assert offered == {action.description for action in ACTIONS.values()} - {"Command palette"}
        await pilot.press("question_mark")
        await sees(pilot, "Follow a phrase")
        await pilot.press("escape", "T", "ctrl+p", *"First turn")
        await sees(pilot, "key: g")
        await pilot.press("down", "enter")
        await sees(pilot, "turn 1/24")
        assert not pilot.app.current_theme.dark


async def test_a_bad_path_for_the_policy_gets_a_message():
    async with opened(demo_path("r3")) as pilot:
        await pilot.press("minus")
        await sees(pilot, "WHAT-IF", gone=["working"])
        for typed, message in (("/", "is a folder"), ("~nobody-at-all/p.toml", "cannot write")):
            await pilot.press("w", *typed, "enter")
            await sees(pilot, message)


def test_a_file_in_no_known_format_is_refused_before_the_app_opens():
    Path("notes.txt").write_text("just words\n")
    with pytest.raises(InspectorError, match="no known format"):
        InspectorApp(Path("notes.txt"))


async def test_a_crash_report_holds_no_trace_content(monkeypatch, capsys):
    def fail(view, index, width):
        secret = view.block(index).text
        raise KeyError(secret)

    monkeypatch.setattr("inspector.tui.views.window.WindowView.detail", fail)
    app = InspectorApp(write([{"blocks": [block("a", "task", text="confidential")]}]))
    with pytest.raises(KeyError):
        async with app.run_test() as pilot:
            await pilot.pause(2)
    printed = "".join(capsys.readouterr())
    assert ("internal error (KeyError)" in printed, "confidential" in printed) == (True, False)
