import pytest

from tests.ingest.formats.claude_stream.streams import compacting
from tests.traces import Transcript, claude_stream, load, streamed

SONNET = "claude-sonnet-4-6"


def run_of(tokens, total, name=SONNET, **fields):
    """One call of plain input, and a result that gives this total."""
    (row,) = streamed(Transcript().done())
    row["uuid"] = row["message"]["id"]
    row["message"]["usage"] = {"input_tokens": tokens, "output_tokens": 0}
    return [row, {"type": "result", "session_id": "s", "modelUsage": {name: {"inputTokens": total}}, **fields}]


def paid_tokens(rows):
    return [sum(step.input for step in turn.usage.billed or [turn.usage]) for turn in load(rows).turns]


def test_the_cost_is_that_of_the_totals():
    sonnet = 6 * 3 + 20_097 * 0.3 + 20_197 * 3.75 + 300 * 15
    haiku = 1000 * 1 + 100 * 5
    summary = load(claude_stream()).summary
    assert (summary.cost_usd, summary.cost_gaps) == (pytest.approx((sonnet + haiku) / 1e6), [])


def test_output_is_shared_by_length_except_where_the_result_gives_the_last_calls():
    rows = claude_stream()
    first, last = (turn.usage.output for turn in load(rows).turns)
    assert (first + last, first > last) == (300, True)
    rows[-1]["usage"]["iterations"] = [{"output_tokens": 200}]
    assert [turn.usage.output for turn in load(rows).turns] == [100, 200]


@pytest.mark.parametrize(("second_total", "paid"), [(3700, 2200), (2200, 2200), (2000, 2000)])
def test_totals_count_on_in_one_process_and_start_again_in_the_next(second_total, paid):
    assert paid_tokens([*run_of(1000, 1500), *run_of(2000, second_total)]) == [1500, paid]


def test_the_runs_before_a_resume_are_not_billed():
    rows = run_of(1000, 90_000, model_usage_since_last_result={SONNET: {"inputTokens": 1200}})
    assert paid_tokens(rows) == [1200]


def test_a_run_without_calls_is_billed_to_the_turn_before():
    assert paid_tokens([*run_of(1000, 1000), run_of(0, 1800)[-1]]) == [1800]


@pytest.mark.parametrize(
    ("name", "paid"), [(f"{SONNET}[1m]", 1500), (f"us.anthropic.{SONNET}-v1:0", 1500), ("our-deployment", 1000)]
)
def test_no_call_is_billed_twice_under_another_name(name, paid):
    assert paid_tokens(run_of(1000, 1500, name)) == [paid]


def test_the_summary_call_is_a_gap_until_the_result_comes():
    result = {"type": "result", "session_id": "s", "modelUsage": {SONNET: {"inputTokens": 9}}}
    assert "wrote the summary" in load(compacting()).summary.cost_gaps[0]
    assert load([*compacting(), result]).summary.cost_gaps == []
