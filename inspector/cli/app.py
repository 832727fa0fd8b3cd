"""The commands that open the app."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.options import Trace, trace_options
from inspector.cli.process import resume_collector
from inspector.session.demos import DEMOS, FIRST_DEMO, demo_path

if TYPE_CHECKING:
    from inspector.session.session import Options


@click.command("open")
@click.argument("path", type=Trace(may_appear=True), required=False)
@trace_options
def open_app(path: Path | None, options: Options) -> None:
    """Open the app on a trace (the default command).

    A folder, or no path, opens the home screen: all sessions, and where to look.

    \b
    Example:
      inspector trace.jsonl --budget 60k
    """
    from inspector.tui import app

    resume_collector()
    sys.exit(app.run(path, options))


@click.command()
@click.argument("name", type=click.Choice(list(DEMOS), case_sensitive=False), default=FIRST_DEMO)
@trace_options
def demo(name: str, options: Options) -> None:
    """Open the app on a bundled, synthetic trace.

    coding, the default, is two days with a coding agent. The others are small programs: r1 has a low cache hit
    rate, r2 stale answers, r3 a lost decision, and healthy nothing wrong.

    \b
    Example:
      inspector demo r3
    """
    from inspector.tui import app

    resume_collector()
    sys.exit(app.run(demo_path(name), options))
