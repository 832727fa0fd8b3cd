"""What a server did to a prompt before the model read it: clearing old tool results, and compacting history."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.evictions import ListedEviction
from inspector.ingest.providers.exchange import Response
from inspector.ingest.providers.pieces import Prompt, head_length
from inspector.model.blocks import Block
from inspector.model.shares import share

SERVER = "server"
"""The role of a summary that the server wrote. It ignores the history that a client sends ahead of one."""


class Served(Struct, frozen=True, kw_only=True):
    prompt: Prompt
    """As the model read it."""
    compacted: bool = False
    """The server compacted during this very call."""
    evicted: Sequence[ListedEviction] = ()


def tells_of_edits(response: Response, reply: Sequence[Block]) -> bool:
    return bool(response.cleared) or any(block.role == SERVER for block in reply)


def as_served(factory: BlockFactory, sent: Prompt, response: Response, reply: Sequence[Block]) -> Served:
    """`reply` is the response's blocks, which already know their line."""
    prompt = _with_oldest_results_cleared(factory, sent, response.cleared)
    start = head_length(prompt.blocks)
    prompt = _from_last_summary(prompt, start)
    summaries = [block for block in reply if block.role == SERVER]
    if not summaries or response.usage is None or not response.usage.billed:
        return Served(prompt=prompt)
    # The server's first internal call read the whole history, and its last only the summary.
    lost = max(response.usage.billed[0].input - response.usage.input, 0)
    history = list(_as_occurrences(prompt, start))
    sizes = share(lost, [len(block.text) for block in history])
    evicted = [
        ListedEviction(block=block, how="compacted", tokens=tokens)
        for block, tokens in zip(history, sizes, strict=True)
    ]
    head = prompt.without(start, len(prompt.blocks))
    return Served(prompt=replace(head, blocks=[*head.blocks, *summaries]), compacted=True, evicted=evicted)


def _with_oldest_results_cleared(factory: BlockFactory, prompt: Prompt, how_many: int) -> Prompt:
    if not how_many:
        return prompt
    blocks = list(prompt.blocks)
    results = (position for position, block in enumerate(prompt.blocks) if block.kind == "result")
    for position in islice(results, how_many):
        result = blocks[position]
        blocks[position] = replace(result, content=factory.cleared(result).content)
    return replace(prompt, blocks=blocks)


def _from_last_summary(prompt: Prompt, start: int) -> Prompt:
    roles = [block.role for block in reversed(prompt.blocks)]
    if SERVER not in roles:
        return prompt
    last_summary = len(roles) - 1 - roles.index(SERVER)
    return prompt.without(start, last_summary)


def _as_occurrences(prompt: Prompt, start: int) -> Iterator[Block]:
    """The builder places blocks and ties results to their calls, but these may never reach a window."""
    calls = {}
    for position, block in enumerate(prompt.blocks[start:], start):
        block = prompt.locate(position, block)
        if block.kind == "call":
            calls[block.call_id] = block
        elif block.call_id:
            block = replace(block, call=calls.get(block.call_id))
        yield block
