"""`inspector check`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import read_report
from inspector.cli.options import JSON, TRACE, Tokens, trace_options
from inspector.cli.output import print_json, print_lines

if TYPE_CHECKING:
    from inspector.session.session import Options


@click.command()
@click.argument("path", type=TRACE)
@click.option("--stable-prefix", is_flag=True, help="No turn changes earlier content.")
@click.option(
    "--min-hit-rate",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="The reported cache hit rate is at least X, from 0 to 1.",
)
@click.option("--no-stale", is_flag=True, help="No source is past its invalidation condition.")
@click.option(
    "--keep",
    multiple=True,
    metavar="TEXT",
    help="Once in a window, the text stays to the end of its thread. Repeatable.",
)
@click.option("--max-tokens", type=Tokens(0), help="No window is larger.")
@click.option("--allow", multiple=True, metavar="CODE", help="A finding that is meant, such as compaction. Repeatable.")
@JSON
@trace_options
def check(
    *,
    path: Path,
    stable_prefix: bool,
    min_hit_rate: float | None,
    no_stale: bool,
    keep: tuple[str, ...],
    max_tokens: int | None,
    allow: tuple[str, ...],
    as_json: bool,
    options: Options,
) -> None:
    """Assert, for CI, that a problem is fixed.

    With no assertion, any error-level finding fails. Exits 1 on a failure, and 2 if the trace cannot answer.

    \b
    Example:
      inspector check trace.jsonl --stable-prefix --min-hit-rate 0.8 --keep "use PostgreSQL"
    """
    from inspector.present import json_data, terminal
    from inspector.present.checks import Assertions, run_checks

    asked = Assertions(
        stable_prefix=stable_prefix,
        min_hit_rate=min_hit_rate,
        no_stale=no_stale,
        keep=keep,
        max_tokens=max_tokens,
        allow=allow,
    )
    report = read_report(path, options, try_fixes=False)
    checks = run_checks(report, asked)
    if as_json:
        print_json(json_data.checks_data(report, checks))
    else:
        print_lines(
            [*map(terminal.check_line, checks), *terminal.config_lines(report), *terminal.skipped_lines(report)]
        )
    statuses = {each.status for each in checks}
    if "fail" in statuses:
        sys.exit(1)
    if "unknown" in statuses:
        sys.exit(2)
