"""The commands that print what a trace holds: `report`, `show` and `find`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import find_savings, read_report, read_trace, report_of
from inspector.cli.options import API, JSON, PATH, TRACE, trace_options
from inspector.cli.output import print_json, print_lines
from inspector.session.demos import file_name

if TYPE_CHECKING:
    from inspector.session.session import Options


@click.command()
@click.argument("path", type=TRACE)
@JSON
@click.option("--html", type=PATH, metavar="FILE", help="Also write a self-contained page to share.")
@click.option("--excerpts", is_flag=True, help="Let that page quote the prompts, with credentials masked.")
@click.option("--baseline", type=TRACE, metavar="OLD", help="Set an earlier recording beside this one.")
@trace_options
def report(
    *, path: Path, as_json: bool, html: Path | None, excerpts: bool, baseline: Path | None, options: Options
) -> None:
    """Print a summary and the findings, worst first.

    \b
    Examples:
      inspector report trace.jsonl --html report.html
      inspector report after.jsonl --baseline before.jsonl
    """
    from inspector.present import json_data, terminal

    if excerpts and not html:
        raise click.UsageError("--excerpts goes with --html.")
    session = read_trace(path, options)
    found = report_of(session)
    old = read_trace(baseline, options).recording(try_fixes=False) if baseline else None
    if html:
        from inspector.present.page import write_page

        write_page(html, file_name(path), found, find_savings(session, found), excerpts=excerpts)
    if as_json:
        data = json_data.report_data(found)
        if old:
            data["baseline"] = json_data.summary_data(old.summary)
        print_json(data)
    elif old:
        print_lines(terminal.baseline_lines(file_name(path), old, found))
    else:
        print_lines(terminal.report_lines(file_name(path), found))


@click.command()
@click.argument("path", type=TRACE)
@click.option("--turn", "number", type=int, help="The turn's number; the last one by default.")
@click.option("--request", "api", type=API, help="Print the window as a request body for this API.")
@JSON
@trace_options
def show(*, path: Path, number: int | None, api: str | None, as_json: bool, options: Options) -> None:
    """Print one window, and what changed since its parent turn.

    \b
    Examples:
      inspector show trace.jsonl --turn 14
      inspector show trace.jsonl --turn 14 --budget 8k --request openai
    """
    from inspector.present import json_data, terminal

    session = read_trace(path, options)
    found = report_of(session, try_fixes=False)
    turn = found.turn(number)
    if api:
        from inspector.present.request_lacks import lack_sentences
        from inspector.session.requests import TurnRequests, api_named

        rendered = TurnRequests(session.loader.plain_file, found.trace.facts, turn, api_named(api)).whole()
        print_json(rendered.body)
        for sentence in lack_sentences(rendered.lacks):
            click.echo(sentence, err=True)
    elif as_json:
        print_json(json_data.window_data(found, turn))
    else:
        print_lines(terminal.window_lines(found, turn))


@click.command()
@click.argument("path", type=TRACE)
@click.argument("text")
@JSON
@trace_options
def find(*, path: Path, text: str, as_json: bool, options: Options) -> None:
    """Say when a text was in the window, and how it left.

    Case and spacing are ignored.

    \b
    Example:
      inspector find trace.jsonl "use PostgreSQL"
    """
    from inspector.present import json_data, tables, terminal
    from inspector.present.safe_text import visible

    inspected = read_report(path, options, try_fixes=False)
    found = inspected.find(text)
    if as_json:
        print_json(json_data.found_data(inspected, found))
    else:
        lines = [f'"{text}"', *tables.found_lines(inspected, found)]
        print_lines([*map(visible, lines), *terminal.skipped_lines(inspected)])
