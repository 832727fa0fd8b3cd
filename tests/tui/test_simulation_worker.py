from queue import Queue

import pytest

from inspector.assembly.what_if import WhatIf
from inspector.session.session import Options, Session
from inspector.tui.simulation_worker import Request, SimulationWorker
from tests.traces import block, write
from tests.tui.driving import append, turn_line


@pytest.fixture
def simulate():
    """Asks one worker for a what-if, and gives each outcome up to the whole report."""
    outcomes = Queue()
    worker = SimulationWorker(outcomes.put)
    worker.start()

    def ask(session, recording):
        what_if = WhatIf(budget=500)
        turn = recording.turns[-1]
        worker.ask(Request(workbench=session.workbench(), recording=recording, what_if=what_if, turn_on_screen=turn))
        received = [outcomes.get(timeout=20)]
        while received[-1].is_preview:
            received.append(outcomes.get(timeout=20))
        return received

    yield ask
    worker.stop()


def session_of(turns, word="q"):
    return Session(write([{"blocks": [block(f"{word}{n}", "task")]} for n in range(turns)]), Options())


def read_on(session):
    while session.loader.read(1):
        pass
    return session.recording()


def test_it_simulates_the_report_that_it_is_given_however_far_the_file_has_been_read(simulate):
    session = session_of(2)
    earlier = read_on(session)
    append(session.path, turn_line(3))
    later = read_on(session)
    (first,) = simulate(session, earlier)
    (second,) = simulate(session, later)
    assert (len(first.report.turns), len(second.report.turns)) == (2, 3)
    assert second.report.turns[0] is first.report.turns[0], "the run goes on instead of starting again"


def test_a_file_that_is_read_anew_is_simulated_anew(simulate):
    for word in ("old", "new"):
        session = session_of(2, word)
        (outcome,) = simulate(session, read_on(session))
        assert outcome.report.turns[0].window[0].block.id == f"{word}0"


def test_a_long_trace_has_the_turn_on_screen_previewed_first(simulate):
    session = session_of(150)
    recording = read_on(session)
    preview, whole = simulate(session, recording)
    assert [turn.recorded for turn in preview.report.turns] == [recording.turns[-1]]
    assert len(whole.report.turns) == 150
