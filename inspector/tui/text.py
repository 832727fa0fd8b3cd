"""The one way that text gets onto the screen."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from rich.console import Console
from rich.text import Text

from inspector.present.safe_text import visible

Styled = tuple[str, str]
"""Some text, and its Rich style."""
Part = str | Styled

GUTTER = 7
"""The cells to the left of a chart or a bar, which hold its labels."""
_MARGIN = re.compile(r" *(?:(?P<number>\d+[→|: ])|[-+] )? *")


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


def wrapped(text: Text, width: int, console: Console) -> list[Text]:
    """What runs over goes on under the text, and not under its indent, its line number or its sign in a diff."""
    if text.cell_len <= width:
        return [text]
    margin = _MARGIN.match(text.plain)
    indent = margin.end() if margin else 0
    # A line number has a style of its own. A sentence can start with a number, too.
    is_sentence = margin and margin["number"] and not (text.spans and text.spans[0].end <= indent)
    if is_sentence or not 0 < indent <= width // 2:
        return list(text.wrap(console, width, no_wrap=False))
    first, *rest = text[indent:].wrap(console, width - indent, no_wrap=False)
    return [text[:indent].append_text(first), *(line(" " * indent).append_text(more) for more in rest)]


def joined(cells: Iterable[Styled]) -> list[Styled]:
    """Neighbours of one style as one part, which is far quicker to draw."""
    return [("".join(text for text, _ in run), style) for style, run in groupby(cells, key=itemgetter(1))]


def in_gutter(label: str, edge: str = " ") -> str:
    return label.rjust(GUTTER - 1) + edge


def tail(text: str, width: int) -> str:
    """A path cut to a width. Its end says the most."""
    return text if len(text) <= width else "…" + text[1 - width :]
