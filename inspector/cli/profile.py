"""The command that says where the money went."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from inspector.cli.loading import find_savings, read_trace, report_of
from inspector.cli.many_sessions import files_named, open_index, read_totals, why_no_sessions
from inspector.cli.options import JSON, PATH, SINCE, TRACE, trace_options
from inspector.cli.output import Progress, print_json, print_lines
from inspector.errors import InspectorError
from inspector.session.demos import file_name

if TYPE_CHECKING:
    from inspector.analysis.cost.profile_tree import Level
    from inspector.session.session import Options


class _Asked(NamedTuple):
    levels: tuple[Level, ...]
    folded: Path | None
    excerpts: bool
    wants_savings: bool
    as_json: bool


@click.command()
@click.argument("paths", metavar="PATH...", type=TRACE, nargs=-1)
@click.option("--all", "of_all", is_flag=True, help="All the sessions of the coding agents on this machine.")
@SINCE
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
    paths: tuple[Path, ...],
    of_all: bool,
    since: float | None,
    by: str,
    number: int | None,
    folded: Path | None,
    excerpts: bool,
    no_savings: bool,
    as_json: bool,
    options: Options,
) -> None:
    """Print where the money went, and what would save most.

    Each block pays for being written and for every turn that reads it, and a reply pays for its output. Several
    paths, a folder or --all give one tree, and savings that are net over all those sessions.

    \b
    Examples:
      inspector profile session.jsonl
      inspector profile session.jsonl --by prompt,tool
      inspector profile session.jsonl --folded cost.folded
      inspector profile --all --since 30d
    """
    from inspector.analysis.cost.profile_tree import levels_from

    if excerpts and not folded:
        raise click.UsageError("--excerpts goes with --folded.")
    if not paths and not of_all:
        raise click.UsageError("Give a PATH, or --all.")
    asked = _Asked(
        levels=levels_from(by),
        folded=folded,
        excerpts=excerpts,
        wants_savings=not (no_savings or number is not None or options.what_if.changes_anything),
        as_json=as_json,
    )
    if not of_all and since is None and len(paths) == 1 and not paths[0].is_dir():
        _profile_one(paths[0], number, asked, options)
    elif number is not None or options.thread:
        raise click.UsageError("--turn and --thread go with one trace, and without --since.")
    else:
        _profile_many(paths, of_all, since, asked, options)


def _profile_one(path: Path, number: int | None, asked: _Asked, options: Options) -> None:
    from inspector.analysis.cost.profile import profile_of
    from inspector.present import profile_text, terminal
    from inspector.present.profile import named
    from inspector.present.wording import Quoter

    session = read_trace(path, options)
    report = report_of(session, try_fixes=False)
    found = profile_of(report, None if number is None else report.turn(number))
    if asked.folded:
        from inspector.present.export_quoters import export_quoter

        exported = named(report, found, asked.levels, export_quoter(report, excerpts=asked.excerpts))
        profile_text.write_folded(asked.folded, exported.tree)
    shown = named(report, found, asked.levels, Quoter.of(report))
    looks_for_savings = asked.wants_savings and bool(found.total_usd)
    savings = find_savings(session, report) if looks_for_savings else []
    if asked.as_json:
        print_json(profile_text.profile_data(shown, savings))
        return
    lines = [*terminal.title_lines(file_name(path), report), *profile_text.profile_lines(shown)]
    if looks_for_savings:
        lines += terminal.saving_lines(savings)
    print_lines([*lines, *terminal.skipped_lines(report)])


def _profile_many(paths: tuple[Path, ...], of_all: bool, since: float | None, asked: _Asked, options: Options) -> None:
    from inspector.index import profiles
    from inspector.index.jobs import Settings, TreeOrder
    from inspector.index.words import short_ids
    from inspector.present.profile_text import write_folded

    index = open_index(Settings(config=options.config, tokenizer=options.tokenizer, root=options.root))
    files = files_named(paths, of_all=of_all)
    totals = read_totals(index, files, since, named=paths)
    if not totals.sessions:
        raise InspectorError(why_no_sessions(totals))
    what_if = options.what_if if options.what_if.changes_anything else None
    order = TreeOrder(levels=asked.levels, what_if=what_if, excerpts=asked.excerpts)
    with Progress() as progress:
        found = profiles.profile_of_all(
            index,
            totals,
            order,
            with_export=asked.folded is not None,
            with_savings=asked.wants_savings,
            on_progress=progress.replaying,
        )
    if asked.folded and found.exported:
        write_folded(asked.folded, found.exported)
    if asked.as_json:
        print_json(profiles.profile_data(found))
    else:
        print_lines(profiles.profile_lines(found, short_ids(files)))
