"""What a transcript says of the system text and tools that it lacks, in a snapshot or in `/context`'s output."""

from __future__ import annotations

import re
from collections.abc import Iterator

from inspector.ingest.json_values import Json, as_dict, as_list, as_name, as_text
from inspector.model.patterns import lazy_pattern
from inspector.model.tokens import estimate
from inspector.model.trace import HeadPiece

_SYSTEM_PROMPT = "System prompt"
_SYSTEM_TOOLS = "System tools"
_MCP_TOOLS = "MCP tools"
_AGENTS = "Custom agents"
_MEMORY = "Memory files"
_SKILLS = "Skills"
# The categories of `/context` that lie before the messages. Deferred tools are listed too, but are not sent.
_IN_HEAD = (_SYSTEM_PROMPT, _SYSTEM_TOOLS, _MCP_TOOLS, _AGENTS, _MEMORY, _SKILLS)
# Where the file has one of these attachments, it holds that category itself.
_HELD_BY = {
    "prompt_snapshot": _SYSTEM_PROMPT,
    "agent_listing_delta": _AGENTS,
    "instructions": _MEMORY,
    "skill_listing": _SKILLS,
}

_OUTPUT = lazy_pattern(r"\s*(?:<local-command-stdout>|## Context Usage)")
_COLOUR = lazy_pattern(r"\x1b\[[\d;]*m")
_SIZE = r"~?(?P<number>\d{1,9}(?:\.\d{1,3})?)(?P<unit>k?)"
# As a row of a Markdown table, or as a line beside the terminal's grid.
_CATEGORY = lazy_pattern(rf"(?P<name>{'|'.join(_IN_HEAD)})(?: \| |: ){_SIZE} (?:\||tokens)")
_MCP_ROW = lazy_pattern(rf"^\| (?P<name>mcp__[\w.-]{{1,200}}) \| [^|\n]{{1,200}} \| {_SIZE} \|", re.MULTILINE)
_MEMORY_ROW = lazy_pattern(rf"^\| \w{{1,20}} \| (?P<name>[^|\n]{{1,500}}\.md) \| {_SIZE} \|", re.MULTILINE)
_THOUSAND = 1000


class HeadListing:
    """Each `see` method says whether `pieces` may have changed."""

    def __init__(self) -> None:
        self._printed: dict[str, list[HeadPiece]] = {}
        """By category, from the newest `/context`."""
        self._tools: list[HeadPiece] = []
        self._held: set[str] = set()

    def pieces(self) -> list[HeadPiece]:
        left_out = self._held | {_SYSTEM_TOOLS, _MCP_TOOLS} if self._tools else self._held
        printed = [piece for name, pieces in self._printed.items() if name not in left_out for piece in pieces]
        return self._tools + printed

    def see_attachment(self, attachment: Json) -> bool:
        category = _HELD_BY.get(as_text(attachment.get("type")))
        if category is None:
            return False
        self._held.add(category)
        if category == _SYSTEM_PROMPT and attachment.get("tools"):
            self._tools = [
                HeadPiece(tool=as_name(tool.get("name")), tokens=estimate(as_text(tool.get("schema") or tool)))
                for tool in map(as_dict, as_list(attachment["tools"]))
            ]
        return True

    def see_note(self, text: str) -> bool:
        """For text that the client wrote."""
        if not _OUTPUT.match(text) or "Context Usage" not in text:
            return False
        text = _COLOUR.sub("", text)
        totals = dict(_sizes(_CATEGORY, text))
        if not totals:
            return False
        printed = {name: [HeadPiece(kind=name.lower(), tokens=tokens)] for name, tokens in totals.items()}
        tools = [HeadPiece(tool=name, tokens=tokens) for name, tokens in _sizes(_MCP_ROW, text)]
        # The table of MCP tools does not say which of them are deferred.
        if _MCP_TOOLS in totals and tools and f"{_MCP_TOOLS} (deferred)" not in text:
            printed[_MCP_TOOLS] = tools
        files = [HeadPiece(kind=_MEMORY.lower(), path=path, tokens=size) for path, size in _sizes(_MEMORY_ROW, text)]
        if _MEMORY in totals and files:
            printed[_MEMORY] = files
        self._printed = printed
        return True


def _sizes(pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, int]]:
    for found in pattern.finditer(text):
        yield found["name"], round(float(found["number"]) * (_THOUSAND if found["unit"] else 1))
