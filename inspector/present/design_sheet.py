"""Saving a what-if as a policy file, with a Markdown sheet that explains it."""

from __future__ import annotations

import re
from pathlib import Path

from msgspec.structs import replace

from inspector.analysis.report import Report
from inspector.assembly.engine import step_of
from inspector.assembly.policy import DEFAULT_PRIORITY, GROUPS, Policy, policy_toml
from inspector.errors import InspectorError
from inspector.model.agents import agent_of
from inspector.model.blocks import LANES, Lane
from inspector.model.content import content_key
from inspector.model.names import is_name_digest, name_digest
from inspector.present import tables
from inspector.present.export_file import check_target, write_whole
from inspector.present.export_quoters import export_quoter
from inspector.present.figures import short
from inspector.present.secrets import masked
from inspector.simulation.own_manner import own_manner

# A file's first line holds a digest of the rest, so that one which the user has edited is never replaced.
_STAMP = "Written by context-inspector ({digest:016x})"
_POLICY_COMMENT = f"# {_STAMP}"
_SHEET_COMMENT = f"<!-- {_STAMP} -->"
_PLAIN_ID = re.compile(r"[\w.:/#-]{1,40}")
# How a coding agent makes room, in the terms of a policy.
_LIKE_AN_AGENT = Policy(
    name="compact", trade=(GROUPS,), protect=("system", "tools", "memory"), actions=dict.fromkeys(GROUPS, "compact")
)


def save_design(path: Path, policy: Policy, recording: Report, what_if: Report) -> Path:
    """Writes the policy and, beside it, the sheet, whose path is returned."""
    check_target(path, lambda text: _is_as_stamped(_POLICY_COMMENT, text))
    if path.exists() and not path.is_file():
        raise InspectorError(f"{path} is a pipe or a device, so no design sheet can go beside it; name a file")
    sheet = path.with_name(f"{path.stem}.design.md")
    check_target(sheet, lambda text: _is_as_stamped(_SHEET_COMMENT, text))
    sheet_text = _sheet(policy, recording, what_if)
    write_whole(path, _stamped(_POLICY_COMMENT, policy_toml(_without_text(policy, recording))))
    write_whole(sheet, _stamped(_SHEET_COMMENT, sheet_text))
    return sheet


def _stamped(comment: str, body: str) -> str:
    return f"{comment.format(digest=content_key(body))}\n{body}"


def _is_as_stamped(comment: str, text: str) -> bool:
    return text == _stamped(comment, text.partition("\n")[2])


def _without_text(policy: Policy, recording: Report) -> Policy:
    """With a digest in place of each name in `pin` and `drop` that is, or may be, made from a block's text."""
    if not policy.pin and not policy.drop:
        return policy
    quoter = export_quoter(recording, excerpts=False)
    blocks = [each.block for thread in recording.trace.threads.values() for each in thread.residencies]
    harmless = set(map(quoter.name, blocks))
    # The agent's own code names its blocks by id, and whoever edits the policy needs to read those.
    harmless.update(block.id for block in blocks if block.id and _is_plain_id(block.id, block.text))

    def saved(name: str) -> str:
        return name if name in harmless or is_name_digest(name) else name_digest(name)

    return replace(policy, pin=tuple(map(saved, policy.pin)), drop=tuple(map(saved, policy.drop)))


def _is_plain_id(block_id: str, text: str) -> bool:
    return bool(_PLAIN_ID.fullmatch(block_id)) and not text.startswith(block_id) and masked(block_id) == block_id


def _sheet(policy: Policy, recording: Report, what_if: Report) -> str:
    if not what_if.turns:
        raise InspectorError("the trace has no turns to design for")
    opening = f"Budget {policy.budget or 'as recorded'}, output reserve {policy.reserve or 0}."
    if policy.imitates == "as-recorded":
        opening += " Room is made in the recording's own way."
    elif not policy.trade:
        opening += " A block's declared priority outranks its lane's place below."
    if policy.max_result:
        opening += f" Tool results are cut to {policy.max_result:,} tokens."
    if policy.fixes:
        opening += f" Fixes: {', '.join(policy.fixes)}."
    figures = tables.side_by_side(recording.summary, what_if.summary, predicted=True)
    sections = [
        "# Context design",
        opening,
        "## Budget",
        _table(["Lane", "Peak tokens", "Cap", "Trade order", "Action"], _lane_rows(_rules(policy, recording), what_if)),
        "## Layout",
        _layout(what_if),
        "## Replayed on the recording",
        _table(["", "Recording", "What-if"], figures),
    ]
    return "\n\n".join(sections) + "\n"


def _rules(policy: Policy, recording: Report) -> Policy:
    """The policy whose trade order describes the replay."""
    if policy.imitates and agent_of(recording.trace):
        return _LIKE_AN_AGENT
    if policy.imitates == "as-recorded":
        return own_manner(recording.trace, recording.budgets, policy).policy
    return policy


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
