"""Keeping the garbage collector from stalling the screen. The app may: unlike a library, it owns its process."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# A full collection stalls the screen, so it waits until memory is this many times what was last known to be in use.
_GROWTH_BEFORE_COLLECTING = 1.75
# It also waits for a lull, which a busy session or a long playback may never have.
_GROWTH_WITHOUT_A_LULL = 3

_blocks_in_use = 0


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
    """All that exists now. What has no cycles, such as a report, is still freed when it is dropped."""
    gc.freeze()


def free_given_up() -> None:
    """Traces, views and dialogs have cycles, and would otherwise stay hidden for good."""
    gc.unfreeze()
    gc.collect()
    hide_from_collector()
    count_as_in_use()


def count_as_in_use() -> None:
    """All that exists now, as after loading."""
    global _blocks_in_use
    _blocks_in_use = sys.getallocatedblocks()


def may_have_piled_up(*, is_lull: bool) -> bool:
    growth = _GROWTH_BEFORE_COLLECTING if is_lull else _GROWTH_WITHOUT_A_LULL
    return sys.getallocatedblocks() > _blocks_in_use * growth
