"""The phrases that are followed through the turns. Searching takes too long for the screen's thread."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.analysis.search import Found


class Searched(Struct, frozen=True, kw_only=True):
    report: Report
    found: dict[str, Found]


class Phrases:
    def __init__(self) -> None:
        self.pinned: list[str] = []
        self.search: str | None = None
        self._last: Searched | None = None
        """It stays on screen until the search of a newer report is done."""
        self._is_working = False
        self._is_search_new = False

    @property
    def followed(self) -> list[str]:
        """The pinned ones, then the search."""
        return list(dict.fromkeys([*self.pinned, self.search] if self.search else self.pinned))

    def found(self) -> list[Found]:
        known = self._last.found if self._last else {}
        return [known[phrase] for phrase in self.followed if phrase in known]

    def searched(self) -> Found | None:
        """Where the search's phrase is, once that is known."""
        return self._last.found.get(self.search) if self._last and self.search else None

    def start_search(self, phrase: str) -> None:
        self.search = phrase
        self._is_search_new = True

    def newly_found(self) -> Found | None:
        """The search's result, once."""
        found = self.searched() if self._is_search_new else None
        if found:
            self._is_search_new = False
        return found

    def pin_search(self) -> None:
        if self.search and self.search not in self.pinned:
            self.pinned.append(self.search)
        self.search = None

    def work_for(self, report: Report) -> Callable[[], Searched] | None:
        """What another thread must do before all is known of this report, unless one is at work. `take` gets it."""
        known = self._last.found if self._last and self._last.report is report else {}
        followed = self.followed
        is_awaited = self._is_search_new and self.search is not None
        if self._is_working or (not is_awaited and all(phrase in known for phrase in followed)):
            return None
        self._is_working = True

        def work() -> Searched:
            found = {phrase: known.get(phrase) or report.find(phrase) for phrase in followed}
            return Searched(report=report, found=found)

        return work

    def take(self, searched: Searched) -> None:
        self._is_working = False
        self._last = searched
