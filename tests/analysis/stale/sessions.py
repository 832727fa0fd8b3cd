"""Small sessions that read or declare sources."""

import hashlib
import json
from pathlib import Path

from inspector.session.session import Options, Session
from tests.traces import Transcript, block, load, write

CODE = "def fetch_user(key):\n    return table[key]\n\ndef count_users():\n    return len(table)\n"
RENAMED = CODE.replace("fetch_user", "get_user")


def declared(*sources, **fields):
    return {
        "blocks": [
            block(f"s{n}", "retrieval", text=f"{CODE}# {source}", source=source) for n, source in enumerate(sources)
        ],
        **fields,
    }


def states(records, **options):
    return [state.reason or state.state for state in load(records, **options).report.sources]


def numbered(content, first=1, gutter="→"):
    return "\n".join(f"{n:>6}{gutter}{line}" for n, line in enumerate(content.splitlines(), first))


def reading(content=CODE, first=1, **span):
    session = Transcript()
    session.say("Look at it.")
    session.use(
        "Read",
        numbered(content, first) + "\n\n<system-reminder>Careful.</system-reminder>",
        file_path="/elsewhere/project/api.py",
        **span,
    )
    return session


def sha(content):
    return hashlib.sha256(content.encode()).hexdigest()


def found(records, code, **options):
    """The one finding with this code, as data."""
    (finding,) = [each for each in load(records, **options).report.findings if each.code == code]
    return finding


def follow(records, root=None):
    """A report after each record, of a file that is still being written."""
    path = write([])
    session = Session(path, Options(root=Path(root) if root else None))
    reports = []
    for record in records:
        with path.open("a") as file:
            file.write(json.dumps(record) + "\n")
        while session.loader.read(1):
            pass
        session.advance()
        reports.append(session.recording())
    return reports


def settings(first=1, last=60, **changed):
    """Lines of a longer file. `line7="x"` replaces one."""
    return "\n".join(changed.get(f"line{n}", f"setting_{n} = lookup({n})") for n in range(first, last + 1))


def notify(session, *pieces):
    """A change notice, with a snippet of each pair of a text and the number of its first line."""
    snippet = "\n...\n".join(numbered(content, first, "\t") for content, first in pieces)
    attachment = {"type": "edited_text_file", "filename": "/elsewhere/project/api.py", "snippet": snippet}
    session.row("attachment", attachment=attachment)


def verdicts(session):
    """For each read: why it is stale, since which turn, and whether it still fails."""
    sources = load(session.done()).report.sources
    return [(state.reason, state.since.number, state.fails) if state.reason else None for state in sources]
