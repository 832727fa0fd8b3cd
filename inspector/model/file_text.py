"""A file's text as a prompt shows it, and the ways to compare two versions of it."""

import re
from typing import NamedTuple, Protocol

from msgspec import Struct

from inspector.model.patterns import lazy_pattern

# Clients commonly stop after this many lines of a file without saying so.
LINE_LIMIT = 2000

_NUMBERED_LINE = lazy_pattern(r"^ *(\d{1,9})(?:[\t→](.*))?$", re.MULTILINE)


class Excerpt(Struct, frozen=True, kw_only=True, gc=False):
    """Lines of a file, with no line numbers and no trailing white space."""

    text: str
    first_line: int | None
    """None where nothing shows it, as with the last lines of a file."""
    whole: bool

    def lines_from(self, number: int) -> list[str]:
        return self.text.split("\n")[number - (self.first_line or 1) :]

    @property
    def span(self) -> range | None:
        """The numbers of its lines."""
        if self.first_line is None:
            return None
        return range(self.first_line, self.first_line + self.text.count("\n") + 1)


class FileText(Protocol):
    """A reference to a file's text inside a block. Each answer is worked out when it is asked for, and not kept."""

    def shown(self) -> str:
        """The text as the model was shown it, line numbers and all."""

    def was_cut(self) -> bool:
        """Whether the client left out some of what was asked for."""

    def excerpt(self) -> Excerpt | None:
        """The file's own lines. None where they were cut, so that they can be compared with nothing."""


class Hunk(NamedTuple):
    """One replacement. An empty `old` adds text at a place that is not known."""

    old: str
    new: str


def numbered_pieces(text: str) -> list[Excerpt]:
    """Each run of numbered lines, as in the snippet of a change notice. It ends with its reminder."""
    runs: list[tuple[int, list[str]]] = []
    next_number = None
    for digits, line in _NUMBERED_LINE.findall(text.partition("</system-reminder>")[0]):
        if int(digits) != next_number:
            runs.append((int(digits), []))
        runs[-1][1].append(line)
        next_number = int(digits) + 1
    return [Excerpt(text=tidy("\n".join(lines)), first_line=first, whole=False) for first, lines in runs]


def tidy(text: str) -> str:
    """Without trailing white space on any line, which tools keep or drop as they please."""
    return "\n".join(map(str.rstrip, text.split("\n"))).rstrip()


def same_but_for_spacing(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())
