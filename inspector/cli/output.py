"""What commands write: text, JSON, and a line of progress."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable

import click

# Seconds before progress is shown, so that quick work prints nothing.
_PROGRESS_AFTER = 0.7
_PROGRESS_WIDTH = 40


def print_lines(lines: Iterable[str]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)


def print_json(data: object) -> None:
    from inspector.present.json_text import to_json

    click.echo(to_json(data), nl=False)


class Progress:
    """One line on a terminal's stderr, and only once the work has proved long."""

    def __init__(self, after: float = _PROGRESS_AFTER) -> None:
        self._due = time.monotonic() + after
        self._shown = False

    def show(self, text: str) -> None:
        if time.monotonic() >= self._due and sys.stderr.isatty():
            self._shown = True
            self._write(text)

    def reading(self, done: float) -> None:
        self.show(f"reading {done:.0%}")

    def simulating(self, done: float) -> None:
        self.show(f"simulating {done:.0%}")

    def replaying(self, done: float) -> None:
        self.show(f"replaying {done:.0%}")

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._write("")
            click.echo("\r", err=True, nl=False)

    @staticmethod
    def _write(text: str) -> None:
        click.echo("\r" + text[:_PROGRESS_WIDTH].ljust(_PROGRESS_WIDTH), err=True, nl=False)
