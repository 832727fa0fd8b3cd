"""Asking for a summary once for each compaction. A second answer would be worded anew, and break the cache."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from threading import Lock
from types import CellType, FunctionType, MethodType
from typing import Any, NamedTuple

from xxhash import xxh3_64

from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.editing import taken_out
from inspector.errors import InspectorError

Summarize = Callable[[list[dict[str, Any]]], str]

HEADING = "Summary of the earlier conversation:\n"
# About one for each conversation that a process serves at a time.
_MAX_REMEMBERED = 1024


class _Remembered(NamedTuple):
    summary: str
    writer: list[object]
    """Held, so that no other object can take the ids in the key."""


_remembered: OrderedDict[tuple[int, ...], _Remembered] = OrderedDict()
_lock = Lock()


def summary_of(body: Body, compactions: list[list[Slot]], summarize: Summarize) -> str:
    """`summarize` gets the last summary that is remembered, and the messages that left after it."""
    # A function is the same writer if it is the same object, or was made anew from the same things.
    writers: list[list[object]] = [[summarize], _ingredients(summarize)]
    hasher = xxh3_64()
    keys = []
    for slots in compactions:
        hasher.update("".join(f"{slot.block.key} " for slot in slots).encode())
        keys.append([(hasher.intdigest(), *map(id, writer)) for writer in writers])

    covered, earlier = _latest(keys)
    if earlier and covered == len(keys):
        return earlier
    messages = taken_out(body, [slot for slots in compactions[covered:] for slot in slots])
    if earlier:
        messages.insert(0, {"role": "user", "content": earlier})
    answer = summarize(messages)
    if not isinstance(answer, str) or not answer.strip():
        raise InspectorError("summarize must return the summary as text, and cannot be async")
    with _lock:
        for key, writer in zip(keys[-1], writers, strict=True):
            _remembered[key] = _Remembered(HEADING + answer, writer)
        while len(_remembered) > _MAX_REMEMBERED * len(writers):
            _remembered.popitem(last=False)
    return HEADING + answer


def _latest(keys: list[list[tuple[int, ...]]]) -> tuple[int, str | None]:
    """How many of the compactions the newest remembered summary covers, and that summary."""
    with _lock:
        for covered in range(len(keys), 0, -1):
            for key in filter(_remembered.__contains__, keys[covered - 1]):
                _remembered.move_to_end(key)
                return covered, _remembered[key].summary
    return 0, None


def _ingredients(summarize: Summarize) -> list[object]:
    """What stays the same when a lambda, a partial or a bound method is made anew for each call."""
    if isinstance(summarize, MethodType):
        return [summarize.__func__, summarize.__self__]
    if isinstance(summarize, partial):
        return [summarize.func, *summarize.args, *summarize.keywords.values()]
    if isinstance(summarize, FunctionType):
        # A cell is empty until its variable is first set.
        captured = [cell.cell_contents for cell in summarize.__closure__ or () if cell != CellType()]
        return [summarize.__code__, *captured, *(summarize.__defaults__ or ())]
    return [summarize]
