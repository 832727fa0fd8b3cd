"""What stays on screen when a followed file is read again."""

import json

import pytest

from inspector.assembly.what_if import WhatIf
from tests.traces import chat, claude, export, genai, span, write
from tests.tui.driving import append, opened, sees


def logged_call(n):
    return claude(chat(n), at=10 * n, read=0, write=3000 + 400 * n)


def traced_call(n):
    said = [message["content"] for message in chat(n)]
    return export(span(f"s{n}", 10 * n, genai(*said, tokens=400 * n)))


@pytest.mark.parametrize("what_if", [WhatIf(), WhatIf(budget=4000)])
@pytest.mark.parametrize("call", [logged_call, traced_call])
async def test_a_call_that_comes_late_leaves_the_turn_the_row_and_the_what_if(call, what_if):
    path = write([call(n) for n in (1, 3, 4, 5, 6)])
    async with opened(path, "turn 5/5", what_if=what_if) as pilot:
        await sees(pilot, gone=["working…"])
        await pilot.press("left", "left", "up", "up")
        await sees(pilot, "turn 3/5")
        screen = pilot.app.screen
        began = screen.state.turn.time
        row = screen._painter.selected

        append(path, json.dumps(call(2)) + "\n")
        await sees(pilot, "turn 4/6", gone=["working…"])
        assert (screen.state.turn.time, screen._painter.selected) == (began, row)
        assert screen.state.what_if == what_if
        assert (screen.state.simulated is not None) == what_if.changes_anything
