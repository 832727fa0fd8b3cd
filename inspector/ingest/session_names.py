"""Finding a session by what a person types for it: its id, the start of that, or `last`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from inspector.errors import InspectorError
from inspector.ingest.discovery import SessionFile, find_sessions
from inspector.ingest.file_preview import preview

LAST = "last"
_MATCHES_LISTED = 20
_READ_SECONDS = 0.002


def session_named(word: str) -> Path | None:
    """Raises if several match."""
    if word == LAST:
        return _last()
    matches = sessions_matching(word)
    if _are_one_thread(matches):
        newest_first = sorted(matches, key=lambda session: session.path.name, reverse=True)
        return _first_with_a_call(newest_first) or newest_first[0].path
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


def _are_one_thread(matches: list[SessionFile]) -> bool:
    """After a revert, Codex goes on under the same id in a new file, whose name starts with a later time."""
    return len(matches) > 1 and all((each.agent, each.id) == ("Codex", matches[0].id) for each in matches)


def _last() -> Path:
    """A sub-agent with a file of its own is written after the session that waits for it, and is not what is meant."""
    sessions = find_sessions()
    started_by_a_person = (session for session in sessions if not preview(session.path).is_sub_agent)
    if path := _first_with_a_call(started_by_a_person) or _first_with_a_call(sessions):
        return path
    raise InspectorError("there is no last session: no coding agent has one on this machine")


def _first_with_a_call(sessions: Iterable[SessionFile]) -> Path | None:
    return next((session.path for session in sessions if not _has_no_call(session.path)), None)


def _has_no_call(path: Path) -> bool:
    """Agents also write a file for a session that was only opened, or for titles. A damaged one is not passed over."""
    from inspector.ingest.loader import Loader
    from inspector.model.tokens import ESTIMATE, Tokenizer

    try:
        loader = Loader(path, Tokenizer(ESTIMATE))
        while loader.read(_READ_SECONDS):
            if loader.trace.turns:
                return False
    except InspectorError:
        return False
    loader.flush()
    return not loader.trace.turns and not loader.trace.skipped


def _ambiguity(word: str, matches: list[SessionFile]) -> str:
    needed = "more of the id, or the path" if len({session.id for session in matches}) > 1 else "the path"
    lines = [f"{word!r} matches {len(matches)} sessions. Give {needed}:"]
    for session in matches[:_MATCHES_LISTED]:
        written = datetime.fromtimestamp(session.modified)
        lines.append(f"  {session.id}  {written:%Y-%m-%d %H:%M}  {session.path}")
    if unlisted := matches[_MATCHES_LISTED:]:
        lines.append(f"  and {len(unlisted):,} more")
    return "\n".join(lines)
