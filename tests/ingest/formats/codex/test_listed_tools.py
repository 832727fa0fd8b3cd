from tests.analysis.cost.profiles import assert_adds_up, below, names
from tests.traces import load, rollout


def test_an_apps_tools_are_named_unless_they_are_deferred():
    records = rollout()
    records[0]["payload"]["dynamic_tools"] = [
        {"name": "read_terminal", "deferLoading": False},
        {"type": "namespace", "name": "app", "tools": [{"name": "open_page"}, {"name": "later", "deferLoading": True}]},
    ]
    inspection = load(records)
    assert_adds_up(inspection)
    named = names(below(inspection.profile()["tree"], "unrecorded"))
    assert sorted(named[1:]) == ["open_page", "read_terminal"]
