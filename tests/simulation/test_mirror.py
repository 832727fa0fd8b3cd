import pytest

from inspector.simulation.slots import SlotRow
from tests.ingest.formats.claude_code.sessions import erratic_session
from tests.traces import block, load, prose, texts


@pytest.mark.parametrize("seed", range(5))
def test_a_cap_leaves_every_block_in_its_recorded_place(seed):
    recording = load(erratic_session(seed))
    turns = recording.simulate(max_result=2).turns
    assert turns[-1].tokens < recording.turns[-1].tokens
    for turn in turns:
        for placed, recorded in zip(turn.window, turn.recorded.window, strict=True):
            assert placed.block.line == recorded.block.line
            assert placed.block.text in recorded.block.text
            assert placed.block.kind == "result" or placed.tokens == recorded.tokens


def chain_with_a_new_head(length):
    """Each call has new instructions and other tools, and answers the last call's tool use."""
    records = []
    for n in range(length):
        answer = {"type": "function_call_output", "call_id": f"call {n - 1}", "output": prose(f"Result {n}", 2000)}
        request = {"model": "gpt-4.1", "instructions": f"You are Codex. It is 10:{n:02}.", "input": [answer]}
        request["tools"] = [{"type": "function", "name": f"tool {at}"} for at in range(n % 3)]
        request |= {"previous_response_id": f"resp_{n - 1}"} if n else {"input": "Go."}
        call = {"type": "function_call", "call_id": f"call {n}", "name": "search", "arguments": "{}"}
        records.append({"request": request, "response": {"id": f"resp_{n}", "object": "response", "output": [call]}})
    return records


def test_a_new_head_does_not_have_the_conversation_behind_it_rewritten(monkeypatch):
    rewritten = []
    replace_from = SlotRow.replace_from

    def counting(row, start, slots):
        rewritten.append(len(slots))
        replace_from(row, start, slots)

    monkeypatch.setattr(SlotRow, "replace_from", counting)
    last = load(chain_with_a_new_head(20)).simulate(max_result=5).turns[-1]
    assert max(rewritten) <= 5
    assert texts(last)[1] == "You are Codex. It is 10:19."
    assert [placed.tokens for placed in last.window if placed.block.kind == "result"] == [5] * 19
    assert [(old.position, new.position) for old, new in last.change.edits] == [(0, 1)]


def test_a_new_version_may_stand_ahead_of_its_old_place():
    result = block("result", "tool_output", 50, call_id="a")
    first = [result, block("said", "history"), block("memory", "memory", text="old")]
    second = [block("memory", "memory", text="new"), *first[:2]]
    what_if = load([{"blocks": first}, {"blocks": second}]).simulate(max_result=5)
    assert [placed.block.id for placed in what_if.turns[1].window] == ["memory", "result", "said"]


def test_a_window_that_was_compacted_here_follows_the_recorded_head():
    turns = load(chain_with_a_new_head(30)).simulate(budget=30_000).turns
    assert any(block.kind == "summary" for block in turns[-1].window.blocks())
    for turn in turns:
        head_end = turn.recorded.head_end
        assert (turn.head_end, texts(turn)[:head_end]) == (head_end, texts(turn.recorded)[:head_end])
