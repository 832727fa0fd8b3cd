"""Runbook R2: each source, its condition and its state."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from inspector.analysis.checks import no_stale
from inspector.analysis.finding import Finding
from inspector.analysis.stale.findings import ACTIONS
from inspector.analysis.stale.states import SourceState
from inspector.model.names import relative
from inspector.text import duration, plural, short
from inspector.tui.details import diff_lines, done_when, hanging, labelled
from inspector.tui.ink import line, spread
from inspector.tui.scene import Scene
from inspector.tui.views.view import Evidence, View


def _rank(state: SourceState) -> int:
    return 0 if state.fails else {"stale": 1, "fresh": 2, "unchecked": 3}[state.state]


class StaleView(View):
    name = "Stale"
    keys = ("next_row", "open_evidence", "scroll_down", "copy_finding")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._states = sorted(self.report.sources, key=_rank)
        self._counts = Counter(map(_rank, self._states))
        self._check = no_stale(self.report)

    def lead(self, width: int, tall: bool) -> list[Text]:
        ink, counts = self.ink, self._counts
        symptom = f"{counts[0]} stale, {counts[1]} by the agent's own edits, {counts[2]} fresh, {counts[3]} unchecked"
        worst = self._states[0] if self._states else None
        action = (
            ACTIONS[worst.reason]
            if worst and worst.reason
            else "Pass --root, or give sources a condition."
            if counts[3]
            else "None needed."
        )
        return [
            labelled("Sources", symptom, ink),
            labelled("Action", action, ink),
            *hanging(done_when(self._check, ink), width),
        ]

    def rows(self) -> tuple[str, int]:
        return plural(len(self._states), "source"), len(self._states)

    def row(self, index: int, width: int) -> Text:
        state, ink = self._states[index], self.ink
        mark, colour = [("!", ink.warn), ("~", ink.quiet), ("✓", ink.good), ("?", ink.quiet)][_rank(state)]
        right = line((state.reason or state.state, colour), f" {short(state.copy.tokens):>5}")
        name, room = relative(state.name, self.report.cwd), width - right.cell_len - 3
        return spread(
            line((mark, f"bold {colour}"), " ", name if len(name) <= room else "…" + name[1 - room :]), right, width
        )

    def detail_title(self, index: int) -> str:
        return relative(self._states[index].name, self.report.cwd) if self._states else "Sources"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        ink = self.ink
        if not self._states:
            yield line("This trace reads no file and declares no source, so nothing can go stale.")
            yield line(
                (
                    "Give blocks a source with a ttl, version, sha256 or commit, or set conditions in inspector.toml.",
                    ink.quiet,
                )
            )
            return
        state = self._states[index]
        copy, source = state.copy, state.copy.source
        age = (
            f"{duration(max(copy.last.time - copy.fetched_at, 0))} at turn {copy.last.number}"
            if copy.fetched_at and copy.last.time
            else "unknown"
        )
        since = f"turn {state.since.number}" if state.since else "today's disk only"
        held = f"{short(copy.tokens)} tokens, " + (
            f"until turn {copy.last.number}" if copy.left_at else "still in the window"
        )
        yield line((f"{state.note[:1].upper()}{state.note[1:]}.", ink.warn if state.fails else ""))
        yield from (
            line((each.message, ink.bad))
            for each in self.report.findings
            if each.code == "stale-name-used" and each.block is copy.block
        )
        yield labelled("Condition", state.condition, ink)
        if state.state == "stale":
            yield labelled("Since", since, ink)
        yield labelled("Age", age, ink)
        yield labelled("Occupies", held, ink)
        yield labelled(
            "Refresher", (source and source.refreshed_by) or ("the agent" if copy.read else "not named"), ink
        )
        if state.state == "stale" and (versions := state.versions(from_disk=True)):
            yield line(
                (
                    f"── against {'the newer copy' if state.on_disk is None else 'the disk today'} ".ljust(width, "─"),
                    ink.quiet,
                )
            )
            yield from diff_lines(*versions, ink)

    def evidence(self, index: int) -> Evidence | None:
        state = self._states[index] if self._states else None
        return Evidence(state.first_turn, state.copy.block) if state else None

    def finding(self, index: int) -> Finding | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R2", evidence.block) if evidence else None
