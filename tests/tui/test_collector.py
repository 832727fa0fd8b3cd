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


async def test_hidden_garbage_is_freed_in_a_lull_once_memory_has_grown(monkeypatch):
    async with opened(demo_path("healthy")) as pilot:
        cycle = Cycle()
        left = weakref.ref(cycle)
        hide_from_collector()
        del cycle
        gc.collect()
        assert left() is not None
        monkeypatch.setattr("inspector.tui.collector._GROWTH_BEFORE_COLLECTING", 0)
        async with asyncio.timeout(20):
            while left() is not None:
                await pilot.pause(0.1)
