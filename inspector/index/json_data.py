"""The JSON of many sessions. Its keys are a public contract: add to them, never rename them."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from inspector.index.totals import GROUPINGS, CommonFinding, Counted, Group, Grouping, Totals
from inspector.index.words import API_PRICES, live_warnings, notes
from inspector.ingest.discovery import SessionFile
from inspector.present.catalogue.titles import finding_title
from inspector.present.json_text import SCHEMA
from inspector.present.safe_text import encodable

if TYPE_CHECKING:
    from inspector.index.savings import NetSaving, Savings

Data = dict[str, Any]


def sessions_data(totals: Totals, config: Path | None, grouping: Grouping, now: float) -> Data:
    spend = {each: [_group_data(group) for group in totals.by(each)] for each in GROUPINGS}
    return {
        "schema": SCHEMA,
        **totals_data(totals, config),
        "by": grouping,
        "groups": spend[grouping],
        "spend": spend,
        "findings": [_finding_data(finding) for finding in totals.findings()],
        "sessions": [_session_data(session, now) for session in totals.sessions],
    }


def totals_data(totals: Totals, config: Path | None) -> Data:
    return {
        "config": encodable(str(config)) if config else None,
        "since": _timestamp(totals.since),
        "summary": {
            "sessions": len(totals.sessions),
            **asdict(totals.sums),
            "repeated_turns": totals.repeated_turns,
            "estimated": totals.is_estimated,
        },
        "unpriced_models": totals.unpriced_models(),
        "unreadable": [{"path": _path(file), "reason": failure.reason} for file, failure in totals.unreadable],
        "copies": [_path(file) for file in totals.copies],
        "notes": [*notes(totals), API_PRICES],
    }


def savings_data(savings: Savings | None) -> Data:
    if savings is None:
        return {"savings": [], "not_paying": [], "not_replayed": []}
    return {
        "savings": [_saving_data(saving) for saving in savings.paying],
        "not_paying": [_saving_data(saving) for saving in savings.not_paying],
        "not_replayed": [_path(each.session.file) for each in savings.not_replayed],
    }


def _saving_data(saving: NetSaving) -> Data:
    parts = [{**_named(part.session.file), "usd": part.usd, "options": part.options} for part in saving.parts]
    return {**asdict(saving.worded), "agent": saving.agent, "spread": saving.spread, "sessions": parts}


def _group_data(group: Group) -> Data:
    return {"name": group.name, "sessions": len(group.sessions), **asdict(group.sums)}


def _finding_data(finding: CommonFinding) -> Data:
    return {
        "code": finding.code,
        "title": finding_title(finding.code),
        "severity": finding.severity,
        "usd": finding.usd,
        "sessions": [encodable(session.file.id) for session in finding.sessions],
    }


def _session_data(session: Counted, now: float) -> Data:
    record = session.record
    worst = record.worst
    return {
        **_named(session.file),
        "agent": record.agent,
        "project": record.project or None,
        "title": record.title,
        "started": _timestamp(record.started),
        "ended": _timestamp(record.ended),
        "live": session.is_live(now),
        "warnings": live_warnings(session, now),
        **asdict(session.sums),
        "repeated_turns": len(session.repeated),
        "peak_tokens": record.peak_tokens,
        "compactions": record.compactions,
        "worst": worst.code if worst else None,
        "worst_severity": worst.severity if worst else None,
        "worst_message": worst.message if worst else None,
        "cost_gaps": record.cost_gaps,
    }


def _named(file: SessionFile) -> Data:
    return {"id": encodable(file.id), "path": _path(file)}


def _path(file: SessionFile) -> str:
    return encodable(str(file.path))


def _timestamp(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
