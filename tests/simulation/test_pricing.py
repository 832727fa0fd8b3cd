import pytest

from tests.simulation.sessions import Work, assert_adds_up
from tests.traces import load

# Dollars for a token of Opus 4.5.
INPUT = 5e-6
READ = 0.5e-6
OUTPUT = 25e-6


def with_a_miss(rows, call):
    usage = [row["message"]["usage"] for row in rows if row["type"] == "assistant"][call]
    usage["cache_creation_input_tokens"] += usage["cache_read_input_tokens"]
    usage["cache_read_input_tokens"] = 0
    return rows


def test_a_miss_that_no_model_foresees_stays_in_the_what_ifs_cost():
    healthy = load(Work().read(6).finished())
    missing = load(with_a_miss(Work().read(6).finished(), 3))
    cost_of_miss = missing.summary.cost_usd - healthy.summary.cost_usd
    what_ifs = [each.simulate(max_result=1000) for each in (healthy, missing)]
    assert cost_of_miss > 0.1
    assert what_ifs[1].summary.cost_usd - what_ifs[0].summary.cost_usd == pytest.approx(cost_of_miss)
    assert_adds_up(missing, what_ifs[1])


def compacting_turns_cost(pause):
    """The last turn of a session, which compacts 100k and the 10k that has just arrived."""
    rows = Work().read(9).finished()
    for row in rows[-2:]:
        row["timestamp"] += pause
    what_if = load(rows).simulate(budget=140_000)
    last = what_if.turns[-1]
    prediction = what_if.report.verdict(last).prediction
    own = prediction.read * READ + prediction.write * INPUT * 1.25 + 10 * OUTPUT
    return what_if.report.cost(last).predicted - own


def test_the_summary_call_reads_the_cache_while_that_is_warm():
    assert compacting_turns_cost(0) == pytest.approx(100_100 * READ + 11_500 * INPUT + 2900 * OUTPUT, rel=0.01)
    assert compacting_turns_cost(3600) == pytest.approx(111_600 * INPUT + 2900 * OUTPUT, rel=0.01)


def test_a_recorded_summary_call_that_is_not_needed_is_credited():
    recording = Work().read(15).compacts("auto").loaded()
    what_if = recording.simulate(budget=10**6)
    assert_adds_up(recording, what_if)
    last = what_if.turns[-1]
    prediction = what_if.report.verdict(last).prediction
    own = prediction.read * READ + prediction.write * INPUT * 1.25 + 10 * OUTPUT
    earlier = recording.summary.predicted_cost_usd - recording.report.costs[-1].predicted
    call = 160_100 * READ + 1500 * INPUT + recording.turns[-1].summary.tokens * OUTPUT
    assert what_if.summary.predicted_cost_usd == pytest.approx(earlier + own - call, rel=0.001)


def test_the_short_lifetime_saves_on_writes_and_pays_for_pauses():
    def saving(pause):
        rows = Work().read(6).finished()
        for row in rows:
            if usage := row["message"].get("usage"):
                usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
        for row in rows[-2:]:
            row["timestamp"] += pause
        recording = load(rows)
        return recording.summary.cost_usd - recording.simulate(fixes="ttl-5m").summary.cost_usd

    assert saving(0) == pytest.approx(80_100 * INPUT * (2 - 1.25), rel=0.01)
    assert saving(600) < 0


def test_a_what_if_cannot_save_more_than_the_bill():
    rows = Work().read(6).finished()
    for hours, row in enumerate(rows):
        row["timestamp"] += hours * 3600
    recording = load(rows)
    what_if = recording.simulate(max_result=100)
    assert recording.summary.predicted_cost_usd > 3 * recording.summary.cost_usd
    assert 0 < what_if.summary.cost_usd < recording.summary.cost_usd
    assert_adds_up(recording, what_if)


def test_a_simulated_summary_call_is_no_gap_in_the_cost():
    what_if = Work().read(12).loaded().simulate(budget=140_000)
    assert what_if.report.compactions
    assert "compactions" not in [gap.kind for gap in what_if.report.summary.cost_gaps]
