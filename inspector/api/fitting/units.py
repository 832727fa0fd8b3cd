"""Grouping a body's slots into units. A provider takes a step whole or not at all."""

from typing import Literal

from msgspec import Struct

from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.pasted import PASTED_LANES
from inspector.ingest.json_values import as_dict, as_list
from inspector.ingest.providers.dialects import RESPONSES
from inspector.ingest.providers.server_edits import SERVER

# The keys under which a `tool_choice` names tools.
_NAMING_KEYS = ("name", "function", "custom", "tools", "allowed_tools")

UnitKind = Literal[
    "fixed",  # system text, and whatever else must be sent
    "tool",  # the definition of a tool that nothing calls
    "pasted",  # one chunk of retrieval or memory
    "answered",  # the chunks that were pasted for an earlier question, which leave the last first
    "user",  # the rest of a user's message
    "step",  # all that the model said in one answer, with the results of its calls
]
CHUNK_UNITS = ("pasted", "answered")


class Unit(Struct, kw_only=True, eq=False):
    kind: UnitKind
    slots: list[Slot]
    asks: bool = False
    """It is a user's own words, as opposed to a client's note."""
    interjects: bool = False
    """It comes right after tool results, so the model's turn goes on."""
    opens_thinking: bool = False
    """Claude, also behind a Chat gateway, needs this step's thinking for as long as the turn that it opens goes on."""
    pinned: bool = False

    @property
    def size(self) -> int:
        return sum([slot.size for slot in self.slots])

    @property
    def has_results(self) -> bool:
        return self.kind == "step" and self.slots[-1].block.role == "tool"


def units_of(body: Body) -> list[Unit]:
    """In the order that they begin."""
    grouping = _Grouping(body)
    grouping.add_tools()
    grouping.add_message(body.system)
    for slots in body.by_message:
        grouping.add_message(slots)
    return grouping.units


def with_answered_chunks_joined(units: list[Unit]) -> list[Unit]:
    """One unit for each earlier question's chunks. In a long conversation they would be most of the engine's work."""
    questions = (at for at in reversed(range(len(units))) if units[at].asks and not units[at].interjects)
    answered_end = next(questions, 0)
    while answered_end and units[answered_end].kind != "step":
        answered_end -= 1
    joined: list[Unit] = []
    for unit in units[:answered_end]:
        first = unit.slots[0]
        if first.block.chunk is None or unit.kind != "pasted" or first.block.role != "user":
            joined.append(unit)
        elif joined and joined[-1].kind == "answered" and joined[-1].slots[0].message == first.message:
            joined[-1].slots.append(first)
        else:
            unit.kind = "answered"
            joined.append(unit)
    return joined + units[answered_end:]


def _is_plain_tool(definition: object) -> bool:
    return as_dict(definition).get("type", "function") in ("function", "custom")


class _Grouping:
    def __init__(self, body: Body) -> None:
        self._body = body
        self.units: list[Unit] = []
        self._open_step: Unit | None = None
        """The step that another item from the model would join."""
        self._step_of_call: dict[str | None, Unit] = {}
        self._follows_results = False

    def add_tools(self) -> None:
        body = self._body
        called = {slot.block.tool for slot in body.slots if slot.block.kind == "call"}
        is_chosen_by_name = not as_dict(body.plain.get("tool_choice")).keys().isdisjoint(_NAMING_KEYS)
        # Deferred tools are refused unless some other tool is loaded, and any of those may be what finds them.
        any_deferred = any(tool.get("defer_loading") for tool in as_list(body.plain.get("tools")))
        for slot in body.tools:
            # A provider's own tool, or a namespace, may be in use without a call that names it.
            is_plain = "tools" in body.plain and _is_plain_tool(body.plain["tools"][slot.block.part])
            may_go = is_plain and not (is_chosen_by_name or any_deferred) and slot.block.tool not in called
            self.units.append(Unit(kind="tool" if may_go else "fixed", slots=[slot]))

    def add_message(self, slots: list[Slot]) -> None:
        if not slots:
            return
        if self._is_from_model(slots[0]):
            self._add_to_step(slots)
            return
        self._open_step = None
        own: list[Slot] = []
        for slot in slots:
            block = slot.block
            if block.role == "tool":
                self._add_result(slot)
            elif block.lane in PASTED_LANES:
                self.units.append(Unit(kind="pasted", slots=[slot]))
            elif block.kind == "summary" and not own:
                # An earlier summary that was joined to the task must not stay for as long as the task does.
                self.units.append(self._unit_of([slot]))
            else:
                own.append(slot)
        if own:
            self.units.append(self._unit_of(own))

    def _is_from_model(self, first: Slot) -> bool:
        if first.section != "messages":
            return False
        role = self._body.messages[first.message].get("role")
        return role == "assistant" or (role is None and first.block.role == "assistant")

    def _add_to_step(self, slots: list[Slot]) -> None:
        step = self._open_step
        if step is None:
            thinks = self._body.dialect is not RESPONSES and slots[0].block.kind == "thinking"
            step = self._open_step = Unit(kind="step", slots=[], opens_thinking=thinks and not self._follows_results)
            self.units.append(step)
        self._follows_results = False
        step.slots += slots
        for slot in slots:
            if slot.block.kind == "call":
                self._step_of_call[slot.block.call_id] = step
            # What a reference stands for is not known, so it may be half of a pair.
            if slot.block.role == SERVER or slot.block.name == "item_reference":
                step.pinned = True

    def _add_result(self, slot: Slot) -> None:
        self._follows_results = True
        if step := self._step_of_call.get(slot.block.call_id):
            step.slots.append(slot)
        else:
            # Its call is held by the server, which waits for it.
            self.units.append(Unit(kind="fixed", slots=[slot]))

    def _unit_of(self, slots: list[Slot]) -> Unit:
        first = slots[0]
        if first.section != "messages" or self._body.messages[first.message].get("role") != "user":
            return Unit(kind="fixed", slots=slots)
        # Chat has no media in results, so a tool's picture follows as a user's message.
        asking_kinds = ("prompt",) if self._follows_results else ("prompt", "media")
        asks = any(slot.block.kind in asking_kinds for slot in slots)
        return Unit(kind="user", slots=slots, asks=asks, interjects=self._follows_results)
