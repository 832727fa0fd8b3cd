import pytest

from tests.probe.models import ASK, FACT, conversation
from tests.traces import load


def test_a_probe_is_planned_first_and_gives_what_the_command_does(model):
    records = conversation(12, kept=5)
    planned = load(records).probe(ASK, "7291", endpoint=model.endpoint(), model="m", over_turns=True)
    assert (model.bodies, f"Up to {planned.calls} calls" in repr(planned)) == ([], True)
    result = planned.run()
    assert (result.lost_at, result.conclusion) == (6, "not-in-window")
    assert result.to_dict() == model.data(records, "--over-turns")


def test_a_what_if_is_probed_as_simulated(model):
    small = load(conversation(12)).simulate(budget=300, policy="priority")
    [ask] = small.probe(ASK, "7291", endpoint=model.endpoint(), model="m").run().asks
    assert (ask.correct, ask.in_window) == (False, False)


def test_ctrl_c_stops_the_script_and_keeps_the_answers(model):
    def interrupt(_ask):
        raise KeyboardInterrupt

    planned = load(conversation(3)).probe(ASK, "7291", endpoint=model.endpoint(), model="m", positions=4, plant=FACT)
    with pytest.raises(KeyboardInterrupt):
        planned.run(interrupt)
    assert (len(planned.result.asks), len(model.bodies)) == (1, 1)
