"""Saving a what-if as a policy file, with a Markdown sheet that explains it."""

from __future__ import annotations

from pathlib import Path

from inspector.analysis.report import Report
from inspector.assembly.engine import step_of
from inspector.assembly.policy import DEFAULT_PRIORITY, Policy, policy_toml
from inspector.errors import InspectorError
from inspector.model.blocks import LANES
from inspector.output import tables
from inspector.text import short


def save_design(path: Path, policy: Policy, recording: Report, what_if: Report) -> Path:
    """Writes the policy and, beside it, the sheet, whose path is returned. Neither replaces a file."""
    sheet = path.with_name(f"{path.stem}.design.md")
    for target in (path, sheet):
        if target.exists():
            raise InspectorError(f"{target} exists; choose another name")
    try:
        path.write_text(policy_toml(policy), encoding="utf-8")
        sheet.write_text(_sheet(policy, recording, what_if), encoding="utf-8")
    except OSError as error:
        raise InspectorError(f"cannot write {error.filename}: {error.strerror}") from None
    return sheet


def _table(rows: list[list[str]]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]


def _sheet(policy: Policy, recording: Report, what_if: Report) -> str:
    if not what_if.turns:
        raise InspectorError("the trace has no turns to design for")
    by_turn = [turn.lanes for turn in what_if.turns]
    peaks = {lane: peak for lane in LANES if (peak := max(lanes[lane] for lanes in by_turn))}
    steps = {lane: step_of(policy, lane) for lane in peaks if lane != "unrecorded"}
    ranks = {
        lane: place if policy.trade else DEFAULT_PRIORITY[lane] for lane, (place, action) in steps.items() if action
    }
    order = sorted(set(ranks.values()))
    rows = [["Lane", "Peak tokens", "Cap", "Trade order", "Action"]]
    for lane, peak in peaks.items():
        traded = [str(order.index(ranks[lane]) + 1), steps[lane][1] or ""] if lane in ranks else ["never", "protected"]
        rows.append([lane, f"{peak:,}", str(policy.caps.get(lane, "none")), *traded])
    last = max(what_if.threads, key=lambda thread: len(thread.turns)).turns[-1]
    lanes = [last.lane_of(placed) for placed in last.window]
    stable = min((turn.change.shared for turn in last.thread.turns if turn.parent), default=last.head_end)
    ends = (
        f"after {stable} blocks and {short(last.window.tokens_before(stable))} tokens, in the {lanes[stable - 1]} lane"
        if stable
        else "before the first block"
    )
    lines = [
        "# Context design",
        "",
        f"Budget {policy.budget or 'as recorded'}, output reserve {policy.reserve or 0}."
        + " A block's declared priority outranks its lane's place below." * (not policy.trade),
        "",
        "## Budget",
        "",
        *_table(rows),
        "",
        "## Layout",
        "",
        " → ".join(dict.fromkeys(lanes)),
        "",
        f"The stable prefix, which no turn changes, ends {ends}.",
        "",
        "## Replayed on the recording",
        "",
        *_table(
            [["", "Recording", "What-if"], *tables.side_by_side(recording.summary, what_if.summary, predicted=True)]
        ),
    ]
    return "\n".join(lines) + "\n"
