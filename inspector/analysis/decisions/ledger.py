"""The ledger: what became of all that the person said, at each turn that took some of it out of the window."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from inspector.analysis.decisions.fates import ENOUGH_IN_A_SUMMARY, Entry, Item, Message, WindowText
from inspector.model.blocks import Block
from inspector.model.said import Said
from inspector.model.turns import Thread, Turn


class Cut(Struct, frozen=True, kw_only=True, eq=False):
    """A compaction, or a trim or clear that took the person's words. It holds only what changed."""

    turn: Turn
    number: int
    """How many of the thread's cuts up to here are compactions."""
    heard: tuple[Item, ...]
    """What was said since the thread's last cut."""
    withdrawn: tuple[Item, ...]
    """What was rewound since then, or was a question that gave way to the next."""
    judged: tuple[Entry, ...]
    """What was looked for, because the block that held it left."""


class Ledger(Struct, frozen=True, kw_only=True):
    cuts: tuple[Cut, ...]

    def listings(self) -> Iterator[tuple[Cut, Sequence[Entry]]]:
        """For each compaction all that was said before it, less what was lost earlier. For a trim, what it took."""
        standing: dict[Thread, dict[Item, Entry]] = {}
        for cut in self.cuts:
            entries = standing.setdefault(cut.turn.thread, {})
            _apply(cut, entries)
            yield cut, list(entries.values()) if cut.turn.compacted else cut.judged
            for entry in cut.judged:
                if entry.fate == "missing":
                    del entries[entry.item]

    def listing(self, cut: Cut) -> Sequence[Entry]:
        """The same for one cut."""
        if not cut.turn.compacted:
            return cut.judged
        now = set(cut.judged)
        return [entry for entry in self._at(cut.turn) if entry.fate != "missing" or entry in now]

    def recall(self, turn: Turn, *, reworded: bool = False) -> list[Entry]:
        """What this turn's window no longer holds, in the order that it was said."""
        wanted = ("missing", "unknown", "reworded") if reworded else ("missing", "unknown")
        return self.still_gone(turn, lambda entry: entry.fate in wanted)

    def still_gone(self, turn: Turn, matters: Callable[[Entry], bool]) -> list[Entry]:
        """Looking for an entry in the window is slow, so only those that matter are looked for."""
        gone = list(filter(matters, self._at(turn)))
        if not gone:
            return []
        # The person or a hook may have put it back since.
        window = WindowText(turn)
        return [entry for entry in gone if not _is_back(entry, window)]

    def _at(self, turn: Turn) -> list[Entry]:
        entries: dict[Item, Entry] = {}
        for cut in self.cuts:
            if cut.turn.thread is turn.thread and cut.turn.index <= turn.index:
                _apply(cut, entries)
        return list(entries.values())


def _apply(cut: Cut, entries: dict[Item, Entry]) -> None:
    for item in cut.heard:
        entries[item] = Entry(item=item, fate="quoted", match=item.said.text)
    for item in cut.withdrawn:
        entries.pop(item, None)
    for entry in cut.judged:
        entries[entry.item] = entry


def _is_back(entry: Entry, window: WindowText) -> bool:
    now = window.look_for(Message(entry.item))
    if now.fate == "reworded" and now.holder:
        return entry.is_gone and now.holder.kind != "summary"
    return now.fate == "quoted"


class ThreadLedger:
    """Words are looked for only when the block that holds them leaves, so most turns cost nothing."""

    def __init__(self, enough: float = ENOUGH_IN_A_SUMMARY) -> None:
        self._enough = enough
        self._compactions = 0
        self._heard: list[Item] = []
        self._withdrawn: list[Item] = []
        self._known: set[tuple[int | None, str]] = set()
        self._in_own_block: dict[int, list[Item]] = {}
        self._stood_for: dict[int, list[Entry]] = {}
        """Both by the key of the content that holds them."""
        self._unknown: list[Item] = []
        self._messages: dict[Item, Message] = {}
        self._window: WindowText | None = None

    def add(self, turn: Turn) -> Cut | None:
        if self._window:
            self._window.follow(turn.change)
        if not (turn.said or turn.change.ended or turn.compacted):
            return None
        leaving = self._leaving(turn)
        said_since = self._hear(turn, leaving)
        if turn.compacted:
            self._compactions += 1
            if not turn.has_unreadable_summary:
                leaving |= dict.fromkeys(self._unknown, False)
                self._unknown = []
        cut = self._cut(turn, leaving) if leaving or turn.compacted else None
        self._heard += said_since
        return cut

    def _leaving(self, turn: Turn) -> dict[Item, bool]:
        """The items whose block left, each with whether that was a summary."""
        leaving: dict[Item, bool] = {}
        for key in filter(self._stood_for.__contains__, turn.change.ended):
            for entry in self._stood_for.pop(key):
                leaving[entry.item] = entry.holder is not None and entry.holder.kind == "summary"
        keys = list(filter(self._in_own_block.__contains__, turn.change.ended))
        if not keys:
            return leaving
        answered = _answered_questions(turn)
        versions = {old.block.key: new.block for old, new in turn.change.edits}
        for key in keys:
            for item in self._in_own_block.pop(key):
                if key in versions and item.said.text in versions[key].text:
                    self._in_own_block.setdefault(versions[key].key, []).append(item)
                elif turn.compacted or not (turn.rewound or key in answered):
                    leaving[item] = False
                else:
                    self._withdrawn.append(item)
                    self._known.discard((item.said.line, item.said.text))
        return leaving

    def _hear(self, turn: Turn, leaving: dict[Item, bool]) -> list[Item]:
        """Takes in the turn's new words. Returns those that came after its cut, if it has one."""
        if not turn.said:
            return []
        carriers = _Carriers(turn)
        summary = turn.summary if turn.compacted else None
        summary_line = summary.block.line if summary else None
        said_since: list[Item] = []
        for said in sorted(turn.said, key=lambda said: said.line or 0):
            # A return to an earlier branch brings its messages in again.
            if turn.rewound and (said.line, said.text) in self._known:
                continue
            self._known.add((said.line, said.text))
            item = Item(said=said, turn=turn)
            was_turned_away = carriers.was_turned_away(said)
            carrier = None if was_turned_away else carriers.of(said)
            is_before_summary = said.line and summary_line and said.line < summary_line
            if was_turned_away or (is_before_summary and carrier is None):
                self._heard.append(item)
                leaving[item] = False
                continue
            (self._heard if is_before_summary else said_since).append(item)
            if block := carrier or carriers.last:
                self._in_own_block.setdefault(block.key, []).append(item)
        return said_since

    def _cut(self, turn: Turn, leaving: dict[Item, bool]) -> Cut:
        judged = [self._look_for(item, turn, was_in_summary) for item, was_in_summary in leaving.items()]
        judged.sort(key=lambda entry: (entry.item.turn.index, entry.said.line or 0))
        cut = Cut(
            turn=turn,
            number=self._compactions,
            heard=tuple(self._heard),
            withdrawn=tuple(self._withdrawn),
            judged=tuple(judged),
        )
        self._heard = []
        self._withdrawn = []
        return cut

    def _look_for(self, item: Item, turn: Turn, was_in_summary: bool) -> Entry:
        if self._window is None:
            self._window = WindowText(turn, self._enough)
        message = self._messages.pop(item, None) or Message(item)
        entry = self._window.look_for(message, was_in_summary=was_in_summary)
        if entry.holder:
            self._stood_for.setdefault(entry.holder.content.key, []).append(entry)
            self._messages[item] = message
        elif entry.fate == "unknown":
            self._unknown.append(item)
        return entry


def _answered_questions(turn: Turn) -> set[int]:
    """The keys of the last turn's task, where a program that keeps no history has put the next in its place."""
    if turn.parent is None or turn.rebuilt:
        return set()
    task = {placed.block.key for placed in turn.change.removed if turn.parent.lane_of(placed) == "task"}
    return task - {eviction.block.key for eviction in turn.evicted}


class _Carriers:
    """Finds the new block that brought each of a turn's words in."""

    def __init__(self, turn: Turn) -> None:
        blocks = [block for block in turn.change.added_blocks if block.role != "assistant" and block.kind != "summary"]
        self.last = blocks[-1] if blocks else None
        """A client may slip a queued message into this without recording it."""
        self._by_text = {block.text.strip(): block for block in blocks if block.kind != "result"}
        self._evicted = {each.block.text.strip() for each in turn.evicted if each.block.kind != "result"}
        self._by_line: dict[int | None, list[Block]] = {}
        for block in blocks:
            self._by_line.setdefault(block.line, []).append(block)

    def was_turned_away(self, said: Said) -> bool:
        """Whether its message found no room, or not enough, on the very turn that it came with."""
        return said.text in self._evicted and said.text not in self._by_text

    def of(self, said: Said) -> Block | None:
        if said.text in self._by_text:
            return self._by_text[said.text]
        on_its_line = self._by_line.get(said.line, [])
        holding = (block for block in on_its_line if said.text in block.text)
        return next(holding, on_its_line[-1] if on_its_line else None)
