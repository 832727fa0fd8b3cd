import re
import threading

from inspector.assembly.policy import load_policy
from inspector.assembly.what_if import WhatIf
from inspector.config import user_config_path
from tests.probe.models import FACT, conversation, reads
from tests.traces import write
from tests.tui.driving import opened, sees


def save_endpoint(model):
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text(f'[probe]\nendpoint = "{model.endpoint()}"\nmodel = "m"')


async def fill(pilot, kind=0, **fields):
    await pilot.press("a")
    await sees(pilot, "Ask a model about turn")
    dialog = pilot.app.screen
    dialog.query("#kind RadioButton")[kind].value = True
    for name, value in ({"ask": "Code?", "expect": "7291"} | fields).items():
        dialog.query_one(f"#{name}").value = value
    await pilot.pause()
    await pilot.press("enter")


def band(screen):
    return re.search(r"asked (\S+)", screen)[1].replace("·", "")


async def test_nothing_is_sent_until_the_plan_is_agreed_to(model):
    async with opened(write(conversation(4)), size=(80, 24)) as pilot:
        await pilot.press("left")
        await fill(pilot, endpoint=model.endpoint(), model="gpt-4o")
        await sees(pilot, "the window of turn 3", "1 call with", "prompt tokens", "Cost: at most")
        await pilot.press("enter", "n")
        await sees(pilot, "Question")
        await pilot.press("enter")
        await sees(pilot, "1 call with")
        assert model.bodies == []
        await pilot.press("y", "y")
        await sees(pilot, "Right at turn 3")
        await pilot.press("escape")
        assert band(await sees(pilot, "asked", gone=["Right at"])) == "✓"
    assert len(model.bodies) == 1


async def test_the_screen_answers_keys_while_a_search_runs_and_the_timeline_shows_it(model):
    released = threading.Event()
    model.script = lambda prompt: released.wait() and reads(prompt)
    save_endpoint(model)
    async with opened(write(conversation(9, kept=4))) as pilot:
        await fill(pilot, kind=1)
        await sees(pilot, "Up to")
        await pilot.press("y", "escape", "g")
        await sees(pilot, "turn 1/9", gone=["Up to"])
        released.set()
        assert band(await sees(pilot, "Wrong from turn 5")) == "✓✓✓✗✗"
        await pilot.press("a")
        await sees(pilot, "Answers", "5 calls")


async def test_stopping_keeps_the_answer_that_was_under_way(model):
    released = threading.Event()
    model.script = lambda prompt: released.wait() and reads(prompt)
    save_endpoint(model)
    async with opened(write(conversation(3, told_at=None))) as pilot:
        await fill(pilot, kind=2, plant=FACT)
        await sees(pilot, "6 calls")
        await pilot.press("y", "s")
        await sees(pilot, "stopping")
        released.set()
        await sees(pilot, "Stopped before the end", "It is 7291.")
    assert len(model.bodies) == 1


async def test_answers_under_a_what_if_are_not_shown_on_the_recording(model):
    save_endpoint(model)
    what_if = WhatIf(budget=300, policy=load_policy("priority"))
    async with opened(write(conversation(12)), what_if=what_if) as pilot:
        while pilot.app.screen.state.simulated is None:
            await pilot.pause(0.02)
        await fill(pilot)
        await sees(pilot, "under the what-if", "1 call")
        await pilot.press("y")
        assert band(await sees(pilot, "no longer in the window")) == "✗"
        await pilot.press("escape", "escape")
        await sees(pilot, gone=["asked"])


async def test_a_bad_endpoint_is_told_in_the_form():
    async with opened(write(conversation(2))) as pilot:
        await fill(pilot, endpoint="[bold]nowhere", model="m")
        await sees(pilot, "must be a base URL", "Question")
