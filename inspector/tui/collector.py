"""Keeping the garbage collector from stalling the screen. The app may: unlike a library, it owns its process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no garbage, and the collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def keep_loaded() -> None:
    """Hide all that exists now from the collector: it stays, and walking it would stall the screen."""
    gc.freeze()


def release_loaded() -> None:
    """Undo `keep_loaded`, for when the trace is given up."""
    gc.unfreeze()


def free_given_up() -> None:
    """For when one trace has replaced another, which `keep_loaded` would otherwise hide for good."""
    release_loaded()
    gc.collect()
