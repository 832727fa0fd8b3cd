"""Saving a what-if as a policy file, with a Markdown sheet that explains it."""

from __future__ import annotations

from pathlib import Path

from inspector.analysis.report import Report
from inspector.assembly.engine import step_of
from inspector.assembly.policy import DEFAULT_PRIORITY, Policy, policy_toml
from inspector.errors import InspectorError
from inspector.model.blocks import LANES, Lane
from inspector.present import tables
from inspector.present.figures import short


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


def _sheet(policy: Policy, recording: Report, what_if: Report) -> str:
    if not what_if.turns:
        raise InspectorError("the trace has no turns to design for")
    opening = f"Budget {policy.budget or 'as recorded'}, output reserve {policy.reserve or 0}."
    if not policy.trade:
        opening += " A block's declared priority outranks its lane's place below."
    figures = tables.side_by_side(recording.summary, what_if.summary, predicted=True)
    sections = [
        "# Context design",
        opening,
        "## Budget",
        _table(["Lane", "Peak tokens", "Cap", "Trade order", "Action"], _lane_rows(policy, what_if)),
        "## Layout",
        _layout(what_if),
        "## Replayed on the recording",
        _table(["", "Recording", "What-if"], figures),
    ]
    return "\n\n".join(sections) + "\n"


def _table(headings: list[str], rows: tables.Rows) -> str:
    rule = ["---"] * len(headings)
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))


def _lane_rows(policy: Policy, what_if: Report) -> tables.Rows:
    by_turn = [turn.lanes for turn in what_if.turns]
    peaks = {lane: peak for lane in LANES if (peak := max(lanes[lane] for lanes in by_turn))}
    ranks: dict[Lane, float] = {}
    actions: dict[Lane, str] = {}
    caps: dict[Lane, str] = {}
    for lane in peaks:
        if lane == "unrecorded":
            continue  # No policy can name it.
        caps[lane] = str(policy.caps.get(lane, "none"))
        place, action = step_of(policy, lane)
        if action:
            ranks[lane] = place if policy.trade else DEFAULT_PRIORITY[lane]
            actions[lane] = action
    order = sorted(set(ranks.values()))
    rows = []
    for lane, peak in peaks.items():
        traded = str(order.index(ranks[lane]) + 1) if lane in ranks else "never"
        rows.append([lane, f"{peak:,}", caps.get(lane, "none"), traded, actions.get(lane, "protected")])
    return rows


def _layout(what_if: Report) -> str:
    """The order of lanes in the longest thread, and where its stable prefix ends."""
    turns = max((what_if.trace.threads[thread].turns for thread in what_if.threads), key=len)
    last = turns[-1]
    lanes = [last.lane_of(placed) for placed in last.window]
    stable = min((turn.change.shared for turn in turns if turn.parent), default=last.head_end)
    ends = "before the first block"
    if stable:
        tokens = short(last.window.tokens_before(stable))
        ends = f"after {stable} blocks and {tokens} tokens, in the {lanes[stable - 1]} lane"
    return f"{' → '.join(dict.fromkeys(lanes))}\n\nThe stable prefix, which no turn changes, ends {ends}."
