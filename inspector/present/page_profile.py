"""The page's picture of where the money went."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.cost.profile import profile_of
from inspector.analysis.cost.profile_tree import USUAL_LEVELS, leaves
from inspector.analysis.report import Report
from inspector.model.names import one_line
from inspector.present.figures import percent, short
from inspector.present.profile import NO_PRICE, amount, counted, described, label_of, name_of_node, named, printable
from inspector.present.profile_icicle import Frame, colour_of, frames_of
from inspector.present.tables import Rows
from inspector.present.wording import Quoter

# In the units of the template's SVG. A character of its font is on average a little narrower than this.
_WIDTH = 1000
_ROW_HEIGHT = 38
_NARROWEST = 3
_CHARACTER_WIDTH = 6.8
_PADDING = 8
_DEAREST_LISTED = 10
_NAME_WIDTH = 160


class DrawnFrame(Struct, frozen=True, kw_only=True):
    x: int
    y: int
    width: int
    colour: str
    name: str
    amount: str
    """Both as far as they fit."""
    tooltip: str


class DrawnProfile(Struct, frozen=True, kw_only=True):
    note: str
    frames: list[DrawnFrame]
    height: int
    headings: list[str]
    dearest: Rows


def drawn_profile(report: Report, quoter: Quoter) -> DrawnProfile | None:
    """None if nothing was sent or paid for."""
    shown = named(report, profile_of(report), USUAL_LEVELS, quoter)
    tree = shown.tree
    if not tree.weight:
        return None
    frames = frames_of(tree, _WIDTH, len(USUAL_LEVELS), _NARROWEST)
    dearest = sorted(leaves(tree), key=lambda pair: -pair[1].weight)[:_DEAREST_LISTED]
    rows = [
        [_safe(" › ".join(path)), amount(node), percent(shown.share(node)), short(node.tokens), counted(node)]
        for path, node in dearest
    ]
    return DrawnProfile(
        note="" if tree.is_priced else NO_PRICE,
        frames=list(map(_drawn, frames)),
        height=_ROW_HEIGHT * (max(frame.depth for frame in frames) + 1),
        headings=["Largest items", "Cost" if tree.is_priced else "Carried", "Share", "Tokens", "Count"],
        dearest=rows,
    )


def _drawn(frame: Frame) -> DrawnFrame:
    width = frame.end - frame.start
    room = int((width - _PADDING) / _CHARACTER_WIDTH)
    figure = amount(frame.node)
    return DrawnFrame(
        x=frame.start,
        y=frame.depth * _ROW_HEIGHT,
        width=width,
        colour=colour_of(frame.node, frame.depth),
        name=label_of(name_of_node(frame.node), room),
        amount=figure if len(figure) <= room else "",
        tooltip=_safe(described(frame.node)),
    )


def _safe(text: str) -> str:
    return printable(one_line(text, _NAME_WIDTH))
