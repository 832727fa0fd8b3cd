import pytest

from inspector.simulation.mirror import Mirror
from tests.ingest.formats.claude_code.sessions import erratic_session
from tests.traces import load, prose, texts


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


def chain_with_a_clock(length):
    """Each call has new instructions, and answers the last call's tool use."""
    records = []
    for n in range(length):
        answer = {"type": "function_call_output", "call_id": f"call {n - 1}", "output": prose(f"Result {n}", 50)}
        request = {"model": "gpt-4.1", "instructions": f"It is 10:{n:02}:00. Be kind.", "input": [answer]}
        request |= {"previous_response_id": f"resp_{n - 1}"} if n else {"input": "Go."}
        call = {"type": "function_call", "call_id": f"call {n}", "name": "search", "arguments": "{}"}
        records.append({"request": request, "response": {"id": f"resp_{n}", "object": "response", "output": [call]}})
    return records


def test_new_instructions_do_not_have_the_conversation_behind_them_rewritten(monkeypatch):
    rewritten = []
    replace_from = Mirror._replace_from

    def counting(mirror, start, slots):
        rewritten.append(len(slots))
        replace_from(mirror, start, slots)

    monkeypatch.setattr(Mirror, "_replace_from", counting)
    last = load(chain_with_a_clock(20)).simulate(max_result=5).turns[-1]
    assert max(rewritten) == 2
    assert texts(last)[0] == "It is 10:19:00. Be kind."
    assert [placed.tokens for placed in last.window if placed.block.kind == "result"] == [5] * 19
    assert [(old.position, new.position) for old, new in last.change.edits] == [(0, 0)]
