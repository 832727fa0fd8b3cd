"""What the engine works with.

A *candidate* is a block that is on offer to the window. Candidates that must stay or go together, such as a tool call
and its result, form a *bundle*; most bundles have one. The window holds a *portion* of a candidate: all of it, or what
is left after a cut.

A long replay has tens of thousands of these, so the collector is told not to walk them. They must therefore form no
cycle: a bundle refers to its candidates, and a candidate to no bundle or other candidate.
"""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from inspector.assembly.policy import Action, Group
from inspector.model.blocks import Block
from inspector.model.content import content_key

Rank = tuple[int, float, float, int]
"""The lowest goes first: by place in the trade order, then priority or score, then age, then a number for ties."""


class Candidate(Struct, kw_only=True, eq=False, gc=False):
    block: Block
    size: int
    order: float
    """The window lists its blocks by this."""
    group: Group
    arrived: int = 0
    """The turn in which it was offered."""
    withdrawn: bool = False

    # Set by the engine.
    rank: Rank | None = None
    action: Action | None = None
    """These two are its bundle's. It has none if it is refused or withdrawn."""
    refusal: str | None = None
    """Why the policy keeps it out, however much room there is."""
    discarded: bool = False
    """Cleared or compacted, which is for good."""

    # Set by the window.
    held: Portion | None = None
    """What the window held of it after the last fit."""
    granted: Portion | None = None
    """What the window will hold of it after this fit."""
    known_to_be_out: bool = False
    """An earlier fit left it out and said so. Each loss is reported once."""


class Portion(Struct, frozen=True, kw_only=True, gc=False):
    block: Block
    size: int


class Bundle(Struct, kw_only=True, eq=False, gc=False):
    candidates: tuple[Candidate, ...]
    size: int
    group: Group
    rank: Rank
    action: Action | None
    """How it gives way. None if it is protected."""
    arrived: int
    cut: Portion | None = None
    """What is left of the last candidate, if that is not all of it."""

    def cut_to(self, size: int) -> Bundle | None:
        """A copy whose last candidate is shorter, so that the whole has this size. None if that cannot be done."""
        last = self.cut or self.candidates[-1]
        kept_tokens = last.size - (self.size - size)
        if kept_tokens <= 0 or not can_be_cut(last.block):
            return None
        cut = Portion(block=cut_block(last.block, kept_tokens, last.size), size=kept_tokens)
        return replace(self, cut=cut, size=size)


def can_be_cut(block: Block) -> bool:
    """Part of an image, of JSON or of encrypted text is of no use to a model."""
    return not block.opaque and block.kind not in ("call", "media", "tool")


def shortened(text: str, length: int, *, keep_end: bool) -> str:
    return text[len(text) - length :] if keep_end else text[:length]


def cut_block(block: Block, kept_tokens: int, all_tokens: int) -> Block:
    """History keeps its end, which is the newer part, and anything else its start."""
    length = len(block.text) * kept_tokens // all_tokens
    text = shortened(block.text, length, keep_end=block.lane == "history")
    # The key cannot come from the text: content that the file lacks has none, and still changes with each cut.
    key = content_key("cut", str(block.content.key), str(kept_tokens))
    return replace(block, content=replace(block.content, text=text, key=key), tokens=kept_tokens)
