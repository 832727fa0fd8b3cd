import threading

from inspector.analysis.report import Report
from inspector.session.demos import demo_path
from tests.tui.driving import opened, sees


async def test_keys_are_answered_while_a_search_runs(monkeypatch):
    may_finish = threading.Event()
    find = Report.find

    def slow_find(report, phrase):
        assert may_finish.wait(20)
        return find(report, phrase)

    monkeypatch.setattr(Report, "find", slow_find)
    async with opened(demo_path("r3")) as pilot:
        await pilot.press("slash", *"postgresql", "enter", "g")
        await sees(pilot, "turn 1/30")
        may_finish.set()
        await sees(pilot, "turn 20/30", "compacted at turn 20")
