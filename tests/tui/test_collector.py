import asyncio
import gc
import weakref

import pytest

from inspector.session.demos import demo_path
from inspector.tui.collector import collector_paused, hide_from_collector
from tests.tui.driving import opened


def test_only_the_outer_pause_starts_the_collector_again_and_an_error_does_not_stop_it():
    with pytest.raises(KeyError), collector_paused():
        with collector_paused():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize(("is_lull", "limit"), [(True, "_GROWTH_BEFORE_COLLECTING"), (False, "_GROWTH_WITHOUT_A_LULL")])
async def test_hidden_garbage_is_freed_once_memory_has_grown(monkeypatch, is_lull, limit):
    monkeypatch.setattr("inspector.tui.right_of_way.SCREEN.has_rested", lambda _seconds: is_lull)
    async with opened(demo_path("healthy")) as pilot:
        cycle = Cycle()
        left = weakref.ref(cycle)
        hide_from_collector()
        del cycle
        gc.collect()
        assert left() is not None
        monkeypatch.setattr(f"inspector.tui.collector.{limit}", 0)
        async with asyncio.timeout(20):
            while left() is not None:
                await pilot.pause(0.1)
