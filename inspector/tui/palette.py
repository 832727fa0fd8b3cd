"""The app's colours."""

from __future__ import annotations

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from textual.app import App
from textual.theme import Theme

from inspector.analysis.finding import Severity
from inspector.model.blocks import Lane
from inspector.present.lanes import COLOURS, LETTERS
from inspector.tui.text import Styled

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
# Text on a lane's colour, in both themes.
ON_LANE = "#0b0f14"


class Palette(Struct, frozen=True, kw_only=True):
    """Rich styles, named for what they mean."""

    quiet: str
    faint: str
    bad: str
    warn: str
    good: str
    accent: str
    what_if: str
    string: str
    selected: str
    removed: str
    added: str
    plain: bool = False
    """Colour is off, so lanes are drawn with letters."""

    def severity_colour(self, severity: Severity) -> str:
        return {"error": self.bad, "warning": self.warn, "info": self.quiet}[severity]

    def severity_mark(self, severity: Severity) -> Styled:
        symbol = {"error": "✗", "warning": "!", "info": "·"}[severity]
        return symbol, self.severity_colour(severity)

    def swatch(self, lane: Lane) -> Styled:
        symbol = LETTERS[lane] if self.plain else "■"
        return symbol, COLOURS[lane]

    def key(self, key: str) -> Styled:
        """A key to press."""
        return key, f"bold {self.accent}"


_DARK_PALETTE = Palette(
    quiet="#8d98a5",
    faint="#3b4653",
    bad="#ff7b72",
    warn="#e3b341",
    good="#56d364",
    accent="#79c0ff",
    what_if="#d2a8ff",
    string="#9ecf9a",
    selected="on #243447",
    removed="on #6e2028",
    added="on #17552c",
)
_LIGHT_PALETTE = Palette(
    quiet="#5a6470",
    faint="#c3cad3",
    bad="#c4222e",
    warn="#8a5a00",
    good="#16733a",
    accent="#0a5fc4",
    what_if="#8250df",
    string="#2b6e4f",
    selected="on #d5e5fa",
    removed="on #ffc4c0",
    added="on #a9edb8",
)


def palette_of(app: App[Any]) -> Palette:
    palette = _DARK_PALETTE if app.current_theme.dark else _LIGHT_PALETTE
    if app.no_color:
        return replace(palette, selected="reverse", removed="reverse", added="reverse", plain=True)
    return palette
