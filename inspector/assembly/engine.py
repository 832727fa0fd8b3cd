"""The policy engine. Blocks are offered and withdrawn; `fit` says what the window holds now."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import count
from typing import NamedTuple

from inspector.assembly.gate import Gate, Item, Part, Rank, Unit
from inspector.assembly.layout import arrange, can_move
from inspector.assembly.policy import DEFAULT_PRIORITY, GROUPS, PARTS, Policy
from inspector.model.blocks import Block
from inspector.model.names import name_of
from inspector.model.trace import Eviction, How

_HOWS: dict[str | None, How] = {"clear": "cleared", "compact": "compacted"}
OVER_BUDGET = "over budget"
PLACEHOLDER = "Simulated summary"


class Fitted(NamedTuple):
    blocks: list[Block]
    sizes: list[int]
    evicted: list[Eviction]
    needed: int | None
    """The room that protected content needs, if that is more than there is."""
    appended: int | None
    """If the last window is the start of this one, its length."""


def step_of(policy: Policy, group: str) -> tuple[int, str | None]:
    """A group's place in the trade order, and what is done to it. Groups that are not named go last."""
    lane = PARTS.get(group, group)
    if group in policy.protect or lane in policy.protect:
        return 0, None
    places = (at for name in (group, lane) for at, step in enumerate(policy.trade) if name in step)
    place = next(places, len(policy.trade) + DEFAULT_PRIORITY[lane] if policy.trade else 0)
    return place, policy.actions.get(group) or policy.actions.get(lane, "drop")


class _Window:
    """The last sink: the parts that are in, in order of arrival."""

    def __init__(self) -> None:
        self.touched: dict[Item, None] = {}
        self.orders: list[float] = []
        self.blocks: list[Block] = []
        self.sizes: list[int] = []

    def add(self, unit: Unit) -> None:
        for part in unit.parts:
            part.item.next = part
            self.touched[part.item] = None

    def remove(self, unit: Unit) -> None:
        for part in unit.parts:
            part.item.next = None
            self.touched[part.item] = None

    def show(self, item: Item) -> int:
        """Make the item's next part the shown one. Returns the position that changed."""
        at = bisect_right(self.orders, item.order)
        if item.shown:
            at = self.blocks.index(item.shown.block, bisect_left(self.orders, item.order))
            del self.orders[at], self.blocks[at], self.sizes[at]
        if part := item.next:
            self.orders.insert(at, item.order)
            self.blocks.insert(at, part.block)
            self.sizes.insert(at, part.size)
        item.shown = part
        return at


class Engine:
    def __init__(self, policy: Policy, cwd: str | None = None) -> None:
        self._policy = policy
        self._cwd = cwd
        self._window = _Window()
        self._gate = Gate(self._window)
        self._caps = {group: Gate(self._gate) for group in policy.caps}
        self._steps = {group: step_of(policy, group) for group in GROUPS}
        self._serial = count()
        self._pending: dict[Item, None] = {}
        self._withdrawn: list[Unit] = []
        self._open_calls: dict[str, Item] = {}
        self._current: list[Item] = []
        self._unused_tools: dict[str | None, list[Item]] = {}
        self._called: set[str | None] = set()
        self._copies: dict[str, list[Item]] = {}
        self._summary: Item | None = None
        self._compacts = "compact" in policy.actions.values()
        self._reorders = False
        self._clock = 0
        self._started = False

    def offer(self, block: Block, size: int, order: float) -> Item:
        group: str = "history" if block.lane == "unrecorded" else block.lane
        if block.kind == "tool" and block.tool not in self._called:
            group = "unused_tools"
        elif block.kind == "call":
            self._note_call(block.tool)
        # Blocks that arrive in one batch have no turns to tell their age, so each message counts as one.
        self._clock += not self._started and group == "history"
        item = Item(block, size, order, group, self._clock)
        if group == "unused_tools":
            self._unused_tools.setdefault(block.tool, []).append(item)
        elif group == "tool_output":
            self._current.append(item)
        if block.call_id and not self._policy.naive:
            mate = self._open_calls.pop(block.call_id, None)
            if mate and mate.mates and (mate.block.kind != "call" or block.kind != "call"):
                item.mates = mate.mates
                item.mates.append(item)
            else:
                self._open_calls[block.call_id] = item
        if self._policy.dedupe and block.text and not block.call_id:
            copies = self._copies.setdefault(block.text, [])
            copies.append(item)
            self._pending.update(dict.fromkeys(copies))
        self._reorders = self._reorders or can_move(block, self._policy.order)
        self._pending[item] = None
        return item

    def _note_call(self, tool: str | None) -> None:
        if self._current and not self._started:
            self._age_results()
        if tool not in self._called:
            self._called.add(tool)
            for item in self._unused_tools.pop(tool, ()):
                self.regroup(item, "tools")

    def _age_results(self) -> None:
        for item in self._current:
            self.regroup(item, "old_tool_output")
        self._current = []

    def next_turn(self, goes_on: bool) -> None:
        """A turn that adds nothing is a retry, and its tool output is still its own."""
        if goes_on:
            self._clock += 1
            self._age_results()

    def regroup(self, item: Item, group: str) -> None:
        item.group = group
        if item.mates:
            self._pending[item] = None

    def resize(self, item: Item, block: Block, size: int) -> None:
        item.block, item.size = block, size
        self._pending[item] = None

    def withdraw(self, item: Item) -> None:
        mates, item.mates = item.mates, []
        mates.remove(item)
        if item.unit and not item.unit.gone:
            self._withdrawn.append(item.unit)
            for mate in (item, *mates):
                mate.unit = None
        if item.block.call_id and mates:
            self._open_calls[item.block.call_id] = mates[0]
        if item in (copies := self._copies.get(item.block.text, [])):
            copies.remove(item)
        self._pending.pop(item, None)
        self._pending.update(dict.fromkeys([*mates, *copies]))

    def position_after(self, item: Item) -> int:
        return bisect_right(self._window.orders, item.order)

    def fit(self, room: int) -> Fitted:
        policy, gate = self._policy, self._gate
        self._started = True
        gate.retract()
        for cap in self._caps.values():
            cap.retract()
        self._submit_pending()
        recent = self._clock - policy.keep_last + 1
        for group, cap in self._caps.items():
            limit = policy.caps[group]
            allowed = int(limit if limit >= 1 or not limit else max(limit * room, room - (gate.offered - cap.passed)))
            cap.settle(allowed, allowed * policy.high, allowed * policy.low, recent)
        summary_size = 0
        if self._compacts and (self._summary or gate.passed > room * policy.high or self._any_compacted()):
            summary_size = max(min(policy.summary_tokens, room // 8, room - gate.protected), 0)
        gate.settle(room - summary_size, room * policy.high - summary_size, room * policy.low - summary_size, recent)
        if self._compacts:
            self._place_summary(summary_size)
        return self._result(gate.protected if gate.protected > room else None)

    def _gate_of(self, unit: Unit) -> Gate:
        caps = self._caps
        return (caps.get(unit.group) or caps.get(PARTS.get(unit.group, "")) or self._gate) if caps else self._gate

    def _submit_pending(self) -> None:
        for withdrawn in self._withdrawn:
            self._gate_of(withdrawn).remove(withdrawn)
        self._withdrawn = []
        pending, touched = self._pending, self._window.touched
        for first in list(pending):
            if first not in pending:
                continue
            mates = first.mates
            old = mates[0].unit
            for item in mates:
                pending.pop(item, None)
                touched[item] = None
                item.unit = old
            if old and old.gone:
                continue
            if old:
                self._gate_of(old).remove(old)
            unit: Unit | None = self._unit(mates)
            if unit and unit.action and (reason := self._refusal(first)):
                unit = None
                for item in mates:
                    item.reason = reason if item.reason in ("", None) else OVER_BUDGET
            for item in mates:
                item.unit = unit
            if unit:
                self._gate_of(unit).add(unit)

    def _unit(self, mates: list[Item]) -> Unit:
        policy, first, last = self._policy, mates[0], mates[-1]
        block = last.block
        group = last.group if last.group != "history" or not block.call_id else "old_tool_output"
        place, action = self._steps[group]
        pinned = block.pinned or first.block.pinned or (policy.pin and self._named(mates, policy.pin))
        if block.is_missing_head or (pinned and not policy.naive):
            action = None
        elif block.kind == "missing" and action == "drop":
            action = "truncate"
        standing, age = 0.0, first.order
        if not policy.trade:
            declared = block.priority if block.priority is not None else first.block.priority
            standing = DEFAULT_PRIORITY[PARTS.get(group, group)] if declared is None else declared
        elif group == "retrieval" and not policy.naive:
            # The lowest-ranked chunk goes first; with no rank given, that is the last to arrive.
            standing, age = 0 if action == "skip" else block.rank or 0, -age
        parts = [Part(item, item.block, item.size) for item in mates]
        size = last.size if first is last else sum(item.size for item in mates)
        return Unit(parts, size, group, (place, standing, age, next(self._serial)), action, last.born)

    def _named(self, mates: list[Item], names: tuple[str, ...]) -> bool:
        return any(name_of(item.block, self._cwd) in names for item in mates)

    def _refusal(self, item: Item) -> str | None:
        policy, block = self._policy, item.block
        if policy.drop and self._named(item.mates, policy.drop):
            return "dropped by name"
        if policy.min_score is not None and block.score is not None and block.score < policy.min_score:
            return "score below the threshold"
        if policy.dedupe and len(copies := self._copies.get(block.text, ())) > 1:
            best = max(copies, key=lambda copy: (copy.block.source is not None, copy.block.pinned, -copy.order))
            return None if best is item else "duplicate"
        return None

    def _any_compacted(self) -> list[Item]:
        touched = self._window.touched
        return [
            item
            for item in touched
            if item.unit and item.unit.gone and item.unit.action == "compact" and item.reason != OVER_BUDGET
        ]

    def _place_summary(self, size: int) -> None:
        old, compacted = self._summary, self._any_compacted()
        if not compacted and (old is None or old.size == size):
            return
        if old:
            old.next, old.reason = None, OVER_BUDGET
            self._window.touched[old] = None
        text = f"[{PLACEHOLDER} {next(self._serial)}: stands for the turns that were compacted. No model was called.]"
        block = Block("history", text, "summary", "user", name=PLACEHOLDER, tokens=size, opaque=True)
        item = self._summary = Item(
            block, size, old.order if old else min(item.order for item in compacted), "history", 0
        )
        item.mates, item.next = [], Part(item, block, size) if size else None
        self._window.touched[item] = None

    def _result(self, needed: int | None) -> Fitted:
        window = self._window
        length = lowest = len(window.blocks)
        left: list[tuple[Rank, float, int, Eviction]] = []
        for item in window.touched:
            before, after = item.shown, item.next
            held = before.size if before else item.size if item.reason != OVER_BUDGET else 0
            is_new_loss = (
                (after.size < held and after.size < item.size) if after else bool(before or item.reason != OVER_BUDGET)
            )
            if item.mates and is_new_loss:
                unit = item.unit
                how = "truncated" if after else _HOWS.get(unit.action, "dropped") if unit else "dropped"
                block = before.block if before else item.block
                lane = "task" if item.group == "task" else block.lane
                lost = Eviction(
                    block,
                    lane,
                    held - (after.size if after else 0),
                    how,
                    item.reason or OVER_BUDGET,
                    unit is not None,
                    True,
                )
                left.append((unit.rank if unit else (-1, 0, 0, 0), item.order, len(left), lost))
            item.reason = None if after else OVER_BUDGET
            if (before and before.block) is not (after and after.block):
                lowest = min(lowest, window.show(item))
        window.touched = {}
        evicted = [entry[-1] for entry in sorted(left)]
        if self._reorders:
            return Fitted(*arrange(window.blocks, window.sizes, self._policy.order), evicted, needed, None)
        return Fitted(window.blocks, window.sizes, evicted, needed, length if lowest >= length else None)
