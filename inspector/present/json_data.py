"""The JSON that commands print. Its keys are a public contract: add to them, never rename them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from msgspec.structs import asdict

from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.fates import Entry
from inspector.analysis.decisions.ledger import Cut
from inspector.analysis.finding import Finding
from inspector.analysis.report import Report
from inspector.analysis.search import Found, Presence
from inspector.analysis.stale.states import SourceState
from inspector.analysis.summary import Summary
from inspector.model.blocks import Block
from inspector.model.calls import Usage
from inspector.model.file_events import FileRead, PastedFile
from inspector.model.textdiff import common_prefix
from inspector.model.turns import Turn
from inspector.present.catalogue.cache import detail_of
from inspector.present.catalogue.cost import worded_summary
from inspector.present.catalogue.findings import word
from inspector.present.catalogue.judgements import why
from inspector.present.catalogue.stale import note_of
from inspector.present.checks import Check
from inspector.present.json_text import SCHEMA
from inspector.present.recall import entry_data
from inspector.present.tables import describe_what_if
from inspector.present.what_if_text import no_effect_reasons
from inspector.present.wording import Quoter
from inspector.simulation.experiments import Trial

Data = dict[str, Any]

_HOLDERS_LISTED = 20


def report_data(report: Report) -> Data:
    quoter = Quoter.of(report)
    said = dict(report.ledger.listings())
    unchecked = [state for state in report.sources if state.state == "unchecked" and not state.is_read]
    return {
        "schema": SCHEMA,
        "format": report.trace.facts.format or None,
        "tokenizer": report.trace.facts.tokenizer,
        "what_if": describe_what_if(report.what_if) if report.what_if else None,
        **({"no_effect": no_effect_reasons(report)} if report.what_if else {}),
        "config": str(report.config_path) if report.config_path else None,
        "summary": summary_data(report.summary),
        "runbooks": runbooks_data(report),
        "turns": [_turn(report, turn, quoter) for turn in report.turns],
        "stale": [_source(state, quoter) for state in report.stale],
        "unchecked": [_source(state, quoter) for state in unchecked],
        "compactions": [_compaction(compaction, said[compaction.cut]) for compaction in report.compactions],
        "trims": [_trim(cut, entries) for cut, entries in said.items() if not cut.turn.compacted],
        "findings": [_finding(finding, quoter) for finding in report.findings],
        "skipped": _skipped(report),
    }


def checks_data(report: Report, checks: Sequence[Check]) -> Data:
    return {
        "checks": [check._asdict() for check in checks],
        "runbooks": runbooks_data(report),
        "config": str(report.config_path) if report.config_path else None,
        "skipped": _skipped(report),
    }


def runbooks_data(report: Report) -> Data:
    quoter = Quoter.of(report)
    return {
        runbook: {"status": judged.status, "why": why(judged, quoter)} for runbook, judged in report.runbooks.items()
    }


def _skipped(report: Report) -> list[Data]:
    return [skipped._asdict() for skipped in report.trace.skipped]


def summary_data(summary: Summary) -> Data:
    return asdict(worded_summary(summary))


def _turn(report: Report, turn: Turn, quoter: Quoter) -> Data:
    cost = report.costs[turn.index]
    return {
        "turn": turn.number,
        "id": turn.id,
        "thread": turn.thread.name,
        "line": turn.line,
        "timestamp": None if turn.time is None else _timestamp(turn.time),
        "model": turn.model,
        "tokens": turn.window.tokens,
        "basis": turn.basis,
        "lanes": turn.lanes,
        "usage": _usage(cost.usage) if cost.usage else None,
        "cost_usd": cost.paid,
        "cache": _cache(report.verdicts[turn.index], quoter),
        "evicted": [
            {"block": quoter.name(each.block), "lane": each.lane, "tokens": each.tokens, "how": each.how}
            for each in turn.evicted
        ],
    }


def _timestamp(time: float) -> str:
    """Three times as fast as `isoformat`."""
    return orjson.dumps(datetime.fromtimestamp(time, UTC), option=orjson.OPT_UTC_Z)[1:-1].decode()


def _usage(usage: Usage) -> Data:
    return {
        "input": usage.input,
        "cache_read": usage.cache_read,
        "cache_write": usage.cache_write,
        "output": usage.output,
    }


def _cache(verdict: Verdict, quoter: Quoter) -> Data:
    where = verdict.where
    return {
        "predicted_read": verdict.prediction.read,
        "cause": verdict.cause,
        "block": quoter.name(where.block) if where else None,
        "offset": where.offset if where else None,
        "kind": where.volatile if where else None,
        "detail": detail_of(verdict, quoter) if verdict.detail else None,
        "lost_tokens": verdict.lost,
        "lost_usd": verdict.lost_usd if verdict.cause else 0,
    }


def window_data(report: Report, turn: Turn) -> Data:
    quoter = Quoter.of(report)
    edited = {placed.position for _, placed in turn.change.edits}
    return _turn(report, turn, quoter) | {
        "parent": turn.parent.number if turn.parent else None,
        "added": [quoter.name(placed.block) for placed in turn.change.added if placed.position not in edited],
        "changed": [
            {"block": quoter.name(new.block), "offset": common_prefix(old.block.text, new.block.text)}
            for old, new in turn.change.edits
        ],
        "blocks": [
            {
                "id": quoter.name(placed.block),
                "lane": turn.lane_of(placed),
                "tokens": placed.tokens,
                "text": placed.block.text,
                "source": _location(placed.block),
                "score": placed.block.score,
            }
            for placed in turn.window
        ],
        "answer": turn.answer or None,
    }


def _location(block: Block) -> str | None:
    if block.source:
        return block.source.path or block.source.uri
    return next((event.path for event in block.file_events if isinstance(event, FileRead | PastedFile)), None)


def _source(state: SourceState, quoter: Quoter) -> Data:
    declared = (state.source.path or state.source.uri) if state.source else None
    return {
        "block": quoter.name(state.block),
        "source": declared or state.name,
        "reason": state.reason,
        "since_turn": state.since.number if state.since else None,
        "read_again_turn": state.read_again_at.number if state.read_again_at else None,
        "thread": state.first.thread.name,
        "tokens": state.tokens,
        "note": note_of(state, quoter),
    }


def _finding(finding: Finding[Any], quoter: Quoter) -> Data:
    wording = word(finding, quoter)
    return {
        "code": finding.code,
        "runbook": finding.runbook,
        "severity": finding.severity,
        "thread": finding.turns[0].thread.name,
        "turns": [turn.number for turn in finding.turns],
        "message": wording.message,
        "fix": wording.fix,
        "paste": wording.paste,
        "fixes": list(finding.fixes),
        "tokens": finding.tokens,
        "usd": finding.usd,
    }


def _trim(cut: Cut, said: Sequence[Entry]) -> Data:
    return {"turn": cut.turn.number, "thread": cut.turn.thread.name, "said": list(map(entry_data, said))}


def _compaction(compaction: Compaction, said: Sequence[Entry]) -> Data:
    return {
        "turn": compaction.turn.number,
        "thread": compaction.turn.thread.name,
        "tokens_before": compaction.before,
        "tokens_after": compaction.turn.tokens,
        "summary_tokens": compaction.summary_size,
        "of_a_summary": compaction.of_a_summary,
        "near_empty": compaction.near_empty,
        "collapsed": compaction.collapsed,
        "said": list(map(entry_data, said)),
        "decisions": [
            {"text": outcome.text, "fate": outcome.fate, "now": outcome.passage or None}
            for outcome in compaction.decisions
        ],
        "read_again": list(dict.fromkeys(state.name for state in compaction.read_again)),
    }


def found_data(report: Report, found: Found) -> Data:
    quoter = Quoter.of(report)
    return {
        "text": found.phrase,
        "present": [_presence(presence, quoter) for presence in found.present],
        "near": [_presence(presence, quoter) | {"text": presence.wording} for presence in found.near],
    }


def _presence(presence: Presence, quoter: Quoter) -> Data:
    return {
        "thread": presence.first.thread.name,
        "from": presence.first.number,
        "to": presence.last.number,
        "left_by": presence.left_by,
        "blocks": [quoter.name(block) for block in presence.blocks[:_HOLDERS_LISTED]],
        "cannot_tell": presence.cannot_tell,
    }


def trials_data(trials: Sequence[Trial]) -> list[Data]:
    return [
        {
            "policy": trial.what_if.resolved().name,
            "budget": trial.what_if.resolved().budget,
            "needed_budget": trial.needed,
            "added_compactions": trial.added_compactions,
            "summary": summary_data(trial.summary),
        }
        for trial in trials
    ]
