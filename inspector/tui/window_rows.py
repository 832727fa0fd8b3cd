"""The rows of a window's list: calls paired with their results, and grouped by prompt, size, lane or file."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import chain, pairwise
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from inspector.model.blocks import Block, Lane
from inspector.model.file_events import ChangeNotice, FileRead, FileWrite, PastedFile, UnchangedRead
from inspector.model.turns import Turn
from inspector.present.figures import plural
from inspector.present.lanes import LABELS
from inspector.present.wording import Quoter
from inspector.tui.outline import Branch, fold_runs, group

Arrangement = Literal["prompt", "size", "lane", "file"]
ARRANGEMENTS: tuple[Arrangement, ...] = ("prompt", "size", "lane", "file")

# A window of up to this many blocks is taken in at a glance, so its groups start open.
_SMALL_WINDOW = 30
# Up to this many blocks ahead of the first prompt, or evicted by one turn, need no heading.
_FEW = 8
# A list by size folds what comes after this many rows: nobody scrolls that far, and each step would make them all.
_LARGEST_SHOWN = 300
_LANES_IN_BRACKETS = {lane: f"({label})" for lane, label in LABELS.items()}
_ABOUT_A_FILE = (FileRead, FileWrite, PastedFile, ChangeNotice, UnchangedRead)


class Row(Struct, frozen=True, eq=False, gc=False):
    """Its numbers are places in `WindowRows.blocks`."""

    members: Sequence[int]
    tokens: int
    own: int | None = None
    """The block that it stands for: a pair's result, or a group's prompt. None for any other group."""
    label: str = ""
    """For a row with no block of its own."""
    call: int | None = None
    """For a pair."""

    @property
    def is_group(self) -> bool:
        return self.own is None or (self.call is None and len(self.members) > 1)


class WindowRows:
    """Each step to another turn makes one, for a window of any size, so a closed group's rows are not made."""

    def __init__(self, turn: Turn, quoter: Quoter) -> None:
        self._turn = turn
        self._quoter = quoter
        self.in_window = range(len(turn.window))
        self.evicted = range(self.in_window.stop, self.in_window.stop + len(turn.evicted))
        self.reply = range(self.evicted.stop, self.evicted.stop + len(turn.reply))
        self.blocks = [*turn.window.blocks(), *(eviction.block for eviction in turn.evicted), *turn.reply]
        # The reply is in no window yet, and so has no size.
        self._sizes = [*turn.window.sizes(), *(eviction.tokens for eviction in turn.evicted), *[0] * len(turn.reply)]
        self._lanes = [block.lane for block in self.blocks]
        self._lanes[self.evicted.start : self.evicted.stop] = [eviction.lane for eviction in turn.evicted]
        for at in turn.task:
            self._lanes[at] = "task"
        self._is_small = len(turn.window) <= _SMALL_WINDOW

    def lane(self, at: int) -> Lane:
        return self._lanes[at]

    def lanes(self, row: Row) -> dict[Lane, int]:
        """The largest first."""
        lanes: defaultdict[Lane, int] = defaultdict(int)
        for at in row.members:
            lanes[self._lanes[at]] += self._sizes[at]
        return dict(sorted(lanes.items(), key=lambda item: -item[1]))

    def name(self, row: Row) -> str:
        return row.label if row.own is None else self._quoter.name(self.blocks[row.own])

    def largest_in(self, members: Sequence[int]) -> list[Row]:
        return _largest_first(self._paired(members))

    def arranged(self, by: Arrangement) -> list[Branch[Row]]:
        """The window, then what this turn evicted, then the reply."""
        if by == "prompt":
            branches = self._by_prompt()
        elif by == "size":
            branches = self._with_tail_folded(self.largest_in(self.in_window), self._folded, "size")
        elif by == "lane":
            branches = self._by_lane()
        else:
            branches = self._by_file()
        branches += self._section(self.evicted, f"{plural(len(self.evicted), 'block')} left at this turn")
        return branches + [Branch(self._alone(at)) for at in self.reply]

    def _alone(self, at: int) -> Row:
        return Row((at,), self._sizes[at], at)

    def _heading(self, members: Sequence[int], label: str = "", own: int | None = None) -> Row:
        return Row(members, sum(map(self._sizes.__getitem__, members)), own, label)

    def _by_prompt(self) -> list[Branch[Row]]:
        blocks = self.blocks
        # A message of several parts, or one that holds pasted chunks, is one prompt.
        starts = [at for at in self.in_window if blocks[at].kind == "prompt"]
        starts = [at for at in starts if not (at and _are_one_message(blocks[at - 1], blocks[at]))]
        if not starts:
            return self._in_order(self.in_window)
        branches = self._section(range(starts[0]), "Before the first prompt")
        times_said: Counter[int] = Counter()
        for start, stop in pairwise([*starts, self.in_window.stop]):
            members = range(start, stop)
            children = partial(self._in_order, members[1:]) if len(members) > 1 else None
            starts_open = self._is_small or stop == self.in_window.stop
            # By content, because a file that is read again has new blocks.
            words = blocks[start].key
            times_said[words] += 1
            key = ("prompt", words, times_said[words])
            branches.append(Branch(self._heading(members, own=start), children, key, starts_open))
        return branches

    def _by_lane(self) -> list[Branch[Row]]:
        def rows_of(members: Sequence[int]) -> list[Row]:
            return _largest_first(map(self._alone, members))

        groups: defaultdict[str, list[int]] = defaultdict(list)
        for at in self.in_window:
            groups[LABELS[self._lanes[at]]].append(at)
        return self._grouped(groups, rows_of)

    def _by_file(self) -> list[Branch[Row]]:
        """What is about no file goes by its tool, or else by its lane."""
        shown_path = cache(self._quoter.path)
        groups: defaultdict[str, list[int]] = defaultdict(list)
        for row in self._paired(self.in_window):
            at = row.members[-1]
            block = self.blocks[at]
            if (block.file_events or block.source) and (path := _file_of(block)):
                label = shown_path(path)
            elif block.kind != "tool" and (tool := (block.call or block).tool):
                label = f"({tool})"
            else:
                label = _LANES_IN_BRACKETS[self._lanes[at]]
            groups[label] += row.members
        return self._grouped(groups, self.largest_in)

    def _section(self, members: range, label: str) -> list[Branch[Row]]:
        if len(members) <= _FEW:
            return self._in_order(members)
        return [Branch(self._heading(members, label), partial(self._in_order, members), label, self._is_small)]

    def _in_order(self, members: Sequence[int]) -> list[Branch[Row]]:
        return self._folded(self._paired(members))

    def _paired(self, members: Sequence[int]) -> list[Row]:
        """A pair stands where its call does."""
        rows: list[Row] = []
        waiting: dict[str, int] = {}
        sizes = self._sizes
        for at in members:
            block = self.blocks[at]
            if block.kind == "result" and block.call_id in waiting:
                place = waiting.pop(block.call_id)
                call = rows[place].members[0]
                rows[place] = Row((call, at), sizes[call] + sizes[at], at, call=call)
                continue
            if block.kind == "call" and block.call_id:
                waiting[block.call_id] = len(rows)
            rows.append(Row((at,), sizes[at], at))
        return rows

    def _folded(self, rows: Sequence[Row]) -> list[Branch[Row]]:
        return fold_runs(rows, self._likeness, self._run_heading)

    def _likeness(self, row: Row) -> Hashable:
        """Equal for rows that would read the same. Their names would tell too, but take far longer to make."""
        block = self.blocks[row.members[-1]]
        if block.kind == "tool":
            return "tool"
        return block.kind, block.id, block.name, block.tool, _file_of(block) or (block.call or block).content.text

    def _run_heading(self, run: list[Row]) -> Branch[Row]:
        first = self.blocks[run[0].members[-1]]
        members = [at for row in run for at in row.members]
        key = ("run", first.key, members[0])
        if first.kind == "tool":
            heading = self._heading(members, plural(len(run), "tool definition"))
            return group(heading, run, key, starts_open=self._is_small)
        return group(self._heading(members, f"{len(run):,} × {self.name(run[0])}"), run, key)

    def _with_tail_folded(
        self, rows: Sequence[Row], branches_of: Callable[[Sequence[Row]], list[Branch[Row]]], key: str
    ) -> list[Branch[Row]]:
        """The rows come largest first."""
        tail = rows[_LARGEST_SHOWN:]
        if len(tail) <= _FEW:
            return branches_of(rows)
        members = list(chain.from_iterable(map(attrgetter("members"), tail)))
        heading = self._heading(members, plural(len(members), "smaller block"))
        return [*branches_of(rows[:_LARGEST_SHOWN]), Branch(heading, partial(branches_of, tail), ("tail", key))]

    def _grouped(
        self, groups: Mapping[str, Sequence[int]], rows_of: Callable[[Sequence[int]], list[Row]]
    ) -> list[Branch[Row]]:
        def children(heading: Row) -> list[Branch[Row]]:
            return self._with_tail_folded(rows_of(heading.members), lambda rows: list(map(Branch, rows)), heading.label)

        def closed(headings: Sequence[Row]) -> list[Branch[Row]]:
            return [Branch(row, partial(children, row), ("group", row.label), self._is_small) for row in headings]

        headings = _largest_first(self._heading(members, label) for label, members in groups.items())
        return self._with_tail_folded(headings, closed, "groups")


def _largest_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=attrgetter("tokens"), reverse=True)


def _are_one_message(earlier: Block, later: Block) -> bool:
    return earlier.kind == "prompt" and (earlier.line, earlier.message) == (later.line, later.message)


def _file_of(block: Block) -> str | None:
    for event in block.file_events:
        if isinstance(event, _ABOUT_A_FILE):
            return event.path
    return (block.source.path or block.source.uri) if block.source else None
