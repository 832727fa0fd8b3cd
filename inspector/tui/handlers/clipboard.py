"""Choosing what to copy: a finding, a fix, or the person's own words."""

from __future__ import annotations

from inspector.present.safe_text import visible
from inspector.present.savings import word_saving
from inspector.tui.copying import copy, copy_paste
from inspector.tui.stage import Stage
from inspector.tui.views.evictions import EvictionsView

_VIEWS_OF_FINDINGS = ("Cache", "Stale", "Evictions", "Findings")


class ClipboardKeys:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._painter = stage.painter

    def copy_finding(self, excerpts: bool = False) -> None:
        from inspector.present.export_quoters import export_quoter
        from inspector.present.shared_finding import as_markdown

        view = self._stage.view
        if finding := view.finding(self._painter.selected):
            markdown = as_markdown(finding, export_quoter(view.report, excerpts=excerpts))
            holds = "with masked excerpts" if excerpts else "with no prompt text; Y adds excerpts"
            copy(self._stage.app, markdown, f"{finding.code} as Markdown, {holds}.")
        else:
            self._stage.tell("There is no finding here to copy.")

    def copy_paste(self) -> None:
        copy_paste(self._stage.app, self._paste_at_hand())

    def _paste_at_hand(self) -> str | None:
        """The selected finding's where the view lists findings, and elsewhere the saving's first."""
        state = self._stage.state
        view = self._stage.view
        saving = state.saving_at_hand
        of_row = view.paste(self._painter.selected)
        of_saving = word_saving(saving, view.quoter.reader).paste if saving else None
        if view.name in _VIEWS_OF_FINDINGS and not state.tried_saving:
            return of_row
        return of_saving or of_row

    def tick(self) -> None:
        view = self._stage.view
        if isinstance(view, EvictionsView) and (said := view.said_at(self._painter.selected)):
            self._stage.state.toggle_ticks(said)
            self._stage.draw()
        else:
            self._stage.tell("Select something that you said in the Evictions view first.")

    def copy_said(self, for_compact: bool) -> None:
        from inspector.present.recall import for_agent

        view = self._stage.view
        if isinstance(view, EvictionsView) and (said := view.said_to_copy(self._painter.selected)):
            lines = for_agent(said, view.quoter.reader, for_compact=for_compact)
            copy(self._stage.app, visible(lines.text), lines.notice)
        else:
            self._stage.tell("Tick lines in the Evictions view with m first.")
