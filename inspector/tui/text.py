"""The one way that text gets onto the screen."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from rich.text import Text

from inspector.present.safe_text import visible

Styled = tuple[str, str]
"""Some text, and its Rich style."""
Part = str | Styled

GUTTER = 7
"""The cells to the left of a chart or a bar, which hold its labels."""


def line(*parts: Part) -> Text:
    """One line of styled text. Whatever it is given stays text: never markup, never an escape."""
    text = Text(no_wrap=True, end="")
    for part in parts:
        content, style = (part, "") if isinstance(part, str) else part
        if not content.isprintable():
            content = visible(content).replace("\t", "    ").replace("\n", " ")
        text.append(content, style)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """Both ends of a line. The left gives way."""
    room = max(width - right.cell_len - 1, 0)
    left.truncate(room, overflow="ellipsis", pad=True)
    return line().append_text(left).append(" ").append_text(right)


def joined(cells: Iterable[Styled]) -> list[Styled]:
    """Neighbours of one style as one part, which is far quicker to draw."""
    return [("".join(text for text, _ in run), style) for style, run in groupby(cells, key=itemgetter(1))]


def in_gutter(label: str, edge: str = " ") -> str:
    return label.rjust(GUTTER - 1) + edge


def tail(text: str, width: int) -> str:
    """A path cut to a width. Its end says the most."""
    return text if len(text) <= width else "…" + text[1 - width :]
