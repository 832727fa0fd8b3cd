"""Copying, and saying truly what became of the text. A terminal never tells whether it took an OSC 52 request."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from textual.app import App

from inspector.model.names import one_line
from inspector.present.safe_text import visible
from inspector.tui.notices import tell

_NOTICE_WIDTH = 200
_UNSURE_NOTICE_SECONDS = 10


def copy(app: App[Any], text: str, what: str) -> None:
    """`what` ends the sentence "Copied …". A clipboard program can be slow, so it runs beside the screen."""
    app.copy_to_clipboard(text)

    def work() -> None:
        if _is_on_system_clipboard(text):
            tell(app, f"Copied {what}")
        else:
            tell(app, f"Asked the terminal to copy {what}\n{_where_else(text)}", _UNSURE_NOTICE_SECONDS)

    app.run_worker(work, thread=True)


def copy_paste(app: App[Any], paste: str | None) -> None:
    """A remedy's command, setting or line."""
    if paste:
        copy(app, visible(paste), one_line(paste, _NOTICE_WIDTH))
    else:
        tell(app, "There is nothing to paste here.")


def _is_on_system_clipboard(text: str) -> bool:
    import pyperclip

    if "SSH_CONNECTION" in os.environ:
        return False  # This machine's clipboard is not the one that the user pastes from.
    try:
        pyperclip.copy(text)
        return pyperclip.paste() == text
    except (pyperclip.PyperclipException, OSError):
        return False


def _where_else(text: str) -> str:
    try:
        return f"Not every terminal does. If nothing pastes, it is in {_kept(text)}"
    except OSError as error:
        return f"Not every terminal does, and it could not be saved to a file either: {error.strerror}."


def _kept(text: str) -> Path:
    path = user_cache_path("context-inspector", ensure_exists=True) / "copied.txt"
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")
    return path
