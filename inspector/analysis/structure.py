"""Findings about how windows are put together, whatever the cache or the sources did."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from inspector.analysis.finding import Finding, Runbook, Severity
from inspector.model.blocks import CONVERSATION_LANES, Block
from inspector.model.changes import REPLACED
from inspector.model.names import name_of
from inspector.model.trace import Thread, Trace, Turn
from inspector.text import percent, short

_KINDS: dict[str, tuple[Runbook, Severity, str]] = {
    "over-budget": ("R3", "error", "Evict before sending, by a policy that protects the rules and the task."),
    "no-reserve": ("R3", "warning", "Take the output reserve off the budget first."),
    "cannot-fit": ("R3", "error", "Raise the budget, or shrink what is protected."),
    "severed-pair": ("R3", "error", "Cut only between whole groups of calls and results."),
    "system-evicted": ("R3", "error", "Protect the system rules; never trade them for space."),
    "task-evicted": ("R3", "error", "Protect this turn's task; never trade it for space."),
    "silent-eviction": ("R3", "warning", "Report every eviction in the turn's `evicted` list."),
    "crowding-result": ("R3", "warning", "Cap or page tool output, or have a sub-agent read it."),
    "duplicate-content": ("R3", "info", "Send it once, and keep the copy that has a source."),
    "buried": ("R3", "info", "Put it first or last; models attend least to the middle."),
    "question-not-last": ("R3", "info", "Put the question after the material that it is about."),
    "invalid-breakpoints": (
        "R1",
        "error",
        "Count the markers as they go on the wire, after adapters have copied them.",
    ),
    "unstable-first": ("R1", "warning", "Put stable content strictly first and changing content last."),
}
_MAX_BREAKPOINTS = 4
_LONG_WINDOW = 4000


class _Held:
    def __init__(self) -> None:
        self.call_ids: dict[str, int] = {}
        self.severed: dict[str, Block] = {}
        self.texts: dict[str, int] = {}


class StructureCheck:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._found: dict[tuple[str, object], Finding] = {}
        self._threads: dict[Thread, _Held] = {}
        self._undeclared: list[tuple[Turn, Block, int]] = []
        self.called: set[str | None] = set()

    def _note(self, code: str, turn: Turn, message: str, block: Block | None = None, tokens: int = 0) -> None:
        """The same problem on many turns is one finding, worded from the first."""
        key = code, turn.thread.own_file and turn.thread
        if key not in self._found:
            runbook, severity, fix = _KINDS[code]
            self._found[key] = Finding(code, runbook, severity, [turn], message, fix, 0, block=block)
        finding = self._found[key]
        finding.tokens = (finding.tokens or 0) + tokens
        if finding.turns[-1] is not turn:
            finding.turns.append(turn)

    def _name(self, block: Block) -> str:
        return name_of(block, self._trace.cwd)

    def add(self, turn: Turn) -> None:
        held = self._threads.get(turn.thread) or self._threads.setdefault(turn.thread, _Held())
        self._pairs_and_copies(turn, held)
        if (
            turn.marks
            and len(turn.marks) > _MAX_BREAKPOINTS
            and turn.api == "anthropic"
            and not turn.usage
            and not turn.origin
        ):
            self._note(
                "invalid-breakpoints",
                turn,
                f"A request has {len(turn.marks)} cache breakpoints; more than {_MAX_BREAKPOINTS} is refused.",
            )
        if turn.failed and "marked deferred tool" in turn.settings:
            self._note("invalid-breakpoints", turn, "A deferred tool has a cache breakpoint, which is refused.")
        if turn.evicted:
            self._evictions(turn)
        if self._trace.declares_lanes:
            self._layout(turn)

    def _pairs_and_copies(self, turn: Turn, held: _Held) -> None:
        touched, texts, counts = {}, held.texts, held.call_ids
        least = 40 if self._trace.declares_lanes else 400
        for _, block, _ in turn.change.removed:
            if block.call_id:
                counts[block.call_id] -= 1
                touched[block.call_id] = block
            if len(block.text) >= least and block.text in texts:
                texts[block.text] -= 1
        for _, block, tokens in turn.change.added:
            if block.call_id:
                counts[block.call_id] = counts.get(block.call_id, 0) + 1
                touched[block.call_id] = block
                if block.kind == "call":
                    self.called.add(block.tool)
            if len(block.text) >= least and block.kind not in ("note", "thinking", "call"):
                copies = texts[block.text] = texts.get(block.text, 0) + 1
                if copies > 1 and (
                    len(block.text) >= 400 or block.lane not in ("history", "task") or self._elsewhere(turn, block)
                ):
                    self._note(
                        "duplicate-content",
                        turn,
                        f"The same content is in the window twice: {self._name(block)}.",
                        block,
                        tokens,
                    )
            if tokens >= 1000 and block.kind == "result" and self._crowds(turn, tokens):
                share = percent(tokens / turn.tokens)
                self._note(
                    "crowding-result",
                    turn,
                    f"One tool result takes {share} of the window: {self._name(block)}, {short(tokens)} tokens.",
                    block,
                    tokens,
                )
        # Only a record of the request itself proves a lone half. Spans lose ids, and clients make up missing results.
        exact = turn.marks is not None or self._trace.declares_lanes
        if exact or (turn.origin and turn.evicted):
            for call_id, block in touched.items():
                if counts[call_id] % 2 and (exact or any(left.block.call_id == call_id for left in turn.evicted)):
                    held.severed[call_id] = block
        if held.severed:
            held.severed = {call_id: block for call_id, block in held.severed.items() if counts[call_id] % 2}
            if held.severed and not (turn.origin is None and turn.window.lane_tokens("unrecorded")):
                block = next(iter(held.severed.values()))
                self._note(
                    "severed-pair", turn, f"A tool call and its result were split: {self._name(block)} (I2).", block
                )

    @staticmethod
    def _elsewhere(turn: Turn, block: Block) -> bool:
        """A short message said twice is no waste, but one that a source also holds is."""
        return any(other.text == block.text and other.lane not in ("history", "task") for other in turn.window.blocks())

    @staticmethod
    def _crowds(turn: Turn, tokens: int) -> bool:
        declared_room = turn.budget and tokens * 4 >= turn.budget
        return tokens * 3 >= turn.tokens and bool(tokens >= 8000 or declared_room)

    def _evictions(self, turn: Turn) -> None:
        for eviction in turn.evicted:
            block, lane = eviction.block, eviction.lane
            expected = eviction.reason == REPLACED or turn.rewound
            if (
                lane == "system"
                and not expected
                and (eviction.declared or not turn.window.lane_tokens("system"))
                and not (turn.compacted and not eviction.declared)
            ):
                self._note(
                    "system-evicted",
                    turn,
                    f"The system rules were {eviction.how}: {self._name(block)}.",
                    block,
                    eviction.tokens,
                )
            elif (
                lane == "task"
                and eviction.for_space
                and not turn.compacted
                and (eviction.declared or not turn.lanes["task"])
            ):
                self._note(
                    "task-evicted", turn, f"The task was {eviction.how}: {self._name(block)}.", block, eviction.tokens
                )
            if (
                self._trace.declares_lanes
                and not eviction.declared
                and turn.origin is None
                and not (expected and _asks_anew(turn))
            ):
                self._undeclared.append((turn, block, eviction.tokens))

    def _layout(self, turn: Turn) -> None:
        changing: Block | None = None
        task_seen, after_task, done = False, 0, 0
        best: tuple[float, Block, float] | None = None
        for _, block, tokens in turn.window:
            place = (done + tokens / 2) / max(turn.tokens, 1)
            done += tokens
            if block.stable and changing:
                self._note(
                    "unstable-first",
                    turn,
                    f"Changing content ({self._name(changing or block)}) comes ahead of stable content "
                    f"({self._name(block)}) (I3).",
                    changing,
                )
            if not block.stable and (block.lane in CONVERSATION_LANES or block.lane == "retrieval"):
                changing = changing or block
            after_task = (
                0
                if block.lane == "task"
                else after_task
                + tokens * (block.lane in ("retrieval", "memory") or (block.lane == "history" and not block.call_id))
            )
            task_seen |= block.lane == "task"
            if block.pinned and block.lane not in ("system", "task"):
                self._check_place(turn, block, place, "A pinned fact")
            rank = block.priority if block.score is None else block.score
            if block.lane == "retrieval" and rank is not None and (best is None or rank > best[0]):
                best = rank, block, place
        if best and best[1] is not next(block for block in turn.window.blocks() if block.lane == "retrieval"):
            self._check_place(turn, best[1], best[2], "The top-ranked chunk")
        if task_seen and after_task:
            self._note(
                "question-not-last",
                turn,
                f"The question is not last: {short(after_task)} tokens of other content follow it.",
            )

    def _check_place(self, turn: Turn, block: Block, place: float, what: str) -> None:
        if turn.tokens >= _LONG_WINDOW and 0.25 < place < 0.75:
            self._note(
                "buried",
                turn,
                f"{what} ({self._name(block)}) lies {percent(place)} of the way through {short(turn.tokens)} tokens.",
                block,
            )

    def findings(self, turns: Sequence[Turn], budget_of: Callable[[Turn], int | None]) -> Iterator[Finding]:
        """Those kept from the fold, and those that depend on the whole trace."""
        late = StructureCheck(self._trace)
        for turn in turns:
            if turn.needed or turn.reserve or turn.budget:
                late._budget(turn, budget_of(turn))
        if needed := max((turn.needed or 0 for turn in turns), default=0):
            for finding in late._found.values():
                if finding.code == "cannot-fit":
                    finding.message = f"Protected content alone does not fit; it needs a budget of {needed} tokens."
        for turn, block, tokens in self._undeclared if self._trace.declares_evictions else ():
            late._note(
                "silent-eviction",
                turn,
                f"{self._name(block)} left the window, but the trace does not list it as evicted.",
                block,
                tokens,
            )
        yield from (*self._found.values(), *late._found.values())

    def _budget(self, turn: Turn, budget: int | None) -> None:
        if turn.needed:
            self._note("cannot-fit", turn, "")
        elif budget and turn.tokens > budget:
            self._note(
                "over-budget",
                turn,
                f"The window holds {turn.tokens:,} tokens, over its budget of {budget:,} (I1).",
                tokens=turn.tokens - budget,
            )
        elif budget and turn.tokens + turn.reserve > budget:
            self._note(
                "no-reserve",
                turn,
                f"Only {budget - turn.tokens:,} tokens are left for an output reserve of {turn.reserve:,} (I1).",
            )


def _asks_anew(turn: Turn) -> bool:
    return any(placed.block.lane == "task" for placed in turn.change.added)
