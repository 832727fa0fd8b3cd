"""Sessions and events for the hook and the status line."""

import json
from pathlib import Path

from inspector.companion.hook import answer
from tests.traces import START, Transcript

RULE = "Never touch the billing tables."
CODE = "def total(cart):\n    return sum(cart)\n"
SOON = START + 60
LATER = START + 3 * 3600


def numbered(text):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.splitlines(), 1))


def reads(session, name, text=CODE):
    path = Path(name).absolute()
    path.write_text(text)
    session.use("Read", numbered(text), file_path=str(path))
    return path


def working(tokens=100_000, turns=4, grow=1000):
    """A session whose last prompt has `tokens`, after steady growth."""
    session = Transcript(cwd=Path.cwd())
    session.tokens = tokens - turns * grow
    for number in range(turns):
        session.say(f"Look at step {number} of the cart.")
        session.reply("Looked.", grow=grow)
    return session


def event(name, transcript, **fields):
    return json.dumps({"hook_event_name": name, "transcript_path": str(transcript), "cwd": str(Path.cwd()), **fields})


def hook(name, transcript, now=SOON, **fields):
    return answer(event(name, transcript, **fields).encode(), now)


def for_model(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")
