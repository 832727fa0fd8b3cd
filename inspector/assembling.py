"""`inspector.assemble`: the simulator's engine, for use inside an agent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.assembly.engine import Engine
from inspector.assembly.policy import Policy, load_policy
from inspector.errors import CannotFitError, InspectorError
from inspector.formats.native import as_block
from inspector.model.blocks import Block
from inspector.model.tokens import Tokenizer, count
from inspector.model.trace import Eviction

if TYPE_CHECKING:
    from tiktoken import Encoding


class Assembled(NamedTuple):
    window: list[Block]
    evicted: list[Eviction]
    """In order of eviction, each with its `block`, `tokens`, `how` and `reason`."""
    tokens: int
    budget: int
    reserve: int


def assemble(
    blocks: Iterable[Block | Mapping[str, Any]],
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
    budget = rules.budget if budget is None else budget
    reserve = (rules.reserve or 0) if reserve is None else reserve
    if budget is None or budget <= 0 or reserve < 0:
        raise InspectorError("assemble needs a budget above 0 and a reserve of 0 or more")
    encoding = Tokenizer(tokenizer).for_model(model)
    engine = Engine(rules)
    offered = {}
    for order, given in enumerate(blocks):
        block = as_block(given)
        offered[block] = engine.offer(block, count(block, encoding), order)
    fitted = engine.fit(budget - reserve)
    if fitted.needed is not None:
        raise CannotFitError(fitted.needed + reserve, budget)
    counted = all(each.block.tokens is None for each in fitted.evicted if each.how == "truncated")
    window = [
        block if block in offered or block.opaque or not counted else _trimmed(block, encoding)
        for block in fitted.blocks
    ]
    return Assembled(window, fitted.evicted, sum(count(block, encoding) for block in window), budget, reserve)


def _trimmed(block: Block, encoding: Encoding | None) -> Block:
    """The engine cuts text in proportion. This text will be sent, so it is cut on until it really counts no more."""
    allowed, block = block.tokens or 0, replace(block, tokens=None)
    while (size := count(block, encoding)) > allowed:
        length = len(block.text) * allowed // size
        block = block.with_text(
            block.text[len(block.text) - length :] if block.lane == "history" else block.text[:length]
        )
    return block
