"""The JSON that commands print. Its keys are a public contract: add to them, never rename them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import orjson

from inspector.analysis.finding import Finding
from inspector.analysis.memory.compactions import Compaction
from inspector.analysis.memory.search import Found, Presence
from inspector.analysis.report import Report
from inspector.analysis.stale.states import SourceState
from inspector.experiments import Trial
from inspector.model.textdiff import common_prefix
from inspector.model.trace import Turn

SCHEMA = 1
Data = dict[str, Any]

# JSON lets these stand raw, and a terminal would obey them. Each pattern starts with a literal, which is quick to find.
_UNSAFE = (rb"\x7f", rb"\xc2[\x80-\x9f]", rb"\xd8\x9c", rb"\xe2\x80[\x8e\x8f\xa8-\xae]", rb"\xe2\x81[\xa6-\xa9]")


def to_json(data: object) -> bytes:
    dumped = orjson.dumps(data, option=orjson.OPT_APPEND_NEWLINE)
    for pattern in _UNSAFE:
        dumped = re.sub(pattern, lambda found: b"\\u%04x" % ord(found[0].decode()), dumped)
    return dumped


def report_data(report: Report) -> Data:
    trace = report.trace
    return {
        "schema": SCHEMA,
        "format": trace.format or None,
        "tokenizer": trace.tokenizer,
        "what_if": trace.what_if,
        "summary": report.summary._asdict(),
        "turns": [turn_data(report, turn) for turn in report.turns],
        "stale": [_source(report, state) for state in report.stale],
        "unchecked": [
            _source(report, state) for state in report.sources if state.state == "unchecked" and not state.copy.read
        ],
        "compactions": [_compaction(each) for each in report.compactions],
        "findings": [_finding(finding) for finding in report.findings],
        "skipped": [skipped._asdict() for skipped in trace.skipped],
    }


def turn_data(report: Report, turn: Turn) -> Data:
    verdict, usage = report.verdict(turn), turn.usage
    where = verdict.where
    return {
        "turn": turn.number,
        "id": turn.id,
        "thread": turn.thread.name,
        "line": turn.line,
        "timestamp": None if turn.time is None else datetime.fromtimestamp(turn.time, UTC).isoformat()[:-6] + "Z",
        "model": turn.model,
        "tokens": turn.window.tokens,
        "basis": turn.basis,
        "lanes": turn.lanes,
        "usage": usage
        and {
            "input": usage.input,
            "cache_read": usage.cache_read,
            "cache_write": usage.cache_write,
            "output": usage.output,
        },
        "cost_usd": report.cost(turn),
        "cache": {
            "predicted_read": verdict.prediction.read,
            "cause": verdict.cause,
            "block": where and report.name(where.block),
            "offset": where and where.offset,
            "kind": where and where.volatile,
            "detail": verdict.detail or None,
            "lost_tokens": verdict.lost,
            "lost_usd": report.miss_cost(turn) if verdict.cause else 0,
        },
        "evicted": [
            {"block": report.name(each.block), "lane": each.lane, "tokens": each.tokens, "how": each.how}
            for each in turn.evicted
        ],
    }


def window_data(report: Report, turn: Turn) -> Data:
    change = turn.change
    edited = {placed.position for _, placed in change.edits}
    return turn_data(report, turn) | {
        "parent": turn.parent and turn.parent.number,
        "added": [report.name(placed.block) for placed in change.added if placed.position not in edited],
        "changed": [
            {"block": report.name(new.block), "offset": common_prefix(old.block.text, new.block.text)}
            for old, new in change.edits
        ],
        "blocks": [
            {
                "id": report.name(placed.block),
                "lane": turn.lane_of(placed),
                "tokens": placed.tokens,
                "text": placed.block.text,
            }
            for placed in turn.window
        ],
        "answer": turn.answer or None,
    }


def _source(report: Report, state: SourceState) -> Data:
    source = state.copy.source
    return {
        "block": report.name(state.copy.block),
        "source": (source and (source.path or source.uri)) or state.name,
        "reason": state.reason,
        "since_turn": state.since and state.since.number,
        "thread": state.copy.first.thread.name,
        "tokens": state.copy.tokens,
        "note": state.note,
    }


def _finding(finding: Finding) -> Data:
    return {
        "code": finding.code,
        "runbook": finding.runbook,
        "severity": finding.severity,
        "thread": finding.turns[0].thread.name,
        "turns": [turn.number for turn in finding.turns],
        "message": finding.message,
        "fix": finding.fix,
        "fixes": list(finding.fixes),
        "tokens": finding.tokens,
        "usd": finding.usd,
    }


def _compaction(audit: Compaction) -> Data:
    return {
        "turn": audit.turn.number,
        "thread": audit.turn.thread.name,
        "tokens_before": audit.before,
        "tokens_after": audit.turn.tokens,
        "summary_tokens": audit.summary_size,
        "of_a_summary": audit.of_a_summary,
        "near_empty": audit.near_empty,
        "decisions": [{"text": each.text, "fate": each.fate, "now": each.passage or None} for each in audit.decisions],
        "read_again": list(dict.fromkeys(copy.name for copy in audit.read_again)),
    }


def found_data(report: Report, found: Found) -> Data:
    def stretch(presence: Presence) -> Data:
        return {
            "thread": presence.first.thread.name,
            "from": presence.first.number,
            "to": presence.last.number,
            "left_by": presence.left_by,
            "blocks": [report.name(block) for block in presence.blocks[:20]],
            "cannot_tell": presence.cannot_tell,
        }

    return {
        "text": found.phrase,
        "present": [stretch(presence) for presence in found.present],
        "near": [stretch(presence) | {"text": presence.wording} for presence in found.near],
    }


def trials_data(trials: Sequence[Trial]) -> list[Data]:
    return [
        {
            "policy": (policy := each.what_if.resolved()).name,
            "budget": policy.budget,
            "needed_budget": each.needed,
            "summary": each.summary._asdict(),
        }
        for each in trials
    ]
