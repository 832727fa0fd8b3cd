"""The engine's records of what is on offer.

Each block is put in a group, which can change later: a tool stops being unused when it is called, and tool output
grows old with the next turn. Calls are tied to their results, and equal texts to each other. Whatever such an event
touches is noted as changed, so that the engine ranks only that again.
"""

from bisect import insort_left
from collections.abc import Iterable

from inspector.assembly.candidates import Candidate
from inspector.assembly.policy import Group, Policy
from inspector.model.blocks import Block


class Intake:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.turn = 0
        self._in_first_batch = True
        """Until the first fit, a whole conversation may arrive at once, with no turns to tell its age."""
        self._changed: dict[Candidate, None] = {}
        """An ordered set."""
        self._withdrawn: list[Candidate] = []
        self._pairs: dict[Candidate, tuple[Candidate, ...]] = {}
        """For a call or a result, the two in order of arrival."""
        self._unpaired: dict[str, Candidate] = {}
        """By call id, the call or result that waits for the other."""
        self._fresh_output: list[Candidate] = []
        self._unused_tools: dict[str | None, list[Candidate]] = {}
        self._called_tools: set[str | None] = set()
        self._by_text: dict[str, list[Candidate]] = {}
        """Where the policy removes duplicates, the copies of each text. The one to keep is last."""

    def offer(self, block: Block, size: int, order: float) -> Candidate:
        if block.kind == "call":
            self._note_call(block.tool)
        group = self._first_group(block)
        if self._in_first_batch and group == "history":
            self.turn += 1
        candidate = Candidate(block=block, size=size, order=order, group=group, arrived=self.turn)
        if group == "unused_tools":
            self._unused_tools.setdefault(block.tool, []).append(candidate)
        elif group == "tool_output":
            self._fresh_output.append(candidate)
        if block.call_id:
            if not self._policy.naive:
                self._pair(candidate, block.call_id)
        elif self._policy.dedupe and block.text:
            copies = self._by_text.setdefault(block.text, [])
            self._note_changed(copies[-1:])
            insort_left(copies, candidate, key=_worth_as_copy)
        self._changed[candidate] = None
        return candidate

    def withdraw(self, candidate: Candidate) -> None:
        candidate.withdrawn = True
        self._changed.pop(candidate, None)
        self._withdrawn.append(candidate)
        if call_id := candidate.block.call_id:
            self._unpair(candidate, call_id)
        elif self._policy.dedupe and candidate.block.text:
            copies = self._by_text[candidate.block.text]
            copies.remove(candidate)
            self._note_changed(copies[-1:])

    def regroup(self, candidate: Candidate, group: Group) -> None:
        candidate.group = group
        if not candidate.withdrawn:
            self._changed[candidate] = None

    def resize(self, candidate: Candidate, block: Block, size: int) -> None:
        """`block` must be a new object, because a window knows its blocks by object."""
        candidate.block = block
        candidate.size = size
        self._changed[candidate] = None

    def next_turn(self) -> None:
        self.turn += 1
        self._age_output()

    def is_duplicate(self, candidate: Candidate) -> bool:
        """Whether the policy keeps another copy of its text. Calls and results are never duplicates."""
        copies = self._by_text.get(candidate.block.text)
        if not copies or candidate.block.call_id:
            return False
        return copies[-1] is not candidate

    def take_withdrawn(self) -> list[Candidate]:
        """Those since the last fit."""
        withdrawn = self._withdrawn
        self._withdrawn = []
        return withdrawn

    def take_changed(self) -> Iterable[tuple[Candidate, ...]]:
        """The candidates to rank again, each with the one that it stays or goes with."""
        self._in_first_batch = False
        changed = [self._pairs.get(candidate) or (candidate,) for candidate in self._changed]
        self._changed = {}
        return dict.fromkeys(changed)

    def _first_group(self, block: Block) -> Group:
        if block.kind == "tool" and block.tool not in self._called_tools:
            return "unused_tools"
        if block.lane == "unrecorded":
            return "history"
        return block.lane

    def _pair(self, candidate: Candidate, call_id: str) -> None:
        waiting = self._unpaired.pop(call_id, None)
        if waiting is None or waiting.withdrawn or waiting.block.kind == candidate.block.kind == "call":
            self._unpaired[call_id] = candidate
        else:
            self._pairs[waiting] = self._pairs[candidate] = (waiting, candidate)

    def _unpair(self, candidate: Candidate, call_id: str) -> None:
        for other in self._pairs.pop(candidate, ()):
            if other is not candidate:
                del self._pairs[other]
                self._unpaired[call_id] = other
                self._changed[other] = None

    def _note_call(self, tool: str | None) -> None:
        if self._in_first_batch:
            self._age_output()
        self._called_tools.add(tool)
        for definition in self._unused_tools.pop(tool, ()):
            self.regroup(definition, "tools")

    def _age_output(self) -> None:
        for candidate in self._fresh_output:
            self.regroup(candidate, "old_tool_output")
        self._fresh_output = []

    def _note_changed(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            self._changed[candidate] = None


def _worth_as_copy(candidate: Candidate) -> tuple[bool, bool, float]:
    """Of equal texts, the one to keep has a source, else is pinned, else came first."""
    return candidate.block.source is not None, candidate.block.pinned, -candidate.order
