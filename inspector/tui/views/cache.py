"""Runbook R1: what each turn cost, each miss under its cause, and the evidence for the chosen one."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from heapq import nlargest
from itertools import islice
from typing import Any, Self

from msgspec import Struct
from rich.text import Text

from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.finding import Finding
from inspector.analysis.summary import Summary
from inspector.model.turns import Turn
from inspector.present import tables
from inspector.present.catalogue.cache import block_in_words, describe, describe_gain, what_happened
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import about, clock, day, dollars, duration, percent, place, short
from inspector.present.layout import bar
from inspector.present.turn_spend import ITEM_COLOURS, ITEM_LABELS, has_prices, spend_of
from inspector.tui.details import LABEL_WIDTH, diff_lines, done_when, fix_lines, hanging, labelled
from inspector.tui.outline import Branch, group
from inspector.tui.text import Part, line, spread
from inspector.tui.view_state import ViewState, call_of
from inspector.tui.views.view import WIDE_ROW, OutlineView, Place, identity_of

# A cause with more misses starts closed, so that the other causes stay in sight.
_MISSES_SHOWN = 6
_DEAREST_LISTED = 10
_MOST_DIFF_LINES = 40
# In cells.
_FIGURE_WIDTH = 9
_TURN_WIDTH = 9
_LONGEST_BAR = 50


class _Row(Struct, frozen=True, kw_only=True):
    turn: Turn
    """For a heading, the dearest of its turns."""
    finding: Finding[Any] | None = None
    """None among the dearest turns."""
    is_heading: bool = False


class CacheView(OutlineView[_Row]):
    """Rows are the causes of misses, the dearest first, and then the dearest turns."""

    name = "Cache"
    runbook = "R1"
    keys = ("next_row", "open_evidence", "try_fix", "copy_paste", "next_turn", "zoom_timeline", "copy_finding")
    charts_cost = True
    row_moves_cursor = True

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._causes = [finding for finding in state.report.findings if finding.runbook == "R1"]
        self._causes.sort(key=lambda finding: (-(finding.usd or 0), -(finding.tokens or 0)))
        self._is_priced = has_prices(self.report)
        self.lay_out([*map(self._cause, self._causes), self._dearest_turns()])

    def _cause(self, finding: Finding[Any]) -> Branch[_Row]:
        worst = max(finding.turns, key=lambda turn: self.report.verdict(turn).lost)
        heading = _Row(turn=worst, finding=finding, is_heading=True)
        if len(finding.turns) == 1:
            return Branch(heading)
        misses = [_Row(turn=turn, finding=finding) for turn in finding.turns]
        return group(heading, misses, identity_of(finding), starts_open=len(misses) <= _MISSES_SHOWN)

    def _dearest_turns(self) -> Branch[_Row]:
        turns = nlargest(_DEAREST_LISTED, self.report.timeline, key=self._weight)
        return group(
            _Row(turn=turns[0], is_heading=True), [_Row(turn=turn) for turn in turns], "dearest", starts_open=True
        )

    def _weight(self, turn: Turn) -> float:
        return (self.report.cost(turn).paid or 0) if self._is_priced else turn.tokens

    def lead(self, width: int, tall: bool) -> list[Text]:
        summary = self.report.summary
        told = tables.hit_rate_of(summary)
        if summary.hit_latency_s and summary.miss_latency_s:
            told += f"; a hit takes {duration(summary.hit_latency_s)}, a miss {duration(summary.miss_latency_s)}"
        lines = [labelled("Hit rate", told, self.palette), self._this_turn()]
        if offer := self._offer():
            lines += hanging(offer, width)
        return lines + done_when(self.report, "R1", self.palette, width)

    def _this_turn(self) -> Text:
        turn = self.state.turn
        verdict = self.report.verdict(turn)
        read = about(short(verdict.read), estimated=verdict.reported is None)
        told = f"{read} of {tables.size_of(turn)} from the cache"
        if verdict.reported is not None:
            told += f" (~{short(verdict.prediction.read)} predicted)"
        if self._is_priced:
            told += f", {self._cost_of(turn)}"
        cause = line((f"  {verdict.cause or ''}", self.palette.bad))
        return labelled(f"Turn {turn.number}", told, self.palette).append_text(cause)

    def _cost_of(self, turn: Turn) -> str:
        return about(dollars(self.report.cost(turn).paid), estimated=turn.usage is None)

    def _offer(self) -> Text | None:
        """The fix in words is in the detail. This is what a replay says of it."""
        palette = self.palette
        if simulated := self.state.simulated:
            change = _change(self.state.recording.summary, simulated.summary)
            return labelled("What-if", f"{change}; esc goes back", palette, palette.what_if)
        gain = next((finding.gain for finding in self._causes if finding.gain), None)
        if gain and self.quoter.reader is None:
            return labelled("Action", "", palette).append_text(line(palette.key("f"), f" tries {describe_gain(gain)}."))
        return None

    @property
    def rows_title(self) -> str:
        return "Causes, by cost" if self._causes else "No miss was found"

    def heading(self, width: int) -> Text:
        return spread(line(), line((self._columns(["Tokens", "Cost"], width), self.palette.quiet)), width)

    def _columns(self, tokens_and_cost: list[str], width: int) -> str:
        """A narrow list has room for one, beside a cause in words."""
        shown = tokens_and_cost
        if not self._is_priced:
            shown = tokens_and_cost[:1]
        elif width < WIDE_ROW:
            shown = tokens_and_cost[1:]
        return "".join(figure.rjust(_FIGURE_WIDTH) for figure in shown)

    def row(self, index: int, width: int) -> Text:
        row = self.outline[index]
        left = line(self.indent(index), *self._words(row, is_wide=width >= WIDE_ROW))
        return spread(left, line(self._columns(self._figures(row), width).lstrip()), width)

    def _words(self, row: _Row, *, is_wide: bool) -> list[Part]:
        palette = self.palette
        finding = row.finding
        if not row.is_heading:
            when = f" {day(row.turn.time):>6} {clock(row.turn.time)}" if row.turn.time and is_wide else ""
            return [f" {place(row.turn):<{_TURN_WIDTH}}", (when, palette.quiet)]
        if finding is None:
            return [("  Dearest turns" if self._is_priced else "  Largest turns", "bold")]
        count = f" ×{len(finding.turns):,}" if len(finding.turns) > 1 else f" {place(row.turn)}"
        title = finding_title(finding.code)
        return [palette.severity_mark(finding.severity), (f" {title}", "bold"), (count, palette.quiet)]

    def _figures(self, row: _Row) -> list[str]:
        """Under a cause they are what was paid again, and else the whole turn's."""
        if row.finding is None:
            return [] if row.is_heading else [short(row.turn.tokens), self._cost_of(row.turn)]
        if row.is_heading:
            return [short(row.finding.tokens or 0), dollars(row.finding.usd)]
        verdict = self.report.verdict(row.turn)
        return [short(verdict.lost), dollars(verdict.lost_usd)]

    def row_for_turn(self) -> int | None:
        """The miss of the turn on screen. At the end of the trace, the dearest cause, or a lone cause's first miss."""
        turn = self.state.turn
        if self.state.is_on_newest:
            if len(self._causes) != 1:
                return None
            turn = self._causes[0].turns[0]
        return self.outline.reveal(
            lambda row: row.finding is not None and (turn in row.finding.turns if row.is_heading else turn is row.turn)
        )

    def row_after(self, earlier: Self, index: int) -> int | None:
        was = earlier.outline[index]

        def holds(row: _Row) -> bool:
            if _group_of(row) != _group_of(was):
                return False
            return row.is_heading or (not was.is_heading and call_of(row.turn) == call_of(was.turn))

        return self.outline.reveal(holds)

    def detail_title(self, index: int) -> str:
        turn = self.outline[index].turn
        return f"{'The miss at' if self.report.verdict(turn).cause else 'The bill for'} {place(turn)}"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        verdict = self.report.verdict(self.outline[index].turn)
        if verdict.cause:
            yield from self._what_broke(verdict)
            yield line()
            yield from self._shortfall(verdict, width)
        else:
            yield from self._bill(verdict.turn, width)
        yield from self._when(verdict.turn)
        if finding := self.finding(index):
            yield from fix_lines(self.wording(finding), self.palette)

    def _what_broke(self, verdict: Verdict) -> Iterator[Text]:
        where = verdict.where
        if where and where.earlier and where.earlier.text != where.block.text:
            block = block_in_words(where.block, self.quoter)
            at = f" At character {where.offset} of {block}:" if where.offset is not None else ""
            yield line((f"{what_happened(verdict)}.", "bold"), at)
            yield from islice(diff_lines(where.earlier.text, where.block.text, self.palette), _MOST_DIFF_LINES)
        else:
            yield line((describe(verdict, self.quoter), "bold"))

    def _shortfall(self, verdict: Verdict, width: int) -> Iterator[Text]:
        """What the cache could have served, over what it did."""
        could = verdict.read + verdict.lost
        for label, tokens in (("Could read", could), ("Did read", verdict.read)):
            yield self._bar_line(label, short(tokens), tokens / max(could, 1), ITEM_COLOURS["read"], width)
        lost = self._bar_line("Paid again", short(verdict.lost), 0, "", 0)
        if verdict.lost_usd:
            lost.append(f"{dollars(verdict.lost_usd)} extra", self.palette.bad)
        yield lost

    def _bill(self, turn: Turn, width: int) -> Iterator[Text]:
        spend = spend_of(self.report, turn)
        figure = dollars if self._is_priced else short
        for item, amount in spend.items():
            if amount:
                label = ITEM_LABELS[item].capitalize()
                yield self._bar_line(label, figure(amount), amount / max(spend.values()), ITEM_COLOURS[item], width)
        if turn.parent and (largest := max(turn.change.added, key=lambda placed: placed.tokens, default=None)):
            yield labelled("Newest", f"{self.quoter.name(largest.block)}, {largest.tokens:,} tokens", self.palette)

    def _bar_line(self, label: str, figure: str, share: float, colour: str, width: int) -> Text:
        cells = max(min(width - LABEL_WIDTH - _FIGURE_WIDTH, _LONGEST_BAR), 0)
        text = labelled(label, figure.ljust(_FIGURE_WIDTH), self.palette)
        return text.append_text(line((bar(share, cells), colour)))

    def _when(self, turn: Turn) -> Iterator[Text]:
        if turn.time:
            yield labelled("Sent", f"{day(turn.time)} {clock(turn.time)}", self.palette)
        if turn.time and turn.parent and turn.parent.time:
            pause = duration(max(turn.time - turn.parent.time, 0))
            yield labelled("After", f"{pause} since turn {turn.parent.number}", self.palette)

    def finding(self, index: int) -> Finding[Any] | None:
        row = self.outline[index]
        return row.finding or next((finding for finding in self._causes if row.turn in finding.turns), None)

    def evidence(self, index: int) -> Place:
        turn = self.outline[index].turn
        where = self.report.verdict(turn).where
        return Place(turn=turn, block=where.block if where else None)


def _group_of(row: _Row) -> Hashable:
    return identity_of(row.finding) if row.finding else None


def _change(before: Summary, after: Summary) -> str:
    """Prediction against prediction, since a what-if has no reported figures."""
    change = f"hit rate ~{percent(before.predicted_hit_rate)} to ~{percent(after.predicted_hit_rate)}"
    if before.predicted_cost_usd is not None:
        change += f", cost ~{dollars(before.predicted_cost_usd)} to ~{dollars(after.predicted_cost_usd)}"
    return change
