"""One account for each block of a trace: when it came, under which prompt, and with which reply or result."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from inspector.model.blocks import Block, Lane, Placed
from inspector.model.file_events import FileEvent
from inspector.model.trace import HeadPiece
from inspector.model.turns import Turn

Blockless = Literal[
    "other-calls",  # billed with a turn, such as an advisor's
    "summary-calls",  # those that a what-if adds
    "unseen-prompt",  # a prompt was paid for, and its window is empty
    "unseen-reply",  # output was paid for, and the file holds no reply
]

# A slash command is the user's prompt, although the client writes it as a note.
_COMMAND_START = "<command-"


class Prompt(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    block: Block
    turn: Turn


class Charge(Struct, kw_only=True, eq=False, gc=False):
    """All that one block paid, or a payment that belongs to no block. It does not change once its profile is made."""

    block: Block | None
    blockless: Blockless | None = None
    lane: Lane | None = None
    turn: Turn
    """The first that held the block, or else the one that paid."""
    prompt: Prompt | None
    """None for what was there before any."""
    events: tuple[FileEvent, ...] = ()
    """For a tool call and for its result alike, what they did to files."""
    piece: HeadPiece | None = None
    """Which part of a block that the file lacks, where the client has listed what is in it."""

    tokens: int = 0
    """Its largest size in a window. A thread's last reply has been in none."""
    carried: int = 0
    """Its size, summed over the turns that held it."""
    read: float = 0.0
    write: float = 0.0
    input: float = 0.0
    output: float = 0.0

    @property
    def usd(self) -> float:
        return self.read + self.write + self.input + self.output


class Accounts:
    """An empty charge for every block of some turns. A sub-agent's turns must come after the main file's."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.by_block: dict[Block, Charge] = {}
        self.replies: dict[Turn, list[Charge]] = {}
        self.prompts: dict[Turn, Prompt | None] = {}
        """The one that each turn answers."""
        self._times: list[float] = []
        self._prompts_by_time: list[Prompt | None] = []
        for turn in turns:
            self._add(turn)

    def _add(self, turn: Turn) -> None:
        arrived = turn.change.added
        if turn.change.moved:
            # A block that moved may have been declared anew, as another object.
            arrived = sorted([*arrived, *(turn.window[position] for _, position in turn.change.moved)])
        prompt = self.prompts[turn] = self._open(turn, arrived)
        self.replies[turn] = [Charge(block=block, lane=block.lane, turn=turn, prompt=prompt) for block in turn.reply]
        if turn.time is not None and not turn.thread.own_file:
            self._times.append(turn.time)
            self._prompts_by_time.append(prompt)

    def _open(self, turn: Turn, arrived: Sequence[Placed]) -> Prompt | None:
        """Opens an account for each new block. Returns the newest prompt."""
        prompt = self._prompt_before(turn)
        unseen_reply = list(self.replies.get(turn.parent, ())) if turn.parent else []
        hears_the_user = not turn.thread.own_file or prompt is None
        # What the client sends just ahead of a prompt, such as retrieved text, came for that prompt.
        leading: list[Charge] = []
        for placed in arrived:
            block = placed.block
            if block in self.by_block:
                continue
            if unseen_reply and (charge := _take_twin(block, unseen_reply)):
                charge.block = block
                charge.lane = block.lane
                charge.turn = turn
                charge.tokens = placed.tokens
            else:
                charge = Charge(block=block, lane=block.lane, turn=turn, prompt=prompt, tokens=placed.tokens)
            self.by_block[block] = charge
            if block.role == "assistant":
                leading = []
            elif block.call:
                self._link(charge, block.call, block.file_events)
            elif hears_the_user and _is_prompt(block):
                prompt = Prompt(block=block, turn=turn)
                for each in (*leading, charge):
                    each.prompt = prompt
                leading = []
            elif placed.position >= turn.head_end and block.kind not in ("summary", "missing", "result"):
                leading.append(charge)
        return prompt

    def _prompt_before(self, turn: Turn) -> Prompt | None:
        if turn.parent:
            return self.prompts[turn.parent]
        if turn.thread.own_file and turn.time is not None:
            # A sub-agent works for whatever the user had asked when it started.
            earlier = bisect_right(self._times, turn.time)
            return self._prompts_by_time[earlier - 1] if earlier else None
        return None

    def _link(self, result: Charge, call: Block, events: tuple[FileEvent, ...]) -> None:
        """A result that is later cleared or cut stays under the file of its first version."""
        of_call = self.by_block.get(call)
        if of_call is None:
            result.events = events
        else:
            of_call.events = result.events = of_call.events or events


def _is_prompt(block: Block) -> bool:
    if block.kind == "note":
        return block.content.text.startswith(_COMMAND_START)
    return block.kind == "prompt" or block.lane == "task"


def _take_twin(block: Block, reply: list[Charge]) -> Charge | None:
    """The charge of the reply's block that this one repeats. In a request log, the two are different objects."""
    for place, charge in enumerate(reply):
        said = charge.block
        if said is None or said.kind != block.kind:
            continue
        if said.content.key == block.content.key or (said.call_id and said.call_id == block.call_id):
            return reply.pop(place)
    return None
