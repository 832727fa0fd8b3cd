"""Input, output and errors of `hook` and `status`."""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path

from inspector.cli import process

# Claude Code indents its status line, and keeps as much free on the right.
_MARGINS = 4


def answer_hook() -> None:
    """Whatever goes wrong, the agent sees a hook that had nothing to say."""
    try:
        from inspector.companion.hook import answer

        process.prepare()
        if output := answer(sys.stdin.buffer.read(), time.time()):
            print(json.dumps(output))
    except Exception as error:
        # Not even stderr is safe to write to: in some events a client passes it on to the model.
        if os.environ.get("INSPECTOR_DEBUG"):
            print(process.describe_error(error), file=sys.stderr, flush=True)


def print_status(path: str | Path | None, *, as_json: bool) -> None:
    from inspector.companion.status import status_data, status_for_client, status_line, status_of_file

    process.prepare()
    try:
        if path is None:
            status = status_for_client(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), time.time())
        else:
            status = status_of_file(Path(path), time.time())
    except Exception as error:
        print(process.describe_error(error), file=sys.stderr, flush=True)
        sys.exit(process.BAD_INPUT)
    columns = os.environ.get("COLUMNS", "")
    width = int(columns) - _MARGINS if columns.isdecimal() else None
    text = json.dumps(status_data(status), indent=2) if as_json else status_line(status, width)
    # Clients and tmux read UTF-8, whatever the locale that they give a command.
    sys.stdout.buffer.write(f"{text}\n".encode())
