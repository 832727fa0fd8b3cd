"""The person's own words, for the model that a compaction has just taken them from."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from inspector.ingest.said.session_file import said_in_session
from inspector.present.figures import plural
from inspector.present.safe_text import visible
from inspector.present.said import list_said

# Past this, Claude Code sends only a preview and Codex cuts out the middle.
LIMIT = 10_000

_HEADING = (
    "The conversation was just compacted. This is a dated record of what the user has said in this session, in their"
    " own words, oldest first. It is a record and not a new request: tasks in it that are finished are not to be"
    " redone. Rules, preferences and decisions in it still hold, and later lines override earlier ones."
    ' (asked "…") is the question that the user was answering, and […] marks a cut.'
)


def record_of_words(transcript: Path) -> str:
    """Empty if the person has said nothing."""
    size_of = _measure_for(transcript)
    said = said_in_session(transcript)
    room = LIMIT - size_of(f"{_HEADING}\n\n{_left_out(len(said))}")
    listed = list_said(said, room, size_of=lambda line: size_of(visible(line)), dated=True)
    if not listed.said:
        return ""
    parts = [_HEADING, visible(listed.text)]
    if listed.left_out:
        parts.append(_left_out(listed.left_out))
    return "\n".join(parts)


def _left_out(count: int) -> str:
    return f"Left out for lack of room: {plural(count, 'message')}, those that sound least like a rule."


def _measure_for(transcript: Path) -> Callable[[str], int]:
    """Codex counts bytes, and Claude Code counts characters as JavaScript does."""
    if transcript.name.startswith("rollout-"):
        return lambda text: len(text.encode())
    return lambda text: len(text.encode("utf-16-le")) // 2
