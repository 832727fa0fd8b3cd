import pytest

from inspector.analysis.cache.findings import cache_findings
from inspector.analysis.cache.verdict import Verdict
from tests.analysis.cache.calls import Calls, reported, system


def verdict(calls, cause=None, lost=0, *, usd=0.0, **fields):
    """On a turn of 2,000 tokens."""
    turn = calls.turn([system()], **fields)
    return Verdict(turn=turn, prediction=calls.replay(turn), cause=cause, lost=lost, lost_usd=usd)


@pytest.mark.parametrize(("lost", "severity"), [(399, "warning"), (400, "error")])
def test_a_fault_in_the_prompt_is_an_error_from_a_tenth_of_all_prompt_tokens(lost, severity):
    calls = Calls()
    (finding,) = cache_findings([verdict(calls), verdict(calls, "volatile-text", lost)])
    assert (finding.code, finding.runbook, finding.severity) == ("volatile-text", "R1", severity)


def test_misses_add_up_by_cause_and_a_sub_agents_file_stands_apart():
    calls = Calls()
    calls.builder.open_thread("agent", own_file=True)
    verdicts = [
        verdict(calls, "expired", 10, usd=1.0, usage=reported(0, 2000)),
        verdict(calls, "expired", 20, usd=2.0, thread="side"),
        verdict(calls, "look-back", 40, usd=None),
        verdict(calls, "expired", 80, usd=8.0, thread="agent", usage=reported(0, 2000)),
    ]
    found = cache_findings(verdicts)
    assert [(each.code, len(each.turns), each.tokens, each.usd) for each in found] == [
        ("expired", 2, 30, 3.0),
        ("look-back", 1, 40, None),
        ("expired", 1, 80, 8.0),
    ]
    assert found[0].evidence.first is verdicts[0]
    assert [each.evidence.all_reported for each in found] == [False, False, True]
