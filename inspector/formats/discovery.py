"""Finding the sessions that coding agents keep on this machine, and the traces in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from inspector.formats.values import RecordError, as_dict, as_list, as_name, decode

LIVE_FOR = 120
"""Seconds after its last write that a session counts as running."""

_PEEK_BYTES = 256 << 10
_PEEK_LINES = 60
_NOT_SESSIONS = ("subagents", "node_modules", "tool-results", "site-packages")
_MAX_DEPTH = 5


class SessionFile(NamedTuple):
    path: Path
    agent: str
    modified: float
    size: int


class Preview(NamedTuple):
    project: str
    prompt: str
    format: str | None
    """None if the start of the file is in no known format."""


def agent_folders() -> list[tuple[str, Path]]:
    """Each tool's own setting first, else its default."""
    home, setting = Path.home(), os.environ.get
    claude = (
        [setting("CLAUDE_CONFIG_DIR")]
        if setting("CLAUDE_CONFIG_DIR")
        else [home / ".claude", home / ".config" / "claude"]
    )
    pi = (
        setting("PI_CODING_AGENT_SESSION_DIR")
        or Path(setting("PI_CODING_AGENT_DIR") or home / ".pi" / "agent") / "sessions"
    )
    return [
        *(("Claude Code", Path(folder or "").expanduser() / "projects") for folder in claude),
        ("Codex", Path(setting("CODEX_HOME") or home / ".codex").expanduser() / "sessions"),
        ("pi", Path(pi).expanduser()),
        ("OpenClaw", Path(setting("OPENCLAW_STATE_DIR") or home / ".openclaw").expanduser() / "agents"),
    ]


def is_own_session(path: Path) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for _, folder in agent_folders())


def find_sessions(folder: Path | None = None) -> list[SessionFile]:
    """Newest first. No file is opened, so thousands list at once."""
    places = [("", folder)] if folder else agent_folders()
    endings = (".jsonl", ".json", ".ndjson") if folder else (".jsonl",)
    found = [session for agent, place in places for session in _walk(agent, place, endings, _MAX_DEPTH)]
    return sorted(found, key=lambda session: -session.modified)


def _walk(agent: str, folder: Path | str, endings: tuple[str, ...], depth: int) -> Iterator[SessionFile]:
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(endings) and entry.is_file():
                    status = entry.stat()
                    yield SessionFile(Path(entry.path), agent, status.st_mtime, status.st_size)
                elif depth and entry.is_dir() and entry.name not in _NOT_SESSIONS and not entry.name.startswith("."):
                    yield from _walk(agent, entry.path, endings, depth - 1)
    except OSError:
        return


def preview(path: Path) -> Preview:
    """From the start of the file only."""
    from inspector.formats.loader import reader_for
    from inspector.formats.wire.content import Content

    try:
        with path.open("rb") as file:
            start = file.read(_PEEK_BYTES)
    except OSError:
        return Preview("", "", None)
    project, format_name = "", None
    for line in start.split(b"\n", _PEEK_LINES)[:_PEEK_LINES]:
        try:
            record = as_dict(decode(line))
        except RecordError:
            continue
        inner = as_dict(record.get("payload") or record.get("message") or record.get("request")) or record
        project = project or as_name(record.get("cwd") or inner.get("cwd")) or ""
        format_name = format_name or getattr(reader_for(record), "name", None)
        for text in (
            () if record.get("isMeta") else _user_texts([inner, *as_list(inner.get("messages") or inner.get("blocks"))])
        ):
            if typed := next((block for block in Content().text("user", text) if block.kind == "prompt"), None):
                return Preview(project, typed.text[:400], format_name)
    # One record may be longer than what was read, and a laid-out document has no whole line at all.
    undecided = len(start) == _PEEK_BYTES or b"span" in start[:4096].lower() or b'"messages"' in start[:4096]
    return Preview(project, "", format_name or ("" if undecided else None))


def _user_texts(messages: Iterable[object]) -> Iterator[str]:
    for message in map(as_dict, messages):
        if message.get("role") == "user" or message.get("lane") == "task":
            content = message.get("content") or message.get("text")
            parts = [as_dict(part).get("text") for part in content] if isinstance(content, list) else [content]
            yield from (part for part in parts if isinstance(part, str))
