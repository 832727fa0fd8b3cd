"""Sessions for the home screen's tests: as files in the agents' folders, and as entries that need no file."""

import os
import time
from pathlib import Path

from inspector.index.from_report import record_of
from inspector.ingest.discovery import SessionFile
from inspector.tui.home.entry import Entry
from tests.simulation.sessions import Work
from tests.traces import Transcript, load, write

DAY = 86_400


def talk(*said, project="shop", grow=100, pause=0):
    """Rows of a Claude Code session. `pause` is the seconds before its last message."""
    session = Transcript(f"/elsewhere/{project}")
    for message in said:
        last = len(session.rows)
        session.say(message)
        if pause and message is said[-1]:
            session.cached = 0
        session.reply("Done.", grow=grow)
    for row in session.rows[last:]:
        row["timestamp"] += pause
    return session.rows


def ending(rows, days_ago):
    shift = time.time() - days_ago * DAY - rows[-1]["timestamp"]
    return [row | {"timestamp": row["timestamp"] + shift} for row in rows]


def saved(name, rows, days_ago):
    path = write(ending(rows, days_ago), Path.home() / ".claude/projects/p" / f"{name}.jsonl")
    os.utime(path, (0, time.time() - days_ago * DAY))
    return path


def three_sessions():
    """The newest is the cheapest, the next lost its cache in a pause, and the oldest would gain by compacting."""
    saved("basket", talk("Fix the basket.", "Keep the [bold]coupon[/] field."), 1)
    saved("login", talk("Add a login.", "Now log out.", project="site", grow=40_000, pause=7200), 3)
    saved("audit", Work().read(15).read(80, tokens=100).finished(), 200)


def entry(name, rows=None, *, days_ago=1, written_days_ago=None):
    """Not read yet, if it has no rows."""
    modified = time.time() - (days_ago if written_days_ago is None else written_days_ago) * DAY
    file = SessionFile(path=Path(f"{name}.jsonl"), agent="Claude Code", modified=modified, size=1)
    return Entry(file, record_of(load(ending(rows, days_ago)).report) if rows else None)
