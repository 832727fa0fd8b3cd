"""`inspector simulate`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from inspector.cli.loading import read_trace
from inspector.cli.options import JSON, PATH, TRACE, trace_options
from inspector.cli.output import Progress, print_json, print_lines
from inspector.cli.process import resume_collector
from inspector.session.demos import file_name

if TYPE_CHECKING:
    from inspector.analysis.report import Report
    from inspector.assembly.what_if import WhatIf
    from inspector.session.session import Options, Session
    from inspector.simulation.experiments import Trial


@click.command()
@click.argument("path", type=TRACE)
@click.option("--compare", is_flag=True, help="Try every policy at this budget.")
@click.option("--sweep", is_flag=True, help="Try this policy at a range of budgets.")
@click.option(
    "--save", type=PATH, metavar="FILE", help="Write the what-if as a policy file, with a design sheet beside it."
)
@JSON
@trace_options
def simulate(*, path: Path, compare: bool, sweep: bool, save: Path | None, as_json: bool, options: Options) -> None:
    """Set the recording beside a what-if.

    \b
    Examples:
      inspector simulate trace.jsonl --budget 150k --max-result 5k
      inspector simulate trace.jsonl --budget 60k --compare
      inspector simulate trace.jsonl --fix move-volatile
    """
    from msgspec.structs import replace

    from inspector.assembly.policy import AS_RECORDED
    from inspector.present import json_data, tables, terminal, what_if_text
    from inspector.present.design_sheet import save_design
    from inspector.present.safe_text import visible
    from inspector.simulation import experiments

    session = read_trace(path, options)
    what_if = options.what_if
    if not what_if.changes_anything:
        what_if = replace(what_if, policy=AS_RECORDED)
    recording = session.recording(try_fixes=False)
    with Progress() as progress:
        result = session.simulate(what_if, progress.simulating)
    # Beside a study, that the starting point changes nothing is no news.
    shown = replace(result, no_effect=()) if compare or sweep else result
    lines = list(terminal.what_if_lines(file_name(path), recording, shown))
    data: json_data.Data = {"baseline": json_data.summary_data(recording.summary)}
    if compare:
        trials = _run_trials(experiments.compare, session, what_if)
        data["compare"] = json_data.trials_data(trials)
        lines += ["", *terminal.trial_lines(trials)]
    if sweep:
        trials = _run_trials(experiments.sweep, session, what_if)
        trials.sort(key=lambda trial: trial.what_if.budget or 0)
        data["sweep"] = json_data.trials_data(trials)
        data["smallest_lossless_budget"] = experiments.smallest_lossless(trials)
        best = experiments.cheapest(trials, recording.summary.cost_usd)
        data["cheapest_budget"] = best.what_if.budget if best else None
        lines += ["", *terminal.trial_lines(trials), ""]
        lines += [what_if_text.cheapest_line(trials, recording), tables.lossless_line(trials)]
    if save:
        sheet = save_design(save, what_if.resolved(), recording, result)
        lines += ["", visible(f"Wrote {save} and {sheet}.")]
    if as_json:
        print_json(json_data.report_data(result) | data)
    elif compare or sweep:
        print_lines(lines)
    else:
        print_lines([*lines, *terminal.finding_lines(result)])


def _run_trials(
    experiment: Callable[[Callable[[WhatIf], Report], WhatIf], Iterable[Trial]], session: Session, what_if: WhatIf
) -> list[Trial]:
    from inspector.present.safe_text import visible
    from inspector.present.tables import describe_what_if

    # Each trial leaves a whole simulated trace behind.
    resume_collector()
    with Progress() as progress:

        def replay(each: WhatIf) -> Report:
            progress.show(visible(f"simulating {describe_what_if(each)}"))
            return session.simulate(each)

        return list(experiment(replay, what_if))
