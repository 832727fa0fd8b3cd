import inspector
from inspector.session.demos import demo_path


def test_each_sample_leads_with_its_runbook_and_the_healthy_one_has_no_finding():
    worst = [inspector.load(demo_path(name)).findings[0] for name in ("r1", "r2", "r3")]
    assert [(each.runbook, each.severity) for each in worst] == [("R1", "error"), ("R2", "error"), ("R3", "error")]
    assert inspector.load(demo_path("healthy")).findings == []
    assert inspector.load(demo_path("r3")).summary.overflow_lane == "tool_output"
