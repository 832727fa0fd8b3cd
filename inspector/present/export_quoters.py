"""What an export may say of a trace's text: by default nothing, and on request excerpts with credentials masked."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property
from typing import Self

from inspector.analysis.report import Report
from inspector.model.agents import agent_of
from inspector.model.blocks import Block, Lane
from inspector.model.names import name_of, path_argument
from inspector.model.textdiff import differing_span, volatile_kind
from inspector.model.turns import Thread, Turn
from inspector.present.secrets import masked
from inspector.present.wording import Quoter

LEFT_OUT = "[text left out]"

# The values that providers define for their settings. Any other value is the user's own text.
_SETTING_WORD = re.compile(
    "adaptive|auto|batch|default|disabled|enabled|fast|flex|high|low|max|medium|minimal|none|off|on|priority|required"
    "|scale|standard|true|false|xhigh"
)
# After any drive: no mark of a URL, an assignment or a sentence, and no longer than Windows allows.
_PATH = re.compile(r"(?:[A-Za-z]:(?=[\\/]))?(?:[\w ./\\~+()\[\]$-]|(?<![\w.])@){1,260}")
_ENDING = re.compile(r"\.[A-Za-z]\w{0,9}\Z")
# A file that was read or written may have any mark in its name.
_ABSOLUTE = re.compile(r"(?:/|[A-Za-z]:[\\/])[^\n:?]{1,260}")
_IN_A_FOLDER = re.compile(r"[^ ]*[/\\]")
_NUMBERED_VERSION = re.compile(r"v?\d{1,4}(?:[.-]\d{1,4}){0,3}")
_OUR_THREAD_NAME = re.compile(r"main|t\d+")
_TIME_OR_DATE = re.compile(r"\d\d?:\d\d(?::\d\d)?|\d{4}-\d\d-\d\d")
# A date is the longest of those, and a counter that changes more digits than this is no counter.
_CLOCK_REACH = 10
_CHANGED_DIGITS = re.compile(r"\d{1,4}")
_KINDS = {
    "prompt": "a user message",
    "reply": "an assistant message",
    "note": "a note from the client",
    "thinking": "thinking",
    "summary": "a summary",
    "media": "an attachment",
    "missing": "content that the file lacks",
    "call": "a tool call",
    "result": "a tool result",
}


def export_quoter(report: Report, *, excerpts: bool) -> Quoter:
    return MaskingQuoter.of(report) if excerpts else SilentQuoter.of(report)


class SilentQuoter(Quoter):
    """Lets through tool names, file paths, positions, and the digits of a clock or counter.

    No list of patterns can tell a secret from other text, so this one quotes no text at all. An id, a thread's name
    and a URL may each be made from text, so they count as text.
    """

    def __init__(self, report: Report) -> None:
        super().__init__(report.cwd, agent_of(report.trace))
        self._trace = report.trace
        self._sources_declared = report.trace.facts.declares_lanes

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(report)

    def name(self, block: Block) -> str:
        if path := self._declared_path(block):
            return self.path(path)
        call = block.call or block
        if not call.tool:
            return self._positions.get(block.id) or _KINDS.get(block.kind, f"a {block.lane} block")
        name = self.label(call.tool)
        if call.kind == "call" and (path := self.path_given_to(call)):
            name += f" {path}"
        return f"Call {name}" if block.kind == "call" else name

    def _declared_path(self, block: Block) -> str | None:
        if block.source is None or not self._sources_declared:
            return None
        return block.source.path or _path_in_uri(block.source.uri or "")

    @cached_property
    def _positions(self) -> dict[str | None, str]:
        """For each id, where its block first came, as in "new memory block 2 of turn 5": the second that was new."""
        positions: dict[str | None, str] = {}
        arrivals: Counter[tuple[Turn, Lane]] = Counter()
        for thread in self._trace.threads.values():
            for stay in thread.residencies:
                block = stay.block
                arrivals[stay.first, block.lane] += 1
                if block.id and block.id not in positions:
                    position = f"{block.lane} block {arrivals[stay.first, block.lane]} of turn {stay.first.number}"
                    positions[block.id] = f"new {position}" if stay.first.parent else position
        return positions

    @cached_property
    def _thread_numbers(self) -> dict[Thread, int]:
        return {thread: number for number, thread in enumerate(self._trace.threads, 1)}

    def thread(self, thread: Thread) -> str:
        # A sub-agent's thread is named after its file.
        if thread.own_file or _OUR_THREAD_NAME.fullmatch(thread.name):
            return thread.name
        return f"thread {self._thread_numbers[thread]}"

    def path(self, path: str) -> str:
        path = path.removeprefix("file://")
        shown = super().path(path)
        if _is_file_path(shown) or (_ABSOLUTE.fullmatch(path) and _ENDING.search(path)):
            return masked(shown)
        return "a file"

    def path_given_to(self, call: Block) -> str | None:
        # Any tool may call an argument "path", and mean a route, a key or a query by it.
        path = path_argument(call)
        if path and _ENDING.search(path) and _is_file_path(super().path(path)):
            return self.path(path)
        return None

    def source(self, name: str, block: Block | None = None) -> str:
        # Outside our own format, a source's name was picked out of the prompt.
        if not self._sources_declared:
            return "a source"
        if block:
            return self.name(block)
        return self._positions.get(name, "a source")

    def version(self, version: str) -> str:
        return version if _NUMBERED_VERSION.fullmatch(version) else LEFT_OUT

    def label(self, label: str) -> str:
        return masked(label)

    def text(self, text: str, width: int | None = None) -> str:
        return text if _SETTING_WORD.fullmatch(text) else LEFT_OUT

    def heading(self, text: str, width: int) -> str:
        return ""

    def subject(self, subject: str) -> str:
        return ""

    def change(self, before: str, after: str, width: int) -> tuple[str, str] | None:
        kind = volatile_kind(before, after)
        if kind not in ("clock", "counter"):
            return None
        start, end = differing_span(before, after)
        old = _changed_figures(before, start, len(before) - end, is_clock=kind == "clock")
        new = _changed_figures(after, start, len(after) - end, is_clock=kind == "clock")
        return (old, new) if old and new and old != new else None

    def versions(self, before: str, after: str) -> tuple[str, str] | None:
        return self.change(before, after, 0)


def _is_file_path(path: str) -> bool:
    """Words with spaces between them are a path only if they lie in a folder and have a file's ending."""
    if not _PATH.fullmatch(path):
        return False
    return " " not in path or bool(_ENDING.search(path) and _IN_A_FOLDER.match(path))


def _path_in_uri(uri: str) -> str | None:
    """A bare word may be a title or an id, so a path shows a folder or an ending."""
    path = uri.removeprefix("file://")
    if _is_file_path(path) and ("/" in path or _ENDING.search(path)):
        return path
    return None


def _changed_figures(text: str, start: int, stop: int, *, is_clock: bool) -> str | None:
    """The time or date in which a change starts, or else its first few digits."""
    if is_clock:
        for found in _TIME_OR_DATE.finditer(text, max(start - _CLOCK_REACH, 0), start + _CLOCK_REACH):
            if found.start() <= start < found.end():
                return found[0]
    digits = _CHANGED_DIGITS.match(text, start, stop)
    return digits[0] if digits else None


class MaskingQuoter(Quoter):
    """Masks a text whole and cuts it afterwards, since a cut can take off what marks a secret."""

    def name(self, block: Block) -> str:
        return name_of(block, self.cwd, clean=masked)

    def path(self, path: str) -> str:
        return super().path(masked(path))

    def thread(self, thread: Thread) -> str:
        return masked(thread.name)

    def version(self, version: str) -> str:
        return masked(version)

    def label(self, label: str) -> str:
        return masked(label)

    def text(self, text: str, width: int | None = None) -> str:
        return super().text(masked(text), width)

    def subject(self, subject: str) -> str:
        return super().subject(masked(subject))

    def change(self, before: str, after: str, width: int) -> tuple[str, str] | None:
        versions = self.versions(before, after)
        return super().change(*versions, width) if versions else None

    def versions(self, before: str, after: str) -> tuple[str, str] | None:
        return super().versions(masked(before), masked(after))
