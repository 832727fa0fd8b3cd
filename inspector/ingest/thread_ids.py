"""The ids that a trace gives its calls, and which of them can be trusted to keep conversations apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

Ids = Mapping[str, str]
"""By kind of id, such as "user"."""

USER = "user"
CONVERSATION = "conversation"
"""The kind for a conversation's or a session's id."""


class IdHabits:
    """Some clients put a new value in an id's field on every call. Only the calls themselves can show that."""

    def __init__(self) -> None:
        self._seen: set[tuple[str, str]] = set()
        self._kept: Counter[str] = Counter()
        """How often a conversation went on under the same value, by kind."""
        self._changed: Counter[str] = Counter()

    def trusted(self, given: Mapping[str, str | None]) -> Ids:
        """Without the kinds that change more often than they last."""
        if not given:
            return {}
        return {kind: value for kind, value in given.items() if value and self._changed[kind] <= self._kept[kind]}

    def may_be_passing(self, before: Ids, now: Ids) -> bool:
        """Whether all that differs could be ids of single calls: new values, of kinds never seen to last."""
        return all(not self._kept[kind] and (kind, now[kind]) not in self._seen for kind in differing(before, now))

    def note_step(self, before: Mapping[str, str | None], now: Mapping[str, str | None]) -> None:
        """A conversation went on from a call with the first ids to one with the second."""
        for kind, value in now.items():
            if value and before.get(kind):
                tally = self._kept if before[kind] == value else self._changed
                tally[kind] += 1

    def note_seen(self, ids: Ids) -> None:
        self._seen.update(ids.items())


def differing(one: Ids, other: Ids) -> list[str]:
    """The kinds of id that both have, with different values."""
    return [kind for kind, value in other.items() if one.get(kind, value) != value]
