"""Where each agent keeps its sessions, and in what layout. It imports no reader, so that listing them is quick."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

SUB_AGENTS_FOLDER = "subagents"
"""Claude Code's, within a folder that is named as the session's file is."""
COMPANION_FOLDERS = (SUB_AGENTS_FOLDER, "tool-results")
"""They hold parts of sessions, and are not searched for sessions."""
CLINE_ENDING = ".messages.json"

# A release channel other than the usual one has its name in that of its database.
_OPENCODE_DATABASES = "opencode*.db"
# Gemini CLI names a session's file with this much of its id.
_SHORT_ID = 8


class SessionFolder(NamedTuple):
    agent: str
    path: Path
    """A folder, or a database."""
    inner: str = ""
    """A pattern for the folders below it that hold sessions, in a layout that `sessions_in` knows."""


def session_folders() -> list[SessionFolder]:
    """On this machine."""
    return list(folders_under(Path.home(), os.environ))


def folders_under(home: Path, settings: Mapping[str, str]) -> Iterator[SessionFolder]:
    """`settings` are the environment's variables."""

    def chosen(variable: str, usual: Path) -> Path:
        return Path(settings[variable]).expanduser() if settings.get(variable) else usual

    claude_homes = (chosen("CLAUDE_CONFIG_DIR", home / name) for name in (".claude", ".config/claude"))
    for folder in dict.fromkeys(claude_homes):
        yield SessionFolder(agent="Claude Code", path=folder / "projects")

    for name in ("sessions", "archived_sessions"):
        yield SessionFolder(agent="Codex", path=chosen("CODEX_HOME", home / ".codex") / name)

    pi_home = chosen("PI_CODING_AGENT_DIR", home / ".pi" / "agent")
    yield SessionFolder(agent="pi", path=chosen("PI_CODING_AGENT_SESSION_DIR", pi_home / "sessions"))

    # Older versions wrote files, and newer ones keep a database for each agent.
    openclaw_agents = chosen("OPENCLAW_STATE_DIR", home / ".openclaw") / "agents"
    for path in (openclaw_agents, *openclaw_agents.glob("*/agent/openclaw-agent.sqlite")):
        yield SessionFolder(agent="OpenClaw", path=path)

    # The second is for sessions in macOS's sandbox.
    for name in (".gemini/tmp", ".cache/.gemini/tmp"):
        yield SessionFolder(agent="Gemini CLI", path=chosen("GEMINI_CLI_HOME", home) / name, inner="*/chats")

    opencode_data = chosen("XDG_DATA_HOME", home / ".local" / "share") / "opencode"
    databases = set(opencode_data.glob(_OPENCODE_DATABASES))
    if database := settings.get("OPENCODE_DB"):
        databases.add(opencode_data / database)
    for path in sorted(databases):
        yield SessionFolder(agent="opencode", path=path)

    cline_data = chosen("CLINE_DATA_DIR", chosen("CLINE_DIR", home / ".cline") / "data")
    yield SessionFolder(agent="Cline", path=chosen("CLINE_SESSION_DATA_DIR", cline_data / "sessions"), inner="*")


def sessions_in(folder: Path, names: Sequence[str]) -> list[list[Path]]:
    """If these names show an agent's own layout: each session's files, with the one to open first."""
    return _gemini_sessions(folder, names) or _cline_session(folder, names)


def _gemini_sessions(folder: Path, names: Sequence[str]) -> list[list[Path]]:
    """Sub-agents are in a folder named by their session's id. A document that was resumed went on as lines."""
    if folder.name != "chats":
        return []
    files = {name for name in names if name.startswith("session-") and name.endswith((".json", ".jsonl"))}
    folders = {name[:_SHORT_ID]: folder / name for name in names if name not in files}
    sessions = []
    for name in files - {name[:-1] for name in files}:
        sub_agents = folders.get(name.partition(".")[0][-_SHORT_ID:])
        sessions.append([folder / name, *(sub_agents.glob("*.json*") if sub_agents else ())])
    return sessions


def _cline_session(folder: Path, names: Sequence[str]) -> list[list[Path]]:
    """A session's folder also holds its manifest, its compaction and its sub-agents."""
    lead = folder.name + CLINE_ENDING
    if lead not in names:
        return []
    return [[folder / lead, *(folder / name for name in names if name != lead and name.endswith(".json"))]]
