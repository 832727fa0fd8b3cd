"""Request logs that several tests of the cache analysis start from."""

from tests.traces import (
    chat,
    claude,
    tool,
)

TOOLS = [tool("a"), tool("b")]


def loop(turns=4, **per_turn):
    """A growing conversation with no usage. Each keyword is a function of the turn's index."""
    return [claude(chat(n + 1), **{name: of(n) for name, of in per_turn.items()}) for n in range(turns)]


def healthy(**second):
    return [
        claude(chat(1), at=0, read=0, write=3210),
        claude(chat(2), **{"at": 20, "read": 3210, "write": 405} | second),
    ]
