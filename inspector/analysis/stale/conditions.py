"""The conditions that the trace can test by itself, versions and lifetimes, and those that the config adds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.notes import NewerVersion, PastExpiry
from inspector.config import SourceRule
from inspector.model.blocks import Source
from inspector.model.patterns import lazy_pattern
from inspector.model.turns import Turn

_ORDERED_VERSION = lazy_pattern(r"[vr]?\d[\d.:TZ_ -]*")
# `int` refuses thousands of digits, and no real version has more than this many in a row.
_MAX_DIGITS = 30


def configured_source(copy: Copy, rules: Sequence[SourceRule], cwd: str) -> Source | None:
    """The copy's source. If that has no condition of its own, every matching rule applies, and a later one wins."""
    source = copy.source
    if source and source.has_condition:
        return source
    for rule in rules:
        if _applies(rule, copy, cwd):
            source = source or Source()
            if rule.ttl is not None:
                source = source._replace(ttl=rule.ttl)
            if rule.refreshed_by is not None:
                source = source._replace(refreshed_by=rule.refreshed_by)
    return source


def _applies(rule: SourceRule, copy: Copy, cwd: str) -> bool:
    if rule.lane is not None and rule.lane != copy.block.lane:
        return False
    if not copy.location:
        return rule.lane is not None and rule.uri is None
    if rule.uri is None:
        return True
    return fnmatchcase(copy.location, rule.uri) or fnmatchcase(copy.location.removeprefix(f"{cwd}/"), rule.uri)


class Versions:
    """The newest version of each source, in any thread."""

    def __init__(self) -> None:
        self._newest: dict[str, Copy] = {}
        self._seen: set[tuple[str, str]] = set()

    def add(self, copy: Copy) -> None:
        source = copy.source
        if source is None or not source.version:
            return
        uri = source.uri or copy.location
        if not uri or (uri, source.version) in self._seen:
            return
        self._seen.add((uri, source.version))
        newest = self._newest.get(uri)
        if newest is None or newest.source is None or _is_newer(source, newest.source):
            self._newest[uri] = copy

    def mark_if_superseded(self, copy: Copy, turn: Turn) -> None:
        source = copy.source
        if source is None or not source.version:
            return
        newest = self._newest.get(source.uri or copy.location)
        if newest and newest.source and newest.source.version and not _same(newest.source.version, source.version):
            copy.newer = newest
            note = NewerVersion(held=source.version, newer=newest.source.version, appeared=newest.first)
            copy.mark("superseded", turn, note)


def mark_if_expired(copy: Copy, turn: Turn) -> None:
    expires_at = copy.expires_at
    if expires_at is not None and turn.time is not None and turn.time > expires_at:
        copy.mark("expired", turn, PastExpiry(seconds=turn.time - expires_at, at=turn))


def _same(version: str, other: str) -> bool:
    """Also as "1.0", "1.0.0" and "v1" are."""
    numbers = _numbers_in(version)
    return version == other or (bool(numbers) and numbers == _numbers_in(other))


def _is_newer(source: Source, than: Source) -> bool:
    """Numbers compare as numbers. Otherwise the one that was fetched later, or seen later, is the newer."""
    numbers = _numbers_in(source.version or "")
    other_numbers = _numbers_in(than.version or "")
    if numbers and other_numbers:
        return numbers > other_numbers
    if source.fetched_at is None or than.fetched_at is None:
        return True
    return source.fetched_at >= than.fetched_at


def _numbers_in(version: str) -> list[int]:
    """Empty for a version that has no order, such as a hash."""
    if not _ORDERED_VERSION.fullmatch(version):
        return []
    numbers = [int(digits[:_MAX_DIGITS]) for digits in re.findall(r"\d+", version)]
    while len(numbers) > 1 and numbers[-1] == 0:
        numbers.pop()
    return numbers
