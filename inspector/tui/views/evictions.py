"""Runbook R3: the growth of the window, the ledger of what left it, and each compaction's audit."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, Self

from msgspec import Struct
from rich.text import Text

from inspector.analysis.decisions.compactions import Compaction
from inspector.analysis.decisions.cues import Weight
from inspector.analysis.decisions.fates import Entry, by_concern
from inspector.analysis.decisions.tracker import DecisionOutcome
from inspector.analysis.finding import Finding
from inspector.analysis.forecast import Room
from inspector.analysis.forecasting import Rooms
from inspector.model.blocks import Lane
from inspector.model.names import one_line
from inspector.model.said import Said
from inspector.model.turns import INDEX, Eviction, Turn
from inspector.present.figures import plural, short
from inspector.present.lanes import LABELS
from inspector.present.tables import size_of
from inspector.tui.block_text import block_lines
from inspector.tui.details import divider, done_when, hanging, labelled
from inspector.tui.ledger_lines import HOW_SAID, entry_lines, ledger_lines, mark_of, words_of
from inspector.tui.lifetimes import lifetime_lines
from inspector.tui.outline import Branch, group
from inspector.tui.text import line, spread
from inspector.tui.view_state import ViewState, call_of
from inspector.tui.views.view import WIDE_ROW, OutlineView, Place

# A folded turn shows this many lines, so that the next compaction stays in sight.
_GONE_SHOWN = 8
_TRIMS_SHOWN = 3
_ABOUT_WORDS = ("summary-forgot", "said-missing", "collapsed-summary", "instructions-left")
_LIFETIMES_ROW = 0
_LIFETIMES_TITLE = "Lifetimes of the largest blocks"


class _Row(Struct, frozen=True, kw_only=True):
    """With neither an entry nor evictions, it is its turn's heading."""

    turn: Turn
    entry: Entry | None = None
    evictions: Sequence[Eviction] = ()
    label: str = ""
    """For a row that stands for several others."""
    last: Turn | None = None
    """For a run of trims."""

    @property
    def is_heading(self) -> bool:
        return not (self.entry or self.evictions or self.label)


class EvictionsView(OutlineView[_Row | None]):
    """The first row is the lifetime chart. Each turn that evicted has a heading, and under it what is gone."""

    name = "Evictions"
    runbook = "R3"
    keys = ("next_row", "open_evidence", "tick", "copy_for_compact", "copy_for_instructions", "next_problem", "find")
    row_moves_cursor = True
    unit = "tokens"

    def __init__(self, state: ViewState) -> None:
        super().__init__(state)
        self._turns = [turn for turn in self.report.timeline if turn.evicted or turn.compacted]
        self._rooms = Rooms(self.report)
        self._cuts = {cut.turn: cut for cut in self.report.ledger.cuts}
        self._compactions = {compaction.turn: compaction for compaction in self.report.compactions}
        self._decisions: dict[Turn, list[DecisionOutcome]] = {}
        for outcome in self.report.decisions:
            self._decisions.setdefault(outcome.turn, []).append(outcome)
        roots: list[Branch[_Row | None]] = [Branch(None)]
        for is_trim, neighbours in groupby(self._turns, key=lambda turn: not turn.compacted):
            turns = list(neighbours)
            roots += [self._run_of_trims(turns)] if is_trim and len(turns) > _TRIMS_SHOWN else map(self._branch, turns)
        self.lay_out(roots)

    def _run_of_trims(self, turns: Sequence[Turn]) -> Branch[_Row | None]:
        """A sliding window trims on every turn. Such a run starts open only if it took the person's words."""
        label = f"{plural(len(turns), 'trim')}, turns {turns[0].number}-{turns[-1].number}"
        row = _Row(turn=turns[0], last=turns[-1], label=label)
        starts_open = any(map(self._gone, turns))
        return Branch(row, lambda: list(map(self._branch, turns)), ("trims", turns[0].index), starts_open)

    def _branch(self, turn: Turn) -> Branch[_Row | None]:
        starts_open = turn.compacted or bool(self._gone(turn))
        return Branch(_Row(turn=turn), partial(self._under, turn), turn.index, starts_open)

    def _under(self, turn: Turn) -> list[Branch[_Row | None]]:
        """What is gone of the person's words comes first, then the rest that they said, then the blocks."""
        shown = self._gone(turn)[:_GONE_SHOWN]
        branches: list[Branch[_Row | None]] = [Branch(_Row(turn=turn, entry=entry)) for entry in shown]
        if not (shown or turn.compacted):
            return self._blocks_of(turn)
        said_shown = {entry.said for entry in shown}
        if rest := [entry for entry in by_concern(self._listing(turn)) if entry.said not in said_shown]:
            heading = _Row(turn=turn, label=f"{len(rest):,} {'more ' if shown else ''}that you said")
            branches.append(group(heading, [_Row(turn=turn, entry=entry) for entry in rest], ("said", turn.index)))
        if turn.evicted:
            heading = _Row(turn=turn, label=plural(len(turn.evicted), "block"), evictions=turn.evicted)
            branches.append(Branch(heading, partial(self._blocks_of, turn), ("blocks", turn.index)))
        return branches

    def _blocks_of(self, turn: Turn) -> list[Branch[_Row | None]]:
        """The largest first. Blocks of one name, such as the reads of one file, share a row."""
        by_name: dict[str, list[Eviction]] = {}
        for eviction in turn.evicted:
            by_name.setdefault(self.quoter.name(eviction.block), []).append(eviction)
        branches: list[Branch[_Row | None]] = []
        for name, alike in sorted(by_name.items(), key=lambda item: -_tokens_of(item[1])):
            rows = [_Row(turn=turn, evictions=[eviction]) for eviction in alike]
            heading = _Row(turn=turn, label=f"{len(alike):,} × {name}", evictions=alike)
            branches.append(group(heading, rows, ("named", name, turn.index)) if len(alike) > 1 else Branch(rows[0]))
        return branches

    def _listing(self, turn: Turn) -> Sequence[Entry]:
        return self.report.ledger.listing(self._cuts[turn]) if turn in self._cuts else ()

    def _gone(self, turn: Turn) -> list[Entry]:
        """What this turn took of the person's words, nods aside."""
        if turn not in self._cuts:
            return []
        return by_concern(entry for entry in self._cuts[turn].judged if entry.is_gone and entry.weight > Weight.CHATTER)

    def lead(self, width: int, tall: bool) -> list[Text]:
        turn = self.state.turn
        finding = next((finding for finding in self.report.findings if finding.code in _ABOUT_WORDS), None)
        lost = []
        if finding:
            lost.append(labelled("Lost", self.wording(finding).message, self.palette, self.palette.warn))
        action = labelled("Action", self.action("R3"), self.palette)
        return [
            *lost,
            labelled(f"Turn {turn.number}", _growth(turn, self._rooms.at(turn)), self.palette),
            *(hanging(action, width) if tall else [action]),
            *done_when(self.report, "R3", self.palette, width),
        ]

    @property
    def rows_title(self) -> str:
        compactions = sum(turn.compacted for turn in self._turns)
        counts = {"compaction": compactions, "trim": len(self._turns) - compactions}
        return "What left: " + ", ".join(plural(count, noun) for noun, count in counts.items() if count)

    @property
    def offered_keys(self) -> Sequence[str]:
        return self.keys if self._turns else ("lower_budget",)

    @property
    def needs_full_width(self) -> bool:
        return not self._turns

    def row_for_turn(self) -> int:
        """The heading of the latest eviction so far. At the end of the trace, that of the last compaction."""
        so_far = self._turns[: bisect_right(self._turns, self.state.turn.index, key=INDEX)]
        if not so_far:
            return _LIFETIMES_ROW
        wanted = so_far[-1]
        if self.state.is_on_newest:
            wanted = next((turn for turn in reversed(so_far) if turn.compacted), wanted)

        def holds(row: _Row | None) -> bool:
            if row and row.last:
                return row.turn.index <= wanted.index <= row.last.index
            return row is not None and row.is_heading and row.turn is wanted

        return self.outline.reveal(holds) or _LIFETIMES_ROW

    def row_after(self, earlier: Self, index: int) -> int | None:
        """Rows move when a further trim folds those before it into a run."""
        was = earlier.outline[index]
        if was is None:
            return _LIFETIMES_ROW
        turn = next((turn for turn in self._turns if call_of(turn) == call_of(was.turn)), None)
        if turn is None:
            return None
        wanted = _identity_of(was)

        def holds(row: _Row | None) -> bool:
            if row is None:
                return False
            if row.last:
                return row.turn.index <= turn.index <= row.last.index
            return row.turn is turn and row.is_heading and not was.last

        def found() -> int | None:
            rows = ((at, self.outline[at]) for at in range(self.row_count))
            return next((at for at, row in rows if row and row.turn is turn and _identity_of(row) == wanted), None)

        # A row that was in sight stays so.
        if (at := found()) is not None:
            return at
        heading = self.outline.reveal(holds)
        return found() or heading

    def said_at(self, index: int) -> list[Said]:
        """A row's own words. Any other row stands for all that is gone at its turn."""
        row = self.outline[index]
        if row is None:
            return []
        return [row.entry.said] if row.entry else [entry.said for entry in self._gone(row.turn)]

    def said_to_copy(self, index: int) -> list[Said]:
        """In the order that it was said: what is ticked, or else all that is gone at the row's turn."""
        in_order = [said for turn in self.report.timeline for said in turn.said or ()]
        if ticked := list(filter(self.state.is_ticked, in_order)):
            return ticked
        row = self.outline[index]
        gone = {entry.said for entry in self._gone(row.turn)} if row else set()
        return [said for said in in_order if said in gone]

    def row(self, index: int, width: int) -> Text:
        row = self.outline[index]
        indent = line(self.indent(index))
        room = width - indent.cell_len
        if row is None:
            text = line((f"≡ {_LIFETIMES_TITLE}", self.palette.accent))
        elif row.entry:
            text = self._entry_row(row.entry, room)
        elif row.evictions:
            text = self._evictions_row(row, room)
        elif row.label:
            text = line(("▼ " if row.last else " ", self.palette.accent), (row.label, self.palette.quiet))
        else:
            text = self._heading_row(row.turn, room)
        return indent.append_text(text)

    def _heading_row(self, turn: Turn, width: int) -> Text:
        palette = self.palette
        mark = ("◆", palette.what_if) if turn.compacted else ("▼", palette.accent)
        left = line(mark, (f" turn {turn.number}", "bold"))
        judged = self._cuts[turn].judged if turn in self._cuts else ()
        if missing := sum(entry.fate == "missing" for entry in judged):
            left.append(f"  {missing:,} missing", palette.bad if self._gone(turn) else palette.quiet)
        how = turn.evicted[0].how if turn.evicted and (width >= WIDE_ROW or not missing) else ""
        return spread(left, line((how, palette.quiet), f" {_tokens_of(turn.evicted):>7,}"), width)

    def _entry_row(self, entry: Entry, width: int) -> Text:
        tick = ("●" if self.state.is_ticked(entry.said) else " ", f"bold {self.palette.accent}")
        text = line(tick, mark_of(entry, self.palette), " ", words_of(entry, width))
        if entry.said.question:
            text.append_text(line((f" ({one_line(entry.said.question, width)})", self.palette.quiet)))
        return text

    def _evictions_row(self, row: _Row, width: int) -> Text:
        first = row.evictions[0]
        left = line(self.palette.swatch(first.lane), " ", row.label or self.quoter.name(first.block))
        if row.evictions is row.turn.evicted:
            left = line(" ", (row.label, self.palette.quiet))
        return spread(left, line(f" {_tokens_of(row.evictions):>7,}"), width)

    def detail_title(self, index: int) -> str:
        row = self.outline[index]
        if row is None:
            return _LIFETIMES_TITLE
        turn = row.turn
        if row.entry:
            return f"{HOW_SAID[row.entry.said.how]} before turn {row.entry.item.turn.number}"
        if eviction := _eviction_of(row):
            name = self.quoter.name(eviction.block)
            return f"{LABELS[eviction.lane]} · {eviction.how} at turn {turn.number} · {name}"
        event = f"Compaction {self._cuts[turn].number}" if turn.compacted else "Evictions"
        return f"{event} at turn {turn.number}"

    def detail(self, index: int, width: int) -> Iterator[Text]:
        palette = self.palette
        row = self.outline[index]
        if row is None:
            if not self._turns:
                advice = "Press - to see what a smaller budget would push out."
                yield line(("Nothing was evicted. ", palette.good), advice)
            yield from lifetime_lines(self.report, palette, width)
        elif row.entry:
            yield from entry_lines(row.entry, palette, width)
        elif eviction := _eviction_of(row):
            if eviction.reason:
                yield labelled("Reason", eviction.reason, palette)
            yield from block_lines(eviction.block, palette, self.state.phrases.search)
        else:
            yield from self._turn_lines(row.turn, width)

    def _turn_lines(self, turn: Turn, width: int) -> Iterator[Text]:
        palette = self.palette
        compaction = self._compactions.get(turn)
        before = compaction.before if compaction else (turn.parent or turn).tokens
        yield labelled("Window", f"{short(before)} → {size_of(turn)} tokens", palette)
        if compaction:
            yield self._summary_line(compaction)
        for outcome in self._decisions.get(turn, ()):
            if outcome.is_lost:
                yield line((f"{outcome.fate} ", f"bold {palette.bad}"), f'"{outcome.text}"')
        if entries := self._listing(turn):
            yield from ledger_lines(entries, palette, width)
            yield divider(width, palette)
        by_lane: Counter[Lane] = Counter()
        for eviction in turn.evicted:
            by_lane[eviction.lane] += eviction.tokens
        left = ", ".join(f"{LABELS[lane]} {short(tokens)}" for lane, tokens in by_lane.most_common())
        yield from hanging(labelled("Left", left, palette), width, most_lines=None)
        if compaction and compaction.read_again:
            paths = dict.fromkeys(self.quoter.path(source.name) for source in compaction.read_again)
            yield from hanging(labelled("Re-read", ", ".join(paths), palette), width, most_lines=None)
        if compaction and compaction.summary:
            yield divider(width, palette)
            yield from block_lines(compaction.summary, palette, self.state.phrases.search)

    def _summary_line(self, compaction: Compaction) -> Text:
        sizes = f"{short(compaction.summary_size)} tokens for {short(compaction.replaced)}"
        if compaction.near_empty or compaction.collapsed:
            fault = "near empty" if compaction.near_empty else "collapsed"
            return labelled("Summary", f"{sizes}, {fault}", self.palette, self.palette.warn)
        return labelled("Summary", sizes, self.palette)

    def evidence(self, index: int) -> Place | None:
        row = self.outline[index]
        if row is None:
            return None
        if row.entry:
            summary = row.turn.summary.block if row.turn.summary else None
            return Place(turn=row.turn, block=row.entry.holder or summary)
        eviction = _eviction_of(row)
        return Place(turn=row.turn, block=eviction.block if eviction else None)

    def finding(self, index: int) -> Finding[Any] | None:
        evidence = self.evidence(index)
        return self.finding_at(evidence.turn, "R3") if evidence else None


def _identity_of(row: _Row) -> Hashable:
    """Among the rows of its turn. It stays the same when the file is read again."""
    if row.last:
        return "trims"
    said = (row.entry.said.line, row.entry.said.text) if row.entry else None
    blocks = [(eviction.block.key, eviction.block.line) for eviction in row.evictions[:1]]
    return row.label, said, *blocks


def _tokens_of(evictions: Sequence[Eviction]) -> int:
    return sum(eviction.tokens for eviction in evictions)


def _eviction_of(row: _Row) -> Eviction | None:
    """The one that a row shows. The row for all of a turn's blocks shows none."""
    return row.evictions[-1] if row.evictions and row.evictions is not row.turn.evicted else None


def _growth(turn: Turn, room: Room) -> str:
    if room.per_turn >= 1:
        trend = f"growing {short(room.per_turn)} a turn"
    elif turn.compacted:
        trend = "just compacted"
    else:
        trend = "not growing"
    limit = short(room.limit) if room.limit else "an unknown window"
    told = f"{size_of(turn)} of {limit}, {trend}"
    if room.turns_left is not None:
        event = "compacts" if room.compacts else "full"
        told += f"; {event} in ~{plural(room.turns_left, 'turn')}"
    return told
