"""The items that Codex sends with each call, and how much of them the last call held."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from inspector.ingest.builder import Builder
from inspector.model.blocks import Block, missing_head
from inspector.model.calls import ModelCall
from inspector.model.turns import Turn

# No real reply has more items. The limit keeps a file of nothing but replies from taking quadratic time.
_LONGEST_REPLY = 200
# Two texts that agree this far are the same instructions.
_INSTRUCTIONS_COMPARED = 200


class History:
    def __init__(self, builder: Builder) -> None:
        self.blocks: list[Block] = []
        self.last_turn: Turn | None = None
        self._builder = builder
        self._instructions: Sequence[Block] = ()
        self._missing = missing_head("tools (not in the file)", "codex")
        self._sent: int | None = None
        """How many of the blocks the last call held. None if the next call does more than append to that."""
        self._was_compacted = False
        self._was_rewound = False

    def set_instructions(self, instructions: Sequence[Block]) -> None:
        self._instructions = instructions
        if not instructions:
            self._missing = replace(self._missing, name="instructions and tools (not in the file)")

    def start_of_last_prompts(self, count: int) -> int | None:
        """Where the last `count` prompts begin, or all of them if there are fewer. None if that is no prompt."""
        prompts = [position for position, block in enumerate(self.blocks) if block.kind == "prompt"]
        if not prompts or not count:
            return None
        return prompts[-count:][0]

    def rewind_to(self, position: int) -> None:
        del self.blocks[position:]
        self._sent = None
        self._was_rewound = True

    def compact_to(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._sent = None
        self._was_compacted = True

    def add_turn(self, call: ModelCall, end: int) -> None:
        """The call's window ends at `end`, where its reply begins."""
        call = replace(
            call,
            reply=self._reply_at(end),
            compacted=self._was_compacted and self.last_turn is not None,
            rewound=self._was_rewound,
        )
        if self._sent is None:
            self.last_turn = self._builder.add_whole(call, "main", self._with_head(self.blocks[:end]))
        else:
            self.last_turn = self._builder.add_appended(call, "main", self.blocks[self._sent : end])
        self._sent = end
        self._was_compacted = False
        self._was_rewound = False

    def complete_last_reply(self) -> None:
        """A call whose count came first is a turn before all of its reply is known."""
        if self.last_turn and self._sent is not None:
            self._builder.complete_reply(self.last_turn, self._reply_at(self._sent), None)

    def _reply_at(self, start: int) -> list[Block]:
        reply = []
        for block in self.blocks[start : start + _LONGEST_REPLY]:
            if block.role != "assistant":
                break
            reply.append(block)
        return reply

    def _with_head(self, blocks: list[Block]) -> list[Block]:
        """The newest files hold the tools and the instructions as items, and older ones at most the instructions."""
        if blocks and blocks[0].lane == "tools":
            return blocks
        if blocks and self._is_the_instructions(blocks[0]):
            return [self._missing, *blocks]
        return [self._missing, *self._instructions, *blocks]

    def _is_the_instructions(self, block: Block) -> bool:
        if not self._instructions:
            return False
        return block.text[:_INSTRUCTIONS_COMPARED] == self._instructions[0].text[:_INSTRUCTIONS_COMPARED]
