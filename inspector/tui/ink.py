"""Colours, and the one way that text gets onto the screen."""

from __future__ import annotations

from typing import NamedTuple

from rich.text import Text
from textual.theme import Theme

from inspector.model.blocks import Lane
from inspector.output.lanes import COLOURS, LETTERS
from inspector.text import visible

Part = str | tuple[str, str]

DARK = Theme(
    "inspector-dark",
    primary="#58a6ff",
    accent="#d2a8ff",
    foreground="#dfe5ec",
    background="#0f141a",
    surface="#0f141a",
    panel="#1b232d",
)
LIGHT = Theme(
    "inspector-light",
    primary="#0a5fc4",
    accent="#8250df",
    foreground="#1f2328",
    background="#fcfcfa",
    surface="#fcfcfa",
    panel="#e6eaef",
    dark=False,
)
ON_LANE = "#0b0f14"


class Ink(NamedTuple):
    quiet: str
    faint: str
    bad: str
    warn: str
    good: str
    accent: str
    what_if: str
    selected: str
    removed: str
    added: str
    plain: bool = False
    """Colour is off, so lanes are drawn with letters."""

    def severity(self, severity: str) -> tuple[str, str]:
        return {"error": ("✗", self.bad), "warning": ("!", self.warn)}.get(severity, ("·", self.quiet))

    def swatch(self, lane: Lane) -> tuple[str, str]:
        return LETTERS[lane] if self.plain else "■", COLOURS[lane]


_DARK_INK = Ink(
    "#8d98a5",
    "#3b4653",
    "#ff7b72",
    "#e3b341",
    "#56d364",
    "#79c0ff",
    "#d2a8ff",
    "on #243447",
    "on #6e2028",
    "on #17552c",
)
_LIGHT_INK = Ink(
    "#5a6470",
    "#c3cad3",
    "#c4222e",
    "#8a5a00",
    "#16733a",
    "#0a5fc4",
    "#8250df",
    "on #d5e5fa",
    "on #ffc4c0",
    "on #a9edb8",
)


def ink_for(dark: bool, plain: bool) -> Ink:
    ink = _DARK_INK if dark else _LIGHT_INK
    return ink._replace(selected="reverse", removed="reverse", added="reverse", plain=True) if plain else ink


def line(*parts: Part) -> Text:
    """One line of styled text. Whatever it is given stays text: never markup, never an escape."""
    text = Text(no_wrap=True, end="")
    for part in parts:
        content, style = (part, "") if isinstance(part, str) else part
        text.append(
            content if content.isprintable() else visible(content).replace("\t", "    ").replace("\n", " "), style
        )
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """Both ends of a line. The left gives way."""
    room = max(width - right.cell_len - 1, 0)
    left.truncate(room, overflow="ellipsis", pad=True)
    return line().append_text(left).append(" ").append_text(right)
