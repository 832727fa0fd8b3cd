"""Rows of figures that the app, the text output and the HTML page all show, so that they cannot differ."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.memory.search import Found, Presence
from inspector.analysis.report import Report, Summary
from inspector.experiments import Trial
from inspector.model.trace import Turn
from inspector.text import dollars, duration, one_line, percent, plural, short

Rows = list[list[str]]


def size_of(turn: Turn) -> str:
    return "~" * (turn.basis == "estimated") + short(turn.tokens)


def about(figure: str) -> str:
    return figure if figure == "unknown" else f"~{figure}"


def hit_rate_of(summary: Summary) -> str:
    reported = summary.cache_hit_rate
    return about(percent(summary.predicted_hit_rate)) if reported is None else percent(reported)


def cost_of(summary: Summary) -> str:
    return dollars(summary.cost_usd) if summary.basis == "reported" else about(dollars(summary.cost_usd))


def _peak(summary: Summary) -> str:
    return about(short(summary.peak_tokens)) if summary.basis == "estimated" else short(summary.peak_tokens)


def _decisions(summary: Summary) -> str:
    return str(summary.decisions_lost) + f" (+{summary.decisions_unknown} unknown)" * bool(summary.decisions_unknown)


def summary_rows(summary: Summary) -> Rows:
    paid_by = f", mostly paid by {summary.overflow_lane}" if summary.overflow_lane else ""
    predicted = f"{about(percent(summary.predicted_hit_rate))} predicted"
    rows = [
        ["Peak window", f"{_peak(summary)} tokens ({summary.basis})"],
        [
            "Cache hit rate",
            predicted if summary.cache_hit_rate is None else f"{percent(summary.cache_hit_rate)} reported, {predicted}",
        ],
        ["Cost", cost_of(summary)],
        [
            "Overflow",
            f"{summary.overflow_turns:,} of {summary.turns:,} turns ({percent(summary.overflow_rate)}){paid_by}",
        ],
    ]
    if summary.evidence_attribution is not None:
        rows.append(
            [
                "Evidence",
                f"{percent(summary.evidence_attribution)} of answers cite or quote a retrieved source (a text match)",
            ]
        )
    if summary.hit_latency_s and summary.miss_latency_s:
        rows.append(
            [
                "Latency",
                f"{duration(summary.hit_latency_s)} on a hit, {duration(summary.miss_latency_s)} on a miss (medians)",
            ]
        )
    return rows


def side_by_side(one: Summary, other: Summary, predicted: bool) -> Rows:
    """A what-if has no reported figures, so with `predicted` both sides are the model's."""
    pair = (one, other)
    lanes = dict.fromkeys([*one.evicted_tokens, *other.evicted_tokens])
    return [
        ["Peak window", *map(_peak, pair)],
        ["Hit rate", *(about(percent(each.predicted_hit_rate)) if predicted else hit_rate_of(each) for each in pair)],
        ["Cost", *(about(dollars(each.predicted_cost_usd)) if predicted else cost_of(each) for each in pair)],
        ["Decisions lost", *map(_decisions, pair)],
        ["Turns that overflow", *(f"{each.overflow_turns:,}" for each in pair)],
        *([f"Evicted {lane}", *(short(each.evicted_tokens.get(lane, 0)) for each in pair)] for lane in lanes),
    ]


def finding_counts(one: Report, other: Report) -> Rows:
    """For each kind of error or warning, the number of turns that it touches in either."""
    codes = dict.fromkeys(
        finding.code for report in (one, other) for finding in report.findings if finding.severity != "info"
    )
    return [
        [
            code,
            *(
                plural(len({turn for each in report.findings if each.code == code for turn in each.turns}), "turn")
                for report in (one, other)
            ),
        ]
        for code in codes
    ]


def lossless_line(budget: int | None) -> str:
    return (
        f"The smallest budget that loses no decision is about {budget:,} tokens."
        if budget
        else "Every budget tried loses a decision."
    )


TRIAL_HEADINGS = ["Policy", "Budget", "Overflow", "Evicted", "Lost", "Hits", "Cost", ""]


def trial_row(trial: Trial) -> list[str]:
    summary, policy = trial.summary, trial.what_if.resolved()
    return [
        policy.name,
        short(policy.budget) if policy.budget else "own",
        f"{summary.overflow_turns:,}",
        short(sum(summary.evicted_tokens.values())),
        str(summary.decisions_lost) + f"+{summary.decisions_unknown}?" * bool(summary.decisions_unknown),
        about(percent(summary.predicted_hit_rate)),
        about(dollars(summary.predicted_cost_usd)),
        f"needs {short(trial.needed)}" if trial.needed else "loses rules" * trial.loses_rules,
    ]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]))] if rows else []
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def presence_line(report: Report, presence: Presence) -> str:
    first, last = presence.first.number, presence.last.number
    turns = f"turn {first}" if first == last else f"turns {first}-{last}"
    thread = f" of {presence.first.thread.name}" * (len(report.threads) > 1)
    holders = list(dict.fromkeys(report.name(block) for block in presence.blocks[:50]))
    line = f"{turns}{thread}, in {holders[0]}" + f" and {len(holders) - 1} more" * (len(holders) > 1)
    if presence.wording:
        line = f'near match, {line}: "{one_line(presence.wording, 200)}"'
    if presence.left_at is None:
        return f"{line}; still in the window"
    unreadable = " into a summary that cannot be read, so we cannot tell whether it survived" * presence.cannot_tell
    return f"{line}; {presence.left_by} at turn {presence.left_at.number}{unreadable}"


def found_lines(report: Report, found: Found) -> list[str]:
    lines = [presence_line(report, presence) for presence in (*found.present, *found.near)]
    return lines if found.present else ["No window held these exact words.", *lines]
