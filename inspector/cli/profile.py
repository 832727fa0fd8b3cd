"""The command that says where the money went."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import read_report
from inspector.cli.options import JSON, PATH, trace_options
from inspector.cli.output import print_json, print_lines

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
@JSON
@trace_options
def profile(
    *, path: Path, by: str, number: int | None, folded: Path | None, excerpts: bool, as_json: bool, options: Options
) -> None:
    """Print where the money went.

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
    report = read_report(path, options, try_fixes=False)
    found = profile_of(report, None if number is None else report.turn(number))
    if folded:
        from inspector.present.export_quoters import export_quoter

        exported = named(report, found, levels, export_quoter(report, excerpts=excerpts))
        profile_text.write_folded(folded, exported.tree)
    shown = named(report, found, levels, Quoter.of(report))
    if as_json:
        print_json(profile_text.profile_data(shown))
    else:
        title = terminal.title_lines(path.name, report)
        print_lines([*title, *profile_text.profile_lines(shown), *terminal.skipped_lines(report)])
