import pytest

from inspector.present.turn_spend import spend_of
from inspector.session.demos import DEMOS, demo_path
from tests.present.test_timeline import report_of


@pytest.mark.parametrize("demo", DEMOS)
def test_the_parts_of_all_turns_add_up_to_the_bill_and_to_what_misses_cost(demo):
    report = report_of(demo_path(demo))
    spends = [spend_of(report, turn) for turn in report.turns]
    assert sum(sum(spend.values()) for spend in spends) == pytest.approx(report.summary.cost_usd)
    lost = sum(verdict.lost_usd for verdict in report.verdicts)
    assert sum(spend["again"] for spend in spends) == pytest.approx(lost)
