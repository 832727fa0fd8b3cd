"""`inspector probe`: ask a model what it can still read in a window."""

from __future__ import annotations

import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inspector.cli import process
from inspector.cli.loading import read_trace, report_of
from inspector.cli.options import API, JSON, TRACE, Tokens, trace_options
from inspector.cli.output import Progress, print_json, print_lines
from inspector.config import ProbeSettings
from inspector.errors import InspectorError
from inspector.present.safe_text import visible

if TYPE_CHECKING:
    from inspector.probe.probing import Probe
    from inspector.probe.results import Outcome, Plan
    from inspector.session.session import Options


@click.command()
@click.argument("path", type=TRACE)
@click.option("--ask", required=True, metavar="TEXT", help="The question to add to the window.")
@click.option("--expect", required=True, metavar="TEXT", help="What a right answer holds, in any case and spacing.")
@click.option("--endpoint", metavar="URL", help="The base URL, as the API's own SDK takes it.")
@click.option("--model", metavar="NAME", help="The model to ask.")
@click.option("--api", type=API, help="The endpoint's API; openai by default.")
@click.option("--key-env", metavar="NAME", help="The variable that holds the key, if not the API's usual one.")
@click.option("--yes", is_flag=True, help="Send without asking first.")
@click.option("--turn", "number", type=int, help="The turn's number; the last one by default.")
@click.option("--over-turns", is_flag=True, help="Find the turn from which the answer is wrong.")
@click.option("--positions", type=int, metavar="N", help="Plant a fact at N depths, and chart its recall.")
@click.option("--plant", metavar="TEXT", help="The fact to plant.")
@click.option("--blame", is_flag=True, help="Find the blocks without which the expected text leaves the answer.")
@click.option("--fact", metavar="TEXT", help="The window's words that the answer rests on; by default the expected.")
@click.option("--control", is_flag=True, help="Check a single right answer by asking again without the fact.")
@click.option("--repeat", type=int, metavar="N", help="Ask each request N times, for rates with intervals.")
@click.option("--max-tokens", type=Tokens(1), help="The limit on each answer; 1024 by default.")
@click.option("--temperature", type=float, help="By default the endpoint's own.")
@click.option("--timeout", type=float, metavar="SECONDS", help="For each try of a call; 300 by default.")
@JSON
@trace_options
def probe(
    *,
    path: Path,
    number: int | None,
    endpoint: str | None,
    model: str | None,
    api: str | None,
    key_env: str | None,
    yes: bool,
    as_json: bool,
    options: Options,
    **asked: Any,
) -> None:
    """Ask a model what it can still read in a window.

    This sends the window to the endpoint that you name. It first states the calls, tokens and cost, and asks.

    \b
    Example:
      inspector probe trace.jsonl --ask "Which database did we choose?" \\
        --expect PostgreSQL --over-turns \\
        --endpoint https://api.openai.com/v1 --model gpt-5-mini
    """
    from inspector.present.wording import Quoter
    from inspector.probe import wording
    from inspector.probe.endpoint import endpoint_from
    from inspector.probe.probing import Probe
    from inspector.probe.question import Question
    from inspector.probe.verdicts import verdict

    question = Question(**{name: value for name, value in asked.items() if value is not None})
    target = endpoint_from(ProbeSettings(endpoint=endpoint, model=model, api=api, key_env=key_env))
    session = read_trace(path, options)
    report = report_of(session, try_fixes=False)
    file = session.loader.plain_file
    planned = Probe(file, report, report.turn(number), question=question, endpoint=target, config=options.config)
    _confirm(planned.plan, yes=yes)
    outcome = _run(planned)
    if as_json:
        print_json(wording.outcome_data(outcome, Quoter.of(report)))
    else:
        print_lines(map(visible, wording.outcome_lines(outcome, Quoter.of(report))))
    if outcome.interrupted:
        raise KeyboardInterrupt
    if outcome.result.conclusion == "undecided":
        if as_json:
            raise InspectorError(verdict(outcome))
        sys.exit(process.BAD_INPUT)


def _confirm(plan: Plan, *, yes: bool) -> None:
    from inspector.probe.wording import plan_lines

    for line in plan_lines(plan):
        click.echo(visible(line), err=True)
    if yes:
        return
    if sys.stdin is None or not sys.stdin.isatty() or not sys.stderr.isatty():
        raise InspectorError("nothing was sent: there is no terminal to ask on; add --yes to go ahead")
    with suppress(click.Abort):
        if click.confirm("Send?", err=True):
            return
    raise InspectorError("nothing was sent")


def _run(planned: Probe) -> Outcome:
    process.resume_collector()
    numbers = count(1)
    with Progress(after=0) as progress:

        def show_next(*_: object) -> None:
            most = planned.plan.calls
            progress.show(f"asking: call {min(next(numbers), most)} of at most {most}")

        show_next()
        return planned.run(show_next)
