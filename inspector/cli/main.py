"""The commands. Each imports what it needs when it runs, so that `--help` and completion are instant."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inspector.cli.options import PATH, Progress, Tokens, read_report, read_trace, trace_options
from inspector.errors import InspectorError
from inspector.samples import DEMOS, demo_path
from inspector.text import crash_report, visible

if TYPE_CHECKING:
    from inspector.analysis.report import Report
    from inspector.assembly.what_if import WhatIf
    from inspector.session import Options

_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")


class _Commands(click.Group):
    """Anything that is not a command is a trace to open."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and (not args or args[0] not in (*self.commands, "-h", "--help", "--version")):
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        return super().shell_complete(ctx, incomplete) or PATH.shell_complete(ctx, click.Argument(["path"]), incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InspectorError as error:
            click.echo(f"inspector: {visible(str(error))}", err=True)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            sys.exit(141)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            click.echo(crash_report(error), err=True)
        sys.exit(2)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}, subcommand_metavar="[PATH] | COMMAND ..."
)
@click.version_option(package_name="context-inspector")
def main() -> None:
    """See what is in an agent's context window, what broke its cache, what went stale and what it forgot.

    \b
    Examples:
      inspector demo                     look around a bundled trace
      inspector                          pick a Claude Code, Codex or pi session
      inspector trace.jsonl              follow a trace as it grows
      inspector report trace.jsonl       print what is wrong with it
      inspector record -o trace.jsonl -- python agent.py

    Exit codes: 0 done, 1 an assertion failed, 2 bad usage, unreadable input or no answer.
    """


def run() -> None:
    """The console script. It leaves without freeing a large trace object by object, which is slow."""
    try:
        main(prog_name="inspector")
    except SystemExit as ended:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(ended.code if isinstance(ended.code, int) else 0)


def _print(lines: Iterable[str]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)


def _print_json(data: object) -> None:
    from inspector.output.data import to_json

    click.echo(to_json(data), nl=False)


@main.command("open")
@click.argument("path", type=PATH, required=False)
@trace_options
def open_app(path: Path | None, options: Options) -> None:
    """Open the app on a trace (the default command).

    A folder, or no path, opens the session picker.

    \b
    Example:
      inspector trace.jsonl --budget 60k
    """
    from inspector.tui import app

    sys.exit(app.run(path, options))


@main.command()
@click.argument("name", type=click.Choice(list(DEMOS), case_sensitive=False), default="r1")
@trace_options
def demo(name: str, options: Options) -> None:
    """Open the app on a bundled, synthetic trace.

    r1 has a low cache hit rate, r2 stale answers, r3 a lost decision, and healthy nothing wrong.

    \b
    Example:
      inspector demo r3
    """
    from inspector.tui import app

    sys.exit(app.run(demo_path(name), options))


@main.command()
@click.argument("path", type=PATH)
@_JSON
@click.option("--html", type=PATH, metavar="FILE", help="Also write a self-contained page to share.")
@click.option("--baseline", type=PATH, metavar="OLD", help="Set an earlier recording beside this one.")
@trace_options
def report(path: Path, as_json: bool, html: Path | None, baseline: Path | None, options: Options) -> None:
    """Print a summary and the findings, worst first.

    \b
    Examples:
      inspector report trace.jsonl --html report.html
      inspector report after.jsonl --baseline before.jsonl
    """
    from inspector.output import data, tables, terminal

    found = read_report(path, options)
    old = read_trace(baseline, options).recording() if baseline else None
    if html:
        from inspector.output.page import write_page

        write_page(html, path, found, keep=baseline)
    if as_json:
        _print_json(data.report_data(found) | ({"baseline": old.summary._asdict()} if old else {}))
    elif old:
        rows = tables.side_by_side(old.summary, found.summary, predicted=found.trace.what_if is not None)
        rows += tables.finding_counts(old, found)
        _print(
            [
                terminal.title(path.name, found),
                "",
                *terminal.table([["", "Baseline", "This trace"], *rows], True),
                *terminal.finding_lines(found),
            ]
        )
    else:
        _print(terminal.report_lines(path.name, found))


@main.command()
@click.argument("path", type=PATH)
@click.option("--turn", "number", type=int, help="The turn's number; the last one by default.")
@_JSON
@trace_options
def show(path: Path, number: int | None, as_json: bool, options: Options) -> None:
    """Print one window, and what changed since its parent turn.

    \b
    Example:
      inspector show trace.jsonl --turn 14
    """
    from inspector.output import data, terminal

    found = read_report(path, options, try_fixes=False)
    turn = found.turn(number)
    if as_json:
        _print_json(data.window_data(found, turn))
    else:
        _print(terminal.window_lines(found, turn))


@main.command()
@click.argument("path", type=PATH)
@click.argument("text")
@_JSON
@trace_options
def find(path: Path, text: str, as_json: bool, options: Options) -> None:
    """Say when a text was in the window, and how it left.

    Case and spacing are ignored.

    \b
    Example:
      inspector find trace.jsonl "use PostgreSQL"
    """
    from inspector.output import data, tables, terminal

    inspected = read_report(path, options, try_fixes=False)
    found = inspected.find(text)
    if as_json:
        _print_json(data.found_data(inspected, found))
    else:
        _print(
            [*map(visible, [f'"{text}"', *tables.found_lines(inspected, found)]), *terminal.skipped_lines(inspected)]
        )


@main.command()
@click.argument("path", type=PATH)
@click.option("--compare", is_flag=True, help="Try every policy at this budget.")
@click.option("--sweep", is_flag=True, help="Try this policy at a range of budgets.")
@click.option(
    "--save", type=PATH, metavar="FILE", help="Write the what-if as a policy file, with a design sheet beside it."
)
@_JSON
@trace_options
def simulate(path: Path, compare: bool, sweep: bool, save: Path | None, as_json: bool, options: Options) -> None:
    """Set the recording beside a what-if.

    \b
    Examples:
      inspector simulate trace.jsonl --budget 60k --policy compact
      inspector simulate trace.jsonl --budget 60k --compare
      inspector simulate trace.jsonl --fix move-volatile
    """
    from inspector import experiments
    from inspector.assembly.policy import POLICIES
    from inspector.output import data, tables, terminal

    session = read_trace(path, options)
    what_if = (
        options.what_if if options.what_if.changes_anything else options.what_if._replace(policy=POLICIES["priority"])
    )
    with Progress() as progress:
        recording, result = session.recording(try_fixes=False), session.simulate(what_if, progress.simulating)
    printed = data.report_data(result) | {"baseline": recording.summary._asdict()} if as_json else {}
    rows = tables.side_by_side(recording.summary, result.summary, predicted=True)
    lines = [terminal.title(path.name, result), "", *terminal.table([["", "Recording", "What-if"], *rows], True)]
    with Progress() as progress:

        def replay(each: WhatIf) -> Report:
            progress.show(f"simulating {each.describe()[:28]}")
            return session.simulate(each)

        if compare:
            trials = list(experiments.compare(replay, what_if))
            printed["compare"] = data.trials_data(trials)
            lines += ["", *terminal.trial_lines(trials)]
        if sweep:
            trials = sorted(experiments.sweep(replay, what_if), key=lambda trial: trial.what_if.budget or 0)
            smallest = experiments.smallest_lossless(trials)
            printed |= {"sweep": data.trials_data(trials), "smallest_lossless_budget": smallest}
            lines += ["", *terminal.trial_lines(trials), "", tables.lossless_line(smallest)]
    if save:
        from inspector.output.design_sheet import save_design

        lines += ["", visible(f"Wrote {save} and {save_design(save, what_if.resolved(), recording, result)}.")]
    if as_json:
        _print_json(printed)
    else:
        _print(lines if compare or sweep else [*lines, *terminal.finding_lines(result)])


@main.command()
@click.argument("path", type=PATH)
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
@_JSON
@trace_options
def check(
    path: Path,
    stable_prefix: bool,
    min_hit_rate: float | None,
    no_stale: bool,
    keep: tuple[str, ...],
    max_tokens: int | None,
    as_json: bool,
    options: Options,
) -> None:
    """Assert, for CI, that a problem is fixed.

    With no assertion, any error-level finding fails. Exits 1 on a failure, and 2 if the trace cannot answer.

    \b
    Example:
      inspector check trace.jsonl --stable-prefix --min-hit-rate 0.8 --keep "use PostgreSQL"
    """
    from inspector.analysis.checks import run_checks
    from inspector.output import terminal

    found = read_report(path, options, try_fixes=False)
    checks = run_checks(
        found, stable=stable_prefix, hit_rate=min_hit_rate, fresh=no_stale, kept=keep, tokens=max_tokens
    )
    if as_json:
        _print_json({"checks": [each._asdict() for each in checks]})
    else:
        _print([*map(terminal.check_line, checks), *terminal.skipped_lines(found)])
    statuses = {each.status for each in checks}
    sys.exit(1 if "fail" in statuses else 2 if "unknown" in statuses else 0)


@main.command(context_settings={"allow_interspersed_args": False})
@click.option("-o", "--output", type=PATH, required=True, metavar="FILE", help="The request log to append to.")
@click.option(
    "--upstream", multiple=True, metavar="[NAME=]URL", help="Forward here instead; NAME is anthropic, openai or gemini."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Listen on this port; any free one by default.",
)
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
def record(output: Path, upstream: tuple[str, ...], port: int, command: tuple[str, ...]) -> None:
    """Write a request log of any program's model calls.

    With no command, it serves and prints the variables to export.

    \b
    Example:
      inspector record -o trace.jsonl -- python agent.py
    """
    from inspector.record import command as recording

    sys.exit(recording.record(output, command, upstream, port))
