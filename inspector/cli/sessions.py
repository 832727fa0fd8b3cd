"""`inspector sessions`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli import process
from inspector.cli.many_sessions import files_named, open_index, read_totals, why_no_sessions
from inspector.cli.options import CONFIG, JSON, ROOT, SINCE, TOKENIZER, TRACE
from inspector.cli.output import Progress, print_json, print_lines

if TYPE_CHECKING:
    from inspector.index.savings import Savings
    from inspector.index.sessions import Index
    from inspector.index.totals import Grouping, Totals

_ROWS = 20


@click.command()
@click.argument("folders", metavar="[FOLDER]...", type=TRACE, nargs=-1)
@SINCE
@click.option(
    "--by",
    "grouping",
    type=click.Choice(["project", "model", "day", "agent"], case_sensitive=False),
    help="Show all the spend of this kind.",
)
@click.option("--savings", "wants_savings", is_flag=True, help="Also replay the changes that might save.")
@click.option("--limit", type=click.IntRange(0), default=_ROWS, show_default=True, help="Rows of text; 0 is all.")
@JSON
@ROOT
@TOKENIZER
@CONFIG
def sessions(
    *,
    folders: tuple[Path, ...],
    since: float | None,
    grouping: Grouping | None,
    wants_savings: bool,
    limit: int,
    as_json: bool,
    root: Path | None,
    tokenizer: str | None,
    config: Path | None,
) -> None:
    """Print all sessions, their spend and their costliest findings.

    With no FOLDER, they are those of the coding agents on this machine. Each call counts once, at API prices.

    \b
    Examples:
      inspector sessions --since 30d
      inspector sessions --by day --json
    """
    from inspector.config import load_config
    from inspector.index.jobs import Settings
    from inspector.index.words import short_ids

    process.prepare()
    index = open_index(Settings(config=load_config(config), tokenizer=tokenizer, root=root))
    files = files_named(folders, of_all=not folders)
    totals = read_totals(index, files, since, named=folders)
    config = index.settings.config.path
    now = time.time()
    if as_json:
        from inspector.index import json_data

        data = json_data.sessions_data(totals, config, grouping or "project", now)
        print_json(data | json_data.savings_data(_find_savings(index, totals)) if wants_savings else data)
        return
    if not totals.sessions:
        print_lines([why_no_sessions(totals)])
        return
    from inspector.index import text

    ids = short_ids(files)
    print_lines(
        [
            *text.title_lines(totals, config),
            *text.note_lines(totals),
            *text.spend_lines(totals, grouping),
            *text.finding_lines(totals, ids),
            *text.session_lines(totals, ids, now, limit or None),
        ]
    )
    if wants_savings:
        print_lines(text.saving_lines(_find_savings(index, totals), ids))
    elif totals.sums.cost_usd:
        print_lines(text.pointer_lines(of_all=not folders))


def _find_savings(index: Index, totals: Totals) -> Savings:
    from inspector.index.savings import net_savings, replayed

    replays = []
    with Progress() as progress:
        for each in replayed(index, totals):
            replays.append(each)
            progress.replaying(len(replays) / len(totals.sessions))
    return net_savings(replays)
