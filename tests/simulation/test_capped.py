from inspector.assembly.policy import OVER_THE_CAP
from tests.simulation.blocks import HEAD, TASK, pair
from tests.simulation.sessions import Work
from tests.traces import codes, load, run_json, write


def test_long_results_are_cut_once_as_they_arrive_and_the_cut_is_listed():
    recording = Work().read(2).read(1, tokens=100).loaded()
    what_if = recording.simulate(max_result=1000)
    results = [placed.tokens for placed in what_if.turns[-1].window if placed.block.kind == "result"]
    assert results[:2] == [1000, 1000]
    assert results[2] < 1000
    cuts = [eviction for turn in what_if.turns for eviction in turn.evicted]
    assert [(each.how, each.reason) for each in cuts] == [("truncated", OVER_THE_CAP)] * 2
    assert recording.turns[-1].tokens - what_if.turns[-1].tokens == sum(each.tokens for each in cuts)
    assert [what_if.report.verdict(turn).cause for turn in what_if.turns] == [None] * 4


def test_a_cut_result_leaves_when_the_whole_one_did_and_returns_with_more_room():
    recording = load([{"budget": 400, "blocks": [HEAD, *pair(n), TASK]} for n in range(2)])
    what_if = recording.simulate(max_result=50)
    assert [turn.tokens for turn in what_if.turns] == [180, 180]
    assert what_if.summary.evicted_tokens == {"history": 10, "tool_output": 50}
    roomy = recording.simulate(max_result=50, budget=900)
    assert roomy.turns[-1].tokens == 240
    assert "severed-pair" not in codes(roomy)


def test_other_commands_take_the_option():
    printed = run_json("report", write(Work().read(2).finished()), "--max-result", "1k")
    assert printed["what_if"] == "results cut to 1k"
    assert printed["summary"]["peak_tokens"] < 23_000
