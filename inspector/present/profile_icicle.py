"""The icicle's frames, for the app and the page alike."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from inspector.analysis.cost.profile_tree import Node, Path
from inspector.present.lanes import COLOURS
from inspector.present.profile import together

_NO_LANE = "#aab2bd"
# Each level is a little paler than the one above it, which sets the rows apart without a line.
_PALER_A_LEVEL = 0.13
_WHITE = 255


class Frame(Struct, frozen=True, kw_only=True):
    node: Node
    path: Path
    """From the top frame, whose own is empty."""
    start: int
    end: int
    is_rest: bool = False
    """It stands for all the children that are too narrow to draw, and has their parent's path."""

    @property
    def depth(self) -> int:
        return len(self.path) + 1 if self.is_rest else len(self.path)


def frames_of(top: Node, width: int, depth: int, narrowest: int) -> list[Frame]:
    """`top` over the whole width, and `depth` rows below it. Each row's frames come from left to right."""
    return list(_frames(Frame(node=top, path=(), start=0, end=width), depth, narrowest))


def _frames(frame: Frame, depth: int, narrowest: int) -> Iterator[Frame]:
    yield frame
    node = frame.node
    if frame.depth >= depth or not node.weight:
        return
    scale = (frame.end - frame.start) / node.weight
    reached = 0.0
    for place, child in enumerate(node.children):
        start = frame.start + round(reached * scale)
        reached += child.weight
        end = frame.start + round(reached * scale)
        if end - start < narrowest:
            if start < frame.end:
                rest = together(node.children[place:])
                yield Frame(node=rest, path=frame.path, start=start, end=frame.end, is_rest=True)
            return
        yield from _frames(Frame(node=child, path=(*frame.path, child.name), start=start, end=end), depth, narrowest)


def colour_of(node: Node, depth: int) -> str:
    """Its lane's. `depth` counts from the root, which is of no one lane."""
    if node.lane is None or not depth:
        return _NO_LANE
    return paler(COLOURS[node.lane], (depth - 1) * _PALER_A_LEVEL)


def paler(colour: str, share: float) -> str:
    """Mixed with this share of white."""
    channels = bytes.fromhex(colour.removeprefix("#"))
    return "#" + bytes(round(channel + (_WHITE - channel) * share) for channel in channels).hex()
