"""Keeping the garbage collector from stalling the screen. The app may: unlike a library, it owns its process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage. The collector would walk them during it, and again after."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        hide_from_collector()
        if was_enabled:
            gc.enable()


def hide_from_collector() -> None:
    """All that exists now. A report or a what-if has no cycles, so it is still freed when it is dropped."""
    gc.freeze()


def free_given_up() -> None:
    """For when a trace has been given up: it has cycles, and would otherwise stay hidden for good."""
    gc.unfreeze()
    gc.collect()
    hide_from_collector()
