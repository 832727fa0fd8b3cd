"""Finding the few things worth comparing with a text, so that the work does not grow with how many there are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class TermIndex(Generic[_Item]):
    def __init__(self) -> None:
        self.holders: dict[str, dict[_Item, None]] = defaultdict(dict)
        """For each term, the items that have it, oldest first."""

    def add(self, item: _Item, terms: Iterable[str]) -> None:
        for term in terms:
            self.holders[term][item] = None

    def remove(self, item: _Item, terms: Iterable[str]) -> None:
        for term in terms:
            holders = self.holders[term]
            del holders[item]
            if not holders:
                del self.holders[term]

    def shortlist(self, terms: Iterable[str], limit: int) -> list[_Item]:
        """About `limit` of the items that share a term: first those with the rarest terms, and of those the newest."""
        found: dict[_Item, None] = {}
        for holders in sorted(filter(None, map(self.holders.get, terms)), key=len):
            found |= dict.fromkeys(islice(reversed(holders), limit))
            if len(found) >= limit:
                break
        return list(found)
