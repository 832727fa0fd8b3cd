"""The command that says where the money went."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import find_savings, read_trace, report_of
from inspector.cli.options import JSON, PATH, trace_options
from inspector.cli.output import print_json, print_lines
from inspector.session.demos import file_name

if TYPE_CHECKING:
    from inspector.session.session import Options


@click.command()
@click.argument("path", type=PATH)
@click.option(
    "--by",
    default="lane,tool,source",
    show_default=True,
    metavar="LEVELS",
    help="Group by any of lane, tool, source and prompt, in this order.",
)
@click.option("--turn", "number", type=int, help="Only this turn's window and reply.")
@click.option("--folded", type=PATH, metavar="FILE", help="Also write stacks for flamegraph.pl or speedscope.")
@click.option("--excerpts", is_flag=True, help="Let that file name commands and prompts, with credentials masked.")
@click.option("--no-savings", is_flag=True, help="Do not replay the changes that might save.")
@JSON
@trace_options
def profile(
    *,
    path: Path,
    by: str,
    number: int | None,
    folded: Path | None,
    excerpts: bool,
    no_savings: bool,
    as_json: bool,
    options: Options,
) -> None:
    """Print where the money went, and what would save most.

    Each block pays for being written and for every turn that reads it, and a reply pays for its output.

    \b
    Examples:
      inspector profile session.jsonl
      inspector profile session.jsonl --by prompt,tool
      inspector profile session.jsonl --folded cost.folded
    """
    from inspector.analysis.cost.profile import profile_of
    from inspector.analysis.cost.profile_tree import levels_from
    from inspector.present import profile_text, terminal
    from inspector.present.profile import named
    from inspector.present.wording import Quoter

    if excerpts and not folded:
        raise click.UsageError("--excerpts goes with --folded.")
    levels = levels_from(by)
    session = read_trace(path, options)
    report = report_of(session, try_fixes=False)
    found = profile_of(report, None if number is None else report.turn(number))
    if folded:
        from inspector.present.export_quoters import export_quoter

        exported = named(report, found, levels, export_quoter(report, excerpts=excerpts))
        profile_text.write_folded(folded, exported.tree)
    shown = named(report, found, levels, Quoter.of(report))
    looks_for_savings = bool(found.total_usd) and not (no_savings or found.turn or report.what_if)
    savings = find_savings(session, report) if looks_for_savings else []
    if as_json:
        print_json(profile_text.profile_data(shown, savings))
        return
    lines = [*terminal.title_lines(file_name(path), report), *profile_text.profile_lines(shown)]
    if looks_for_savings:
        lines += terminal.saving_lines(savings)
    print_lines([*lines, *terminal.skipped_lines(report)])
