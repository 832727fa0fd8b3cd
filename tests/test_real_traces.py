import csv

import pytest

import inspector
from benchmarks.cache_accuracy import scores
from inspector.assembly.policy import POLICIES
from tests.ingest.paired import recording as paired
from tests.simulation.sessions import assert_nothing_changes
from tests.traces import REAL, finding, needs_real_traces

pytestmark = needs_real_traces

CALLS = {"llamacpp/stable_prefix.jsonl": 10, "llamacpp/timestamp_top.jsonl": 10}
if REAL.is_dir():
    with (REAL / "SOURCES.tsv").open(encoding="utf-8") as listing:
        CALLS |= {row["file"]: int(row["model_calls"]) for row in csv.DictReader(listing, delimiter="\t")}
# The other 103 counts in this file replay its parent's calls.
CALLS["codex/rollout-0.118-forked-subagent.jsonl"] = 41
# Two instrumentations saw each of its calls.
CALLS["otel/openinference-langchain-search.otlp.json"] = 3

PAIRS = [("claude-code-opus", "projects/*/*.jsonl"), ("codex-default", "sessions/*/*/*/*.jsonl")]


@pytest.mark.parametrize(("name", "calls"), CALLS.items())
def test_every_file_opens_whole_and_its_lanes_add_up(name, calls):
    inspection = inspector.load(REAL / name)
    assert (len(inspection.report.timeline), inspection.report.trace.skipped) == (calls, ())
    assert all(sum(turn.lanes.values()) == turn.usage.input for turn in inspection.turns if turn.usage)


@pytest.mark.parametrize(("name", "pattern"), PAIRS)
def test_the_paired_recordings_lose_the_decision_and_show_both_edited_files(name, pattern):
    for inspection in paired(name, pattern):
        lost = finding(inspection, "decision-lost")
        assert ("PostgreSQL 16" in lost.message, lost.turns[0].compacted, inspection.summary.decisions_lost) == (
            True,
            True,
            1,
        )
        assert {each["source"].rpartition("/")[2] for each in inspection.to_dict()["stale"]} == {
            "ledger.py",
            "config.ini",
        }


def test_predictions_are_within_two_percent_on_95_percent_of_turns():
    by_group = scores(REAL)
    counted = [by_group[group] for group in ("Claude Code", "Anthropic request logs", "llama.cpp")]
    assert all(score.predicted >= 0.95 * score.turns > 0 for score in counted)


def test_moving_the_clock_predicts_what_the_server_really_gave():
    fixed = inspector.load(REAL / "llamacpp/timestamp_top.jsonl").simulate(fixes=["move-volatile"])
    assert fixed.summary.predicted_hit_rate == pytest.approx(0.85, abs=0.05)


@pytest.mark.parametrize("name", [name for name in CALLS if name.startswith(("claude-code/", "codex/", "pi/c"))])
def test_every_policy_runs_on_real_sessions_within_its_budget(name):
    recording = inspector.load(REAL / name)
    for policy in POLICIES:
        what_if = recording.simulate(budget=70_000, reserve=4000, policy=policy)
        assert all(turn.tokens <= 66_000 or turn.needed for turn in what_if.turns)
        assert policy == "drop-head" or "severed-pair" not in [each.code for each in what_if.findings]


@pytest.mark.parametrize(
    "name",
    [
        "claude-code/v2.1.218-edits.jsonl",
        "claude-code/v2.1.178-rewind.jsonl",
        "wire-anthropic/agent-sdk-new-subagents.jsonl",
    ],
)
def test_a_budget_that_evicts_nothing_changes_nothing(name):
    recording = inspector.load(REAL / name)
    what_if = recording.simulate(budget=10**7)
    assert [turn.lanes for turn in what_if.turns] == [turn.lanes for turn in recording.turns]
    assert what_if.summary.predicted_hit_rate == recording.summary.predicted_hit_rate


@pytest.mark.parametrize("name", CALLS)
def test_with_nothing_changed_a_what_if_equals_the_recording(name):
    assert_nothing_changes(inspector.load(REAL / name))
