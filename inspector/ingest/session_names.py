"""Finding a session by what a person types for it: its id, the start of that, or `last`."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path

from inspector.errors import InspectorError
from inspector.ingest.discovery import SessionFile, find_sessions, preview

LAST = "last"
_MATCHES_LISTED = 20


def session_named(word: str) -> Path | None:
    """Raises if several match."""
    if word == LAST:
        return _last()
    matches = sessions_matching(word)
    if len(matches) > 1:
        raise InspectorError(_ambiguity(word, matches))
    return matches[0].path if matches else None


def sessions_matching(word: str) -> list[SessionFile]:
    """Newest first. A whole id outranks the longer ones that start with it."""
    sessions = find_sessions()
    typed = word.lower()
    if whole := [session for session in sessions if session.id.lower() == typed]:
        return whole
    by_id = [session for session in sessions if session.id.lower().startswith(typed)]
    return by_id or [session for session in sessions if session.path.name.startswith(word)]


def _last() -> Path:
    """Agents also write files that hold nothing, or only titles."""
    for session in find_sessions():
        if preview(session.path).format is not None:
            return session.path
    raise InspectorError("there is no last session: no coding agent has one on this machine")


def _ambiguity(word: str, matches: list[SessionFile]) -> str:
    lines = [f"{word!r} matches {len(matches)} sessions. Give more of the id, or the path:"]
    for session in matches[:_MATCHES_LISTED]:
        written = datetime.fromtimestamp(session.modified)
        lines.append(f"  {session.id}  {written:%Y-%m-%d %H:%M}  {session.path}")
    if unlisted := matches[_MATCHES_LISTED:]:
        lines.append(f"  and {len(unlisted):,} more")
    return "\n".join(lines)
