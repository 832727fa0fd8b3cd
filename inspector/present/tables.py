"""Rows of figures that the app, the text output and the HTML page all show, so that they cannot differ."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.report import Report
from inspector.analysis.search import Found, Presence
from inspector.analysis.summary import Summary
from inspector.assembly.what_if import WhatIf
from inspector.model.turns import Turn
from inspector.present.catalogue.cost import gap_sentences, split_sentence
from inspector.present.figures import about, dollars, duration, percent, plural, short
from inspector.present.lanes import LABELS
from inspector.present.wording import Quoter
from inspector.simulation.experiments import Trial, smallest_lossless, tracks_decisions

Rows = list[list[str]]

COST_GAP = "Cost gap"
TRIAL_HEADINGS = ["Policy", "Budget", "Making room", "Evicted", "Decisions lost", "Hit rate", "Cost", ""]
# Naming every block of a common phrase would take long, and only the first name and a count are shown.
_HOLDERS_NAMED = 50
_NEAR_MATCH_WIDTH = 200


def size_of(turn: Turn) -> str:
    return about(short(turn.tokens), turn.basis == "estimated")


def hit_rate_of(summary: Summary) -> str:
    if summary.cache_hit_rate is None:
        return _predicted_hit_rate(summary)
    return percent(summary.cache_hit_rate)


def cost_of(summary: Summary) -> str:
    return about(dollars(summary.cost_usd), summary.basis != "reported")


def _predicted_hit_rate(summary: Summary) -> str:
    return about(percent(summary.predicted_hit_rate))


def _peak(summary: Summary) -> str:
    return about(short(summary.peak_tokens), summary.basis == "estimated")


def _decisions(summary: Summary) -> str:
    if summary.decisions_unknown:
        return f"{summary.decisions_lost} (+{summary.decisions_unknown} unknown)"
    return str(summary.decisions_lost)


def describe_what_if(what_if: WhatIf) -> str:
    policy = what_if.resolved()
    parts = []
    if policy.budget:
        parts.append(f"budget {short(policy.budget)}")
    if policy.reserve:
        parts.append(f"reserve {short(policy.reserve)}")
    if what_if.is_budgeted:
        parts.append(policy.name)
    if policy.pin:
        parts.append(f"{len(policy.pin)} pinned")
    if policy.drop:
        parts.append(f"{len(policy.drop)} dropped")
    if policy.max_result:
        parts.append(f"results cut to {short(policy.max_result)}")
    return ", ".join([*parts, *policy.fixes])


def summary_rows(report: Report, quoter: Quoter | None = None) -> Rows:
    """An export gives its own quoter."""
    summary = report.summary
    cost = cost_of(summary)
    if split := split_sentence(report.cost_parts()):
        cost += f": {split}"
    gaps = gap_sentences(summary, quoter or Quoter(None))
    all_failed = summary.cost_usd is None and 0 < summary.turns == summary.failed_turns
    hit_rates = []
    if summary.cache_hit_rate is not None:
        hit_rates.append(f"{percent(summary.cache_hit_rate)} reported")
    if summary.predicted_hit_rate is not None:
        hit_rates.append(f"{_predicted_hit_rate(summary)} predicted")
    rows = [
        ["Peak window", f"{_peak(summary)} tokens ({summary.basis})"],
        ["Cache hit rate", ", ".join(hit_rates) or "unknown"],
        ["Cost", "unknown: no call was answered" if all_failed else cost],
        *([COST_GAP, gap] for gap in gaps),
        ["Making room", _making_room(summary)],
    ]
    if summary.evidence_attribution is not None:
        share = percent(summary.evidence_attribution)
        rows.append(["Evidence", f"{share} of answers cite or quote a retrieved source (a text match)"])
    if summary.hit_latency_s and summary.miss_latency_s:
        hit = duration(summary.hit_latency_s)
        miss = duration(summary.miss_latency_s)
        rows.append(["Latency", f"{hit} on a hit, {miss} on a miss (medians)"])
    return rows


def _making_room(summary: Summary) -> str:
    if not summary.overflow_turns:
        return "never needed"
    turns = f"{summary.overflow_turns:,} of {plural(summary.turns, 'turn')}"
    if summary.overflow_lane is None:
        return f"none, although {turns} went over budget"
    return f"on {turns}; what left was mostly {LABELS[summary.overflow_lane]}"


def side_by_side(one: Summary, other: Summary, *, predicted: bool) -> Rows:
    """A what-if has no reported hit rate, so with `predicted` both rates are the model's."""
    hit_rate = _predicted_hit_rate if predicted else hit_rate_of
    rows = [
        ["Peak window", _peak(one), _peak(other)],
        ["Hit rate", hit_rate(one), hit_rate(other)],
        ["Cost", cost_of(one), cost_of(other)],
        ["Decisions lost", _decisions(one), _decisions(other)],
        ["Turns that make room", f"{one.overflow_turns:,}", f"{other.overflow_turns:,}"],
    ]
    for lane in one.evicted_tokens | other.evicted_tokens:
        evicted = [short(summary.evicted_tokens.get(lane, 0)) for summary in (one, other)]
        rows.append([f"Evicted {LABELS[lane]}", *evicted])
    return rows


def finding_counts(one: Report, other: Report) -> Rows:
    """For each kind of error or warning, the number of turns that it touches in either."""
    codes = dict.fromkeys(finding.code for finding in (*one.findings, *other.findings) if finding.severity != "info")
    return [[code, _turns_with(one, code), _turns_with(other, code)] for code in codes]


def _turns_with(report: Report, code: str) -> str:
    turns = {turn for finding in report.findings if finding.code == code for turn in finding.turns}
    return plural(len(turns), "turn")


def lossless_line(trials: Sequence[Trial]) -> str:
    if not tracks_decisions(trials):
        return "No decision was tracked, so no budget can be called safe. `inspector check --keep` follows a phrase."
    budget = smallest_lossless(trials)
    if not budget:
        return "Every budget tried loses a decision."
    return f"The smallest budget that loses no decision is about {budget:,} tokens."


def trial_row(trial: Trial) -> list[str]:
    summary = trial.summary
    policy = trial.what_if.resolved()
    lost = str(summary.decisions_lost)
    if summary.decisions_unknown:
        lost += f"+{summary.decisions_unknown}?"
    remark = ""
    if trial.needed:
        remark = f"needs {short(trial.needed)}"
    elif trial.loses_rules:
        remark = "loses rules"
    elif trial.added_compactions:
        sign = "+" if trial.added_compactions > 0 else "-"
        remark = sign + plural(abs(trial.added_compactions), "compaction")
    return [
        policy.name,
        short(policy.budget) if policy.budget else "own",
        f"{summary.overflow_turns:,}",
        short(sum(summary.evicted_tokens.values())),
        lost,
        _predicted_hit_rate(summary),
        cost_of(summary),
        remark,
    ]


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def presence_line(report: Report, presence: Presence) -> str:
    quoter = Quoter.of(report)
    first = presence.first.number
    last = presence.last.number
    line = f"turn {first}" if first == last else f"turns {first}-{last}"
    if len(report.threads) > 1:
        line += f" of {presence.first.thread.name}"
    holders = list(dict.fromkeys(map(quoter.name, presence.blocks[:_HOLDERS_NAMED])))
    line += f", in {holders[0]}"
    if len(holders) > 1:
        line += f" and {len(holders) - 1} more"
    if presence.wording:
        line = f'near match, {line}: "{quoter.text(presence.wording, _NEAR_MATCH_WIDTH)}"'
    if presence.left_at is None:
        return f"{line}; still in the window"
    line += f"; {presence.left_by} at turn {presence.left_at.number}"
    if presence.cannot_tell:
        line += " into a summary that cannot be read, so we cannot tell whether it survived"
    return line


def found_lines(report: Report, found: Found) -> list[str]:
    lines = [presence_line(report, presence) for presence in (*found.present, *found.near)]
    return lines if found.present else ["No window held these exact words.", *lines]
