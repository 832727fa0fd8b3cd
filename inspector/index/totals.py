"""Adding sessions up, with each call counted once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from datetime import date
from typing import Literal, get_args

from msgspec import Struct

from inspector.index.records import Failure, Finding, Record, Spend, spending_of
from inspector.index.sessions import Indexed
from inspector.ingest.discovery import LIVE_FOR, LONGEST_PAUSE, SessionFile

Grouping = Literal["project", "model", "day", "agent"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
UNKNOWN = "unknown"
"""The group for calls with no time, and for sessions with no folder."""

_SEVERITIES = ("error", "warning", "info")


class Sums(Struct, frozen=True, kw_only=True):
    turns: int
    unpriced_turns: int
    cost_usd: float | None
    """Of the turns that have a price. None if there are turns and none has."""
    cache_hit_rate: float | None


class Counted(Struct, frozen=True, kw_only=True, eq=False):
    """A session's part in the totals."""

    file: SessionFile
    record: Record
    sums: Sums
    spending: Sequence[Spend]
    repeated: frozenset[int]
    """The keys of its calls that another session had first."""
    left_out: Set[int]
    """The positions of those, and of its calls before the period."""

    def is_live(self, now: float) -> bool:
        return now - self.file.modified < LIVE_FOR and now - _last_active(self.file, self.record) < LONGEST_PAUSE


class Group(Struct, frozen=True, kw_only=True):
    name: str
    sums: Sums
    sessions: Sequence[Counted]


class Occurrence(Struct, frozen=True, kw_only=True):
    session: Counted
    finding: Finding
    usd: float | None
    """The finding's dollars, for the share of its turns that count."""


class CommonFinding(Struct, frozen=True, kw_only=True):
    """All the findings that have one code."""

    code: str
    severity: Literal["error", "warning", "info"]
    """The worst among them."""
    usd: float | None
    occurrences: Sequence[Occurrence]
    """The costliest first."""

    @property
    def sessions(self) -> list[Counted]:
        return list(dict.fromkeys(each.session for each in self.occurrences))


class Totals(Struct, frozen=True, kw_only=True):
    since: float | None
    sums: Sums
    sessions: Sequence[Counted]
    """Those with a call that counts, the newest first."""
    copies: Sequence[SessionFile]
    """Files in which every call is another's."""
    unreadable: Sequence[tuple[SessionFile, Failure]]
    repeated_turns: int
    """Calls that were not counted again."""
    last_active: float | None
    """When the newest session ended, also if that was before the period."""

    @property
    def is_estimated(self) -> bool:
        return any(session.record.is_estimated for session in self.sessions)

    def by(self, grouping: Grouping) -> list[Group]:
        """Local days in their order, and anything else the costliest first."""
        name_of = _NAMERS[grouping]
        spending: dict[str, list[Spend]] = defaultdict(list)
        sessions: dict[str, dict[Counted, None]] = defaultdict(dict)
        for session in self.sessions:
            for spend in session.spending:
                name = name_of(session.record, spend)
                spending[name].append(spend)
                sessions[name][session] = None
        groups = [Group(name=name, sums=_sums(spending[name]), sessions=list(sessions[name])) for name in spending]
        if grouping == "day":
            return sorted(groups, key=lambda group: group.name)
        return sorted(groups, key=lambda group: (-(group.sums.cost_usd or 0), group.name))

    def unpriced_models(self) -> list[str]:
        return sorted({spend.model for session in self.sessions for spend in session.spending if spend.unpriced_turns})

    def findings(self) -> list[CommonFinding]:
        """The costliest first, and then the worst."""
        by_code: dict[str, list[Occurrence]] = defaultdict(list)
        for session in self.sessions:
            for finding in session.record.findings:
                if occurrence := _occurrence(session, finding):
                    by_code[finding.code].append(occurrence)
        common = [_in_common(code, occurrences) for code, occurrences in by_code.items()]
        return sorted(
            common, key=lambda each: (-(each.usd or 0), _SEVERITIES.index(each.severity), -len(each.occurrences))
        )


def totals_of(indexed: Iterable[Indexed], since: float | None = None) -> Totals:
    """Of the calls made from `since` on, in epoch seconds. A call belongs to the session that began first."""
    records = []
    unreadable = []
    for each in indexed:
        if each.record:
            records.append((each.file, each.record))
        elif each.failure and each.failure.is_trace:
            unreadable.append((each.file, each.failure))
    seen: set[int] = set()
    sessions = []
    copies = []
    repeated_turns = 0
    for file, record in sorted(records, key=_earliest_first):
        keys = record.keys()
        repeated = frozenset(seen.intersection(keys))
        seen.update(keys)
        if since is not None and _last_active(file, record) < since:
            continue
        repeated_turns += len(repeated)
        if len(repeated) == len(keys):
            copies.append(file)
            continue
        session = _counted(file, record, repeated, since)
        if session.sums.turns:
            sessions.append(session)
    sessions.sort(key=lambda session: _last_active(session.file, session.record), reverse=True)
    unreadable.sort(key=lambda each: each[0].path)
    sums = _sums([spend for session in sessions for spend in session.spending])
    return Totals(
        since=since,
        sums=sums,
        sessions=sessions,
        copies=copies,
        unreadable=unreadable,
        repeated_turns=repeated_turns,
        last_active=max((_last_active(file, record) for file, record in records), default=None),
    )


def _earliest_first(session: tuple[SessionFile, Record]) -> tuple[float, float, int, float, str]:
    """A resumed session begins with its original's calls, and goes on for longer. A copy may lack the sub-agents."""
    file, record = session
    return record.started or math.inf, record.ended or math.inf, -record.turns, file.modified, str(file.path)


def _last_active(file: SessionFile, record: Record) -> float:
    return file.modified if record.ended is None else record.ended


def _counted(file: SessionFile, record: Record, repeated: frozenset[int], since: float | None) -> Counted:
    spending = record.spending
    left_out: set[int] = set()
    start = since or 0
    if repeated or (record.started or math.inf) < start:
        calls = record.calls()
        own = [position for position, key in enumerate(record.keys()) if key not in repeated]
        # A call with no time goes with its session.
        counting = [position for position in own if (calls[position].time or start) >= start]
        left_out = set(range(len(calls))).difference(counting)
        spending = spending_of(calls[position] for position in counting)
    return Counted(
        file=file, record=record, sums=_sums(spending), spending=spending, repeated=repeated, left_out=left_out
    )


def _sums(spending: Sequence[Spend]) -> Sums:
    turns = unpriced = read = prompt = 0
    usd = 0.0
    for spend in spending:
        turns += spend.turns
        unpriced += spend.unpriced_turns
        usd += spend.usd
        read += spend.read_tokens
        prompt += spend.prompt_tokens
    return Sums(
        turns=turns,
        unpriced_turns=unpriced,
        cost_usd=None if unpriced and not usd else usd,
        cache_hit_rate=read / prompt if prompt else None,
    )


def _local_day(moment: int | None) -> str:
    if moment is None:
        return UNKNOWN
    try:
        return date.fromtimestamp(moment).isoformat()
    except (ValueError, OverflowError, OSError):
        return UNKNOWN


_NAMERS: dict[Grouping, Callable[[Record, Spend], str]] = {
    "project": lambda record, _spend: record.project or UNKNOWN,
    "model": lambda _record, spend: spend.model,
    "day": lambda _record, spend: _local_day(spend.start),
    "agent": lambda record, _spend: record.agent,
}


def _occurrence(session: Counted, finding: Finding) -> Occurrence | None:
    if not session.left_out:
        return Occurrence(session=session, finding=finding, usd=finding.usd)
    counting = sum(position not in session.left_out for position in finding.calls)
    if not counting:
        return None
    usd = None if finding.usd is None else finding.usd * counting / len(finding.calls)
    return Occurrence(session=session, finding=finding, usd=usd)


def _in_common(code: str, occurrences: list[Occurrence]) -> CommonFinding:
    amounts = [each.usd for each in occurrences if each.usd is not None]
    occurrences.sort(key=lambda each: (-(each.usd or 0), _SEVERITIES.index(each.finding.severity)))
    return CommonFinding(
        code=code,
        severity=min((each.finding.severity for each in occurrences), key=_SEVERITIES.index),
        usd=sum(amounts) if amounts else None,
        occurrences=occurrences,
    )
