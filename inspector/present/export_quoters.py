"""What an export may say of a trace's text: by default nothing, and on request excerpts with credentials masked."""

from __future__ import annotations

import re

from inspector.analysis.report import Report
from inspector.model.agents import Agent, agent_of
from inspector.model.blocks import Block
from inspector.model.names import name_of, path_argument
from inspector.model.textdiff import differing_span, volatile_kind
from inspector.present.secrets import masked
from inspector.present.wording import Quoter

LEFT_OUT = "[text left out]"

# The values that providers define for their settings. Any other value is the user's own text.
_SETTING_WORD = re.compile(
    "adaptive|auto|default|disabled|enabled|fast|flex|high|low|max|medium|minimal|none|off|on|priority|required"
    "|standard|true|false|xhigh"
)
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*://)(?:.*@)?(?P<host>[^/?#]*).*", re.DOTALL)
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
    if excerpts:
        return MaskingQuoter.of(report)
    return SilentQuoter(report.cwd, agent_of(report.trace), sources_declared=report.trace.facts.declares_lanes)


class SilentQuoter(Quoter):
    """Lets through tool names, file paths, ids that the agent gave, and the digits of a clock or counter.

    No list of patterns can tell a secret from other text, so this one quotes no text at all.
    """

    def __init__(self, cwd: str | None, reader: Agent | None = None, *, sources_declared: bool = False) -> None:
        super().__init__(cwd, reader)
        self._sources_declared = sources_declared

    def name(self, block: Block) -> str:
        if block.id:
            return self.path(block.id)
        if block.source and self._sources_declared and (where := block.source.uri or block.source.path):
            return self.path(where)
        call = block.call or block
        if not call.tool:
            return _KINDS.get(block.kind, f"a {block.lane} block")
        name = self.label(call.tool)
        if call.kind == "call" and (path := path_argument(call)):
            name += f" {self.path(path)}"
        return f"Call {name}" if block.kind == "call" else name

    def path(self, path: str) -> str:
        # Credentials hide in every part of a URL but its host.
        if url := _URL.search(path):
            return f"{url['scheme']}{url['host']}/…"
        return masked(super().path(path.partition("?")[0]))

    def source(self, name: str) -> str:
        # Outside our own format, a source's name was picked out of the prompt.
        return self.path(name) if self._sources_declared else "a source"

    def label(self, label: str) -> str:
        return masked(label)

    def text(self, text: str, width: int | None = None) -> str:
        return text if _SETTING_WORD.fullmatch(text) else LEFT_OUT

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
