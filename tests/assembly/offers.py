"""Offering blocks to an engine, and reading its answers."""

from itertools import count

from msgspec.structs import replace

from inspector.assembly.engine import Engine
from inspector.assembly.policy import POLICIES
from inspector.model.blocks import Block
from inspector.model.content import Content, content_key


def make_block(name, lane="history", text=None, opaque=False, **fields):
    text = f"The text of {name}." if text is None else text
    return Block(content=Content(text=text, key=content_key(text), opaque=opaque), lane=lane, id=name, **fields)


class Offers:
    """An engine under a built-in policy with some fields changed."""

    def __init__(self, base="priority", cwd=None, **fields):
        self.engine = Engine(replace(POLICIES[base], **fields), cwd)
        self.intake = self.engine.intake
        self._orders = count(1)

    def add(self, name, lane="history", size=10, order=None, **fields):
        order = next(self._orders) if order is None else order
        return self.engine.offer(make_block(name, lane, **fields), size, order)

    def add_call(self, name, size=10, tool="search", **fields):
        return self.add(f"call {name}", "history", size, kind="call", call_id=name, tool=tool, **fields)

    def add_result(self, name, size=10, **fields):
        return self.add(f"result {name}", "tool_output", size, kind="result", call_id=name, **fields)

    def add_pair(self, name):
        return self.add_call(name), self.add_result(name)

    def fit(self, room):
        return self.engine.fit(room)

    def held(self, room):
        return names(self.fit(room))

    def order_of_leaving(self):
        return [eviction.block.id for eviction in self.fit(0).evicted]


def names(fitted):
    return [block.id or block.kind for block in fitted.blocks]


def losses(fitted):
    return [(eviction.block.id, eviction.tokens, eviction.how) for eviction in fitted.evicted]
