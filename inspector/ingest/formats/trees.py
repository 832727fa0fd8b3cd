"""For the files whose records form a tree, in which a call's window is the path to it."""

from __future__ import annotations

from typing import Protocol, Self, TypeVar


class _HasParent(Protocol):
    @property
    def parent(self) -> Self | None: ...


_Node = TypeVar("_Node", bound=_HasParent)


def path_to(node: _Node | None, start: _Node | None = None) -> list[_Node]:
    """The nodes down to this one: from `start` if that is on the way, and otherwise from the root."""
    path = []
    while node:
        path.append(node)
        if node is start:
            break
        node = node.parent
    path.reverse()
    return path
