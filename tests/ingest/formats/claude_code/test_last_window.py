import pytest

from inspector.ingest.formats.claude_code.last_window import LastWindow
from tests.ingest.formats.claude_code.sessions import clear, erratic_session
from tests.ingest.reading import recorded
from tests.traces import Transcript, texts, tool_result, tool_use


@pytest.mark.parametrize("seed", range(10))
def test_going_back_only_to_the_change_gives_the_window_that_the_root_gives(seed, monkeypatch):
    records = erratic_session(seed)
    windows = [texts(turn) for turn in recorded(records).turns]
    monkeypatch.setattr(LastWindow, "_starts_at", lambda *_: False)
    assert windows == [texts(turn) for turn in recorded(records).turns]


def test_a_rewind_or_a_clearing_lays_out_only_the_rows_near_it(monkeypatch):
    session = Transcript()
    for step in range(50):
        session.say(f"Step {step}.")
        session.reply(tool_use(f"call {step}"))
        session.say([tool_result(f"call {step}", "Output.")])
        (fork,) = session.reply("Seen.")
        clear(session, f"call {step}")
        session.reply("Abandoned.")
        session.say("Again.", parent=fork)
    lay_out = LastWindow._lay_out
    counts = []

    def counted(window, rows, starts):
        counts.append(len(rows))
        return lay_out(window, rows, starts)

    monkeypatch.setattr(LastWindow, "_lay_out", counted)
    recorded(session.done())
    assert max(counts) < 10
