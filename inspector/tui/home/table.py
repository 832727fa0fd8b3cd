"""Draws the table of sessions."""

from __future__ import annotations

from rich.text import Text

from inspector.index.words import cost_of
from inspector.present.figures import about, dollars, plural
from inspector.tui.home.columns import FILE, WORST, Column, columns_for
from inspector.tui.home.figures import NOT_KNOWN, fitted, in_cents
from inspector.tui.home.listing import Listing
from inspector.tui.home.panes import SAVINGS
from inspector.tui.palette import Palette
from inspector.tui.text import Part, Styled, line, tail

_AMOUNT_WIDTH = 10


class Table:
    def __init__(self, listing: Listing, width: int, palette: Palette) -> None:
        self._listing = listing
        self._palette = palette
        totals = listing.overview.totals
        # No session costs more than the total, and a figure must never be cut.
        widest_cost = len(cost_of(totals.sums, totals.is_estimated))
        self.columns = columns_for(width, in_folder=listing.folder is not None, widest_cost=widest_cost)

    def column_at(self, x: int) -> Column:
        end = 0
        for column, cells in self.columns:
            end += cells + 1
            if x < end:
                return column
        return self.columns[-1][0]

    def heading(self) -> Text:
        listing = self._listing
        parts: list[Part] = []
        for column, cells in self.columns:
            name = column.heading if len(column.heading) <= cells else column.brief_heading or column.heading
            is_sorted = column.heading == listing.column.heading and not listing.is_in_order_of_topic
            arrow = "▾" if column.starts_descending != listing.is_reversed else "▴"
            if column is WORST and listing.topic and listing.topic.is_advice:
                name = ("Would save" if listing.topic.pane == SAVINGS else "It cost").rjust(_AMOUNT_WIDTH)
                is_sorted, arrow = listing.is_in_order_of_topic, "▾"
            elif column is WORST:
                name = f"  {name}"
            text = (name.rjust(cells) if column.is_figure else name) + (arrow if is_sorted else "")
            parts.append(
                (fitted(text, cells + 1), f"bold {self._palette.accent if is_sorted else self._palette.quiet}")
            )
        return line(*parts)

    def row(self, position: int, _width: int) -> Text:
        row = self._listing.row(self._listing.entries[position])
        topic = self._listing.topic
        parts: list[Part] = []
        for column, cells in self.columns:
            if column is WORST and topic and topic.is_advice:
                text, style = self._amount(topic.sessions[row.entry.key], is_saving=topic.pane == SAVINGS)
            else:
                text, style = column.cell(row, self._palette)
            # What is spelled out takes more cells, so that comes before the fitting.
            text = line(text).plain
            if column is FILE:
                # The folders give way first, and then the name's end.
                text = tail(text, max(cells, len(row.entry.file.path.name) + 1))
            text = fitted(text.rjust(cells) if column.is_figure else text, cells) + " "
            if column is WORST and style == self._palette.warn and text.startswith("!"):
                # Most sessions have some warning, and a column of them in colour would outshine the errors.
                parts += [(text[0], f"bold {style}"), text[1:]]
            else:
                parts.append((text, style))
        whole = line(*parts)
        # Without colour the selected row is reversed, and shades of grey would make it patchy.
        return line(whole.plain) if self._palette.plain else whole

    def _amount(self, usd: float | None, *, is_saving: bool) -> Styled:
        palette = self._palette
        if usd is None:
            return NOT_KNOWN.rjust(_AMOUNT_WIDTH), palette.quiet
        figure = in_cents(about(dollars(abs(usd)), is_saving), abs(usd))
        if usd < 0:
            return f"{figure:>{_AMOUNT_WIDTH}} more", palette.bad
        return figure.rjust(_AMOUNT_WIDTH), palette.good if is_saving else palette.warn

    def title(self) -> Text:
        listing = self._listing
        palette = self._palette
        count = plural(len(listing.overview.entries), listing.noun)
        if listing.topic or listing.filter:
            count = f"{len(listing.entries):,} of {count}"
        title = line((count, "bold"))
        uncounted = len(listing.overview.entries) - len(listing.overview.sums)
        if uncounted and not (listing.overview.unread or listing.topic or listing.filter):
            title.append_text(line((f" · {uncounted:,} not counted", palette.quiet)))
        if listing.topic:
            title.append_text(line(" ", (f" {listing.topic.label} ", f"bold reverse {palette.what_if}")))
        if listing.filter:
            title.append_text(line(" ", (f" /{listing.filter} ", f"bold reverse {palette.accent}")))
        if not listing.is_in_order_of_topic:
            order = listing.column.orders[listing.is_reversed]
            by = f"{listing.column.heading.lower()} " if order[0].isupper() else ""
            title.append_text(line((f" · {by}{order}", palette.quiet)))
        return title

    def subtitle(self) -> Text:
        """Says what the period hides."""
        listing = self._listing
        older = 0 if listing.topic else len(listing.matching(listing.overview.older))
        if not older:
            return line()
        quiet = self._palette.quiet
        return line((f"{older:,} older · ", quiet), self._palette.key("p"), (" for a longer period", quiet))

    def nothing(self) -> Text:
        listing = self._listing
        if listing.filter:
            return line("Nothing matches. ", self._palette.key("esc"), " clears the filter.")
        return line(f"No {listing.noun} in the last {listing.overview.period.label}.")
