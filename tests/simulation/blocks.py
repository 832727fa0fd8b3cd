"""Declared blocks for the replays' tests."""

from tests.traces import block

HEAD = block("system", "system", 100)
TASK = block("task", "task", 20)


def ids(blocks):
    return [each.id for each in blocks]


def pair(n, tokens=200):
    return [block(f"call{n}", "history", 10, call_id=f"c{n}"), block(f"out{n}", "tool_output", tokens, call_id=f"c{n}")]
