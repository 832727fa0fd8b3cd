"""Reading the trace that a command names, with progress on the terminal."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.output import Progress
from inspector.cli.process import keep_until_exit, resume_collector
from inspector.errors import InspectorError

if TYPE_CHECKING:
    from inspector.analysis.report import Report
    from inspector.present.savings import WordedSaving
    from inspector.session.session import Options, Session


def read_trace(path: Path, options: Options) -> Session:
    from inspector.present.safe_text import visible
    from inspector.session.session import Session

    session = Session(path, options)
    keep_until_exit(session)
    with Progress() as progress:
        session.read_all(progress.reading)
    if not session.loader.trace.facts.format:
        raise InspectorError(f"{session.loader.name} is empty")
    if session.loader.remark:
        click.echo(visible(f"inspector: {session.loader.remark}"), err=True)
    if session.loader.unfinished:
        click.echo("inspector: the last line is half-written and was left out", err=True)
    return session


def find_savings(session: Session, report: Report) -> list[WordedSaving]:
    from inspector.present.savings import worded_savings
    from inspector.session.savings_run import savings_of

    # Each replay leaves a whole simulated trace behind.
    resume_collector()
    with Progress() as progress:
        savings = savings_of(report, session.workbench(), lambda: progress.show("replaying what might save"))
    return worded_savings(savings, report)


def report_of(session: Session, *, try_fixes: bool = True) -> Report:
    with Progress() as progress:
        return session.report(try_fixes, progress.simulating)


def read_report(path: Path, options: Options, *, try_fixes: bool = True) -> Report:
    return report_of(read_trace(path, options), try_fixes=try_fixes)
