"""Sessions in the agents' own folders."""

import uuid
from pathlib import Path

from tests.traces import START, Transcript, prose, run_json, write


def claude_rows(calls=2, *, at=0, pause=1, grow=100, model=None, cwd="/elsewhere/ledger", prompt="Fix the ledger."):
    """With ids like a provider's. A pause of over five minutes lets the cache expire."""
    session = Transcript(cwd)
    for call in range(calls):
        session.say(prose(f"Step {call}", grow - 10) if call else prompt)
        if pause > 300:
            session.cached = 0
        session.reply("Done.", grow=grow)
        session.rows[-2]["timestamp"] = session.rows[-1]["timestamp"] = START + at + call * pause
    return with_real_ids(session.rows, model)


def with_real_ids(rows, model=None):
    for message in (row["message"] for row in rows if row["type"] == "assistant"):
        message["id"] = f"msg_{uuid.uuid4().hex}"
        message["model"] = model or message["model"]
    return rows


def at_home(name, rows=None, project="p"):
    return write(claude_rows() if rows is None else rows, Path.home() / ".claude/projects" / project / f"{name}.jsonl")


def cost_of(path, *options):
    return run_json("report", path, *options)["summary"]["cost_usd"]


def summary(*options):
    return run_json("sessions", *options)["summary"]


def rows_by_id(*options):
    return {row["id"]: row for row in run_json("sessions", *options)["sessions"]}
