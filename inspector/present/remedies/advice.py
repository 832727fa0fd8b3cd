"""The shape of the tables, and picking from them the remedy for one reader."""

from __future__ import annotations

import json
from string import Template

from msgspec import Struct

from inspector.model.agents import Agent
from inspector.present.safe_text import visible
from inspector.present.wording import Quoter, Wording

_CLEAR_COMMANDS = {"claude-code": "/clear", "gemini-cli": "/clear", "cline": "/clear"}
_USUAL_CLEAR_COMMAND = "/new"
_SETTINGS_FILES = {
    "claude-code": "~/.claude/settings.json",
    "codex": "the top of ~/.codex/config.toml",
    "gemini-cli": "~/.gemini/settings.json",
    "opencode": "~/.config/opencode/opencode.json",
}


class Remedy(Struct, frozen=True, kw_only=True):
    """Both texts may hold the entry's own $values, and for an agent's user $agent, $instructions, $settings, $clear."""

    fix: str
    """What to do, and where the paste goes. It holds no text of the trace."""
    paste: str | None = None


class Advice(Struct, frozen=True, kw_only=True):
    """One row of a table."""

    builder: Remedy
    """For someone who owns the prompt."""
    agent: Remedy
    """For the user of any coding agent that has no remedy of its own below."""
    claude_code: Remedy | None = None
    codex: Remedy | None = None
    pi: Remedy | None = None
    gemini_cli: Remedy | None = None
    opencode: Remedy | None = None

    def remedy_for(self, reader: Agent | None, **values: str) -> Remedy:
        if reader is None:
            return _filled_in(self.builder, values)
        own = {
            "claude-code": self.claude_code,
            "codex": self.codex,
            "pi": self.pi,
            "gemini-cli": self.gemini_cli,
            "opencode": self.opencode,
        }.get(reader.key)
        return _filled_in(own or self.agent, _words_of(reader) | values)


def for_anyone(fix: str) -> Advice:
    return Advice(builder=Remedy(fix=fix), agent=Remedy(fix=fix))


def builders_only(fix: str) -> Advice:
    """For a fault in how the prompt is put together, which is out of the hands of an agent's user."""
    return Advice(
        builder=Remedy(fix=fix), agent=Remedy(fix="Nothing to do: only the makers of $agent can change this.")
    )


def worded(message: str, advice: Advice, quoter: Quoter, **values: str) -> Wording:
    remedy = advice.remedy_for(quoter.reader, **values)
    return Wording(message=message, fix=remedy.fix, paste=remedy.paste)


def as_text(quoted: str) -> str:
    """A path or name for a line that is pasted to an agent: in quotes that it cannot end, and on one line."""
    return visible(json.dumps(quoted, ensure_ascii=False))


def _words_of(reader: Agent) -> dict[str, str]:
    clear = _CLEAR_COMMANDS.get(reader.key, _USUAL_CLEAR_COMMAND)
    words = {"agent": reader.name, "instructions": reader.instruction_file, "clear": clear}
    if reader.key in _SETTINGS_FILES:
        words["settings"] = _SETTINGS_FILES[reader.key]
    return words


def _filled_in(remedy: Remedy, values: dict[str, str]) -> Remedy:
    paste = Template(remedy.paste).substitute(values) if remedy.paste else None
    return Remedy(fix=Template(remedy.fix).substitute(values), paste=paste)
