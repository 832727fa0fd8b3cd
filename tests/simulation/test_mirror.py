import pytest

from inspector.simulation.mirror import Mirror
from tests.ingest.formats.claude_code.sessions import erratic_session
from tests.traces import load


@pytest.mark.parametrize("seed", range(5))
def test_rewriting_from_the_first_change_gives_what_rewriting_all_gives(seed, monkeypatch):
    recording = load(erratic_session(seed))

    def windows():
        turns = recording.simulate(max_result=2).turns
        return [[(placed.block.text, placed.tokens) for placed in turn.window] for turn in turns]

    from_the_change = windows()
    assert sum(tokens for _, tokens in from_the_change[-1]) < recording.turns[-1].tokens
    monkeypatch.setattr(Mirror, "_first_of", lambda *_: 0)
    assert from_the_change == windows()
