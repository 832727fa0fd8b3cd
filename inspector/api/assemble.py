"""`inspector.assemble`: the simulator's engine, for use inside an agent."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from inspector.api.room import budget_and_reserve
from inspector.assembly.candidates import shortened
from inspector.assembly.engine import Engine
from inspector.assembly.policy import Policy, load_policy
from inspector.errors import CannotFitError
from inspector.ingest.formats.native_declared import BlockLike, checked_block
from inspector.model.blocks import Block
from inspector.model.declared import DeclaredBlock, DeclaredEviction, declaration_of
from inspector.model.tokens import Tokenizer, count

if TYPE_CHECKING:
    from tiktoken import Encoding


class Assembled(NamedTuple):
    """What `assemble` returns. Wherever a `Block` is unchanged, it is the very object that the caller gave."""

    window: list[DeclaredBlock]
    evicted: list[DeclaredEviction]
    """In order of eviction."""
    tokens: int
    budget: int
    reserve: int


def assemble(
    blocks: Iterable[BlockLike],
    budget: int | None = None,
    *,
    reserve: int | None = None,
    policy: str | Path | Policy = "priority",
    model: str | None = None,
    tokenizer: str | None = None,
) -> Assembled:
    """Fit blocks, given in order of arrival, into `budget` less `reserve`.

    A policy file may supply the budget and the reserve. Raises `CannotFitError` if protected content is too big.
    """
    rules = load_policy(policy)
    budget, reserve = budget_and_reserve(rules, budget, reserve, caller="assemble")
    encoding = Tokenizer(tokenizer).for_model(model)

    engine = Engine(rules)
    offered: dict[Block, DeclaredBlock] = {}
    for order, given in enumerate(blocks):
        block = checked_block(given)
        offered[block] = given if isinstance(given, DeclaredBlock) else declaration_of(block)
        engine.offer(block, count(block, encoding), order)
    fitted = engine.fit(budget - reserve)
    if fitted.needed is not None:
        raise CannotFitError(fitted.needed + reserve, budget)

    # Where the caller sized a block that was cut, the budget is in the caller's tokens, which cannot be counted here.
    can_count_cuts = all(each.block.tokens is None for each in fitted.evicted if each.how == "truncated")
    window = []
    tokens = 0
    for block in fitted.blocks:
        was_cut = block not in offered and not block.opaque
        if was_cut and can_count_cuts:
            block = _cut_to_its_size(block, encoding)
        window.append(offered.get(block) or declaration_of(block))
        tokens += count(block, encoding)
    evicted = [
        DeclaredEviction(
            block=offered[each.block], lane=each.lane, tokens=each.tokens, how=each.how, reason=each.reason
        )
        for each in fitted.evicted
    ]
    return Assembled(window=window, evicted=evicted, tokens=tokens, budget=budget, reserve=reserve)


def _cut_to_its_size(block: Block, encoding: Encoding | None) -> Block:
    """The engine cuts text in proportion. This text will be sent, so it is cut on until it really counts no more."""
    allowed = block.tokens or 0
    block = replace(block, tokens=None)
    while (size := count(block, encoding)) > allowed:
        length = len(block.text) * allowed // size
        block = block.with_text(shortened(block.text, length, keep_end=block.lane == "history"))
    return block
