"""The parts that every entry of the catalogue is made with."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from msgspec import Struct

from inspector.analysis.finding import Finding
from inspector.analysis.report import Report
from inspector.model.agents import Agent, agent_of
from inspector.model.blocks import Block
from inspector.model.names import name_of, one_line, path_argument, relative
from inspector.model.textdiff import common_prefix
from inspector.model.turns import Thread


class Wording(Struct, frozen=True, kw_only=True):
    message: str
    """What happened, with its evidence and size."""
    fix: str
    """What to do about it."""
    paste: str | None = None
    """A command, a setting or a line to paste. `fix` says where."""

    @property
    def in_one_line(self) -> str:
        """The fix and its paste."""
        return f"{self.fix} {' '.join(self.paste.split())}" if self.paste else self.fix


class Quoter:
    """The one way that a trace's own text gets into a sentence, so that an export can decide what to let through."""

    def __init__(self, cwd: str | None, reader: Agent | None = None) -> None:
        self.cwd = cwd
        self.reader = reader
        """The coding agent whose user the sentences are for. None stands for a builder, who owns the prompt."""

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(report.cwd, agent_of(report.trace))

    def name(self, block: Block) -> str:
        return name_of(block, self.cwd)

    def path(self, path: str) -> str:
        """The path of a file that was read or written."""
        return relative(path, self.cwd)

    def path_given_to(self, call: Block) -> str | None:
        """The file that a tool call's arguments name, if there is one that may be quoted."""
        path = path_argument(call)
        return self.path(path) if path else None

    def thread(self, thread: Thread) -> str:
        return thread.name

    def version(self, version: str) -> str:
        """Of a source, as the trace declares it."""
        return version

    def source(self, name: str, block: Block | None = None) -> str:
        """A retrieved source's URI, title or id. `block` holds its text, if that is known."""
        return self.path(name)

    def label(self, label: str) -> str:
        """A name that no prompt holds: a model's, a host's, a tool's."""
        return label

    def text(self, text: str, width: int | None = None) -> str:
        """Words from a prompt, a reply or a setting, cut to `width` if one is given."""
        return text if width is None else one_line(text, width)

    def heading(self, text: str, width: int) -> str:
        """Words from a prompt, as part of a title. Empty if they may not be quoted."""
        return self.text(text, width)

    def subject(self, subject: str) -> str:
        """A command, a pattern or a query, as the name of a group. Empty if it may not be quoted."""
        return relative(subject, self.cwd)

    def change(self, before: str, after: str, width: int) -> tuple[str, str] | None:
        """Both versions of a text around their first difference. None if they may not be quoted."""
        offset = common_prefix(before, after)
        return self.around(before, offset, width), self.around(after, offset, width)

    def versions(self, before: str, after: str) -> tuple[str, str] | None:
        """As much of both versions as a diff may show."""
        return (before, after) if before != after else None

    def around(self, text: str, offset: int, width: int) -> str:
        """The line around an offset, cut at spaces to about `width` characters."""
        line_start = text.rfind("\n", 0, offset) + 1
        line_end = text.find("\n", offset + 1)
        if line_end < 0:
            line_end = len(text)
        if line_end == offset or text[offset : offset + 1] == "\n":
            line_end = min(len(text), offset + width)  # The change starts on the next line.
        start = max(line_start, offset - width // 2)
        end = min(line_end, offset + width // 2)
        if start > line_start and (space := text.find(" ", start, offset)) >= 0:
            start = space + 1
        if end < line_end and (space := text.rfind(" ", offset + 1, end)) >= 0:
            end = space
        before = "…" if start > line_start else ""
        after = "…" if end < line_end else ""
        return before + " ".join(text[start:end].split()) + after


Entry = Callable[[Finding[Any], Quoter], Wording]
