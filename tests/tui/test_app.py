import contextlib
import os
import select
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import inspector
from inspector import InspectorError
from inspector.session.demos import demo_path
from inspector.tui.actions import ACTIONS
from inspector.tui.app import InspectorApp
from inspector.tui.collector import hide_from_collector
from tests.traces import block, write
from tests.tui.driving import opened, sees, turn_line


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


@pytest.mark.skipif(sys.platform == "win32", reason="no terminal device")
@pytest.mark.parametrize("has_terminal", [True, False])
def test_with_a_trace_on_stdin_the_keys_come_from_the_terminal(has_terminal):
    import pty

    ours, theirs = pty.openpty()
    # Opening a terminal makes it the controlling one of a session that has none.
    attach = f"import os; os.open({os.ttyname(theirs)!r}, os.O_RDWR); " if has_terminal else ""
    command = [sys.executable, "-c", attach + "from inspector.cli.entry import run; run()", "-"]
    environment = os.environ | {"PYTHONPATH": str(Path(inspector.__file__).parent.parent), "COLUMNS": "120"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=environment, start_new_session=True
    ) as app:
        os.close(theirs)
        app.stdin.write(turn_line(1).encode())
        app.stdin.flush()
        shown = b""
        while (b"1/1" if has_terminal else b"no terminal to take keys from") not in shown:
            assert select.select([ours], [], [], 60)[0]
            shown += os.read(ours, 1 << 16)
        os.write(ours, b"q")
        with contextlib.suppress(OSError):  # Reading ends so when the app has left.
            while os.read(ours, 1 << 16):
                pass
        assert app.wait() == (0 if has_terminal else 2)
    os.close(ours)


async def test_traces_that_were_left_do_not_pile_up_in_memory():
    write([{"blocks": [block("a", "task")]}], "only.jsonl")
    left = []
    async with opened(Path(), "only.jsonl") as pilot:
        # One whose threads or timers have not ended yet is freed when a later one is opened.
        while len(left) < 40 and all(screen() is not None for screen in left):
            await pilot.press("enter")
            await sees(pilot, "turn 1/1")
            left.append(weakref.ref(pilot.app.screen))
            hide_from_collector()  # As the loading of a long trace does.
            await pilot.press("o")
            await sees(pilot, "Spend by day")
    assert any(screen() is None for screen in left)
