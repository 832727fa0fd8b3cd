"""Making a turn of a call: working out its window, and whether that only extends the last one."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.evictions import ListedEviction
from inspector.ingest.formats.claude_code.rows import Call, Conversation, Row
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.json_values import as_count, as_time
from inspector.model.blocks import Block, missing_history
from inspector.model.calls import ModelCall
from inspector.model.turns import UNSEEN, Turn

_COMPACTED_BY: dict[str, Literal["agent", "user"]] = {"auto": "agent", "manual": "user"}


def add_turn(builder: Builder, factory: BlockFactory, call: Call) -> Turn:
    conversation = call.first_row.conversation
    last_start = conversation.last_call.first_row if conversation.last_call else None
    rows = conversation.window.rows_since(last_start, call.first_row.parent)
    model_call = _model_call(call, continues=bool(rows))
    listed = _unseen_clearing(conversation)
    appended = _appended_blocks(call, rows)
    unchanged, blocks = _rewritten_window(factory, call) if appended is None else (0, appended)

    conversation.last_call = call
    conversation.was_rewritten = False
    conversation.was_compacted = False
    conversation.compaction_trigger = ""
    conversation.cleared_unseen = 0
    if call.request:
        conversation.head = call.request.head.blocks
        conversation.window.outdate()

    if appended is None:
        return builder.add_whole(model_call, conversation.name, blocks, after=unchanged, listed=listed)
    return builder.add_appended(model_call, conversation.name, blocks, listed=listed)


def _model_call(call: Call, continues: bool) -> ModelCall:
    row = call.first_row
    conversation = row.conversation
    last = conversation.last_call
    # A row is stamped when the reply arrives. The request left when the row before it was written.
    answered = as_time(row.timestamp)
    asked = as_time(row.parent.timestamp) if row.parent else None
    miss_reason = call.miss_reason
    if conversation.cleared_unseen and not miss_reason:
        miss_reason = "context_edited"
    rebuilt = ModelCall(
        line=call.line,
        id=call.id,
        time=asked or answered,
        latency=latency_of(asked, answered),
        model=call.model,
        api="anthropic",
        settings=call.settings,
        signals=call.signals,
        said=call.said,
        rebuilt=True,
        compacted=last is not None and conversation.was_compacted,
        compacted_by=_COMPACTED_BY.get(conversation.compaction_trigger) if last else None,
        rewound=last is not None and not continues and not conversation.was_compacted,
        usage=call.usage,
        reply=tuple(call.reply),
        miss_reason=miss_reason,
        cwd=call.cwd,
    )
    if call.request is None:
        return rebuilt
    return replace(
        rebuilt,
        rebuilt=False,
        breakpoints=call.request.breakpoints,
        reserve=as_count(call.request.params.get("max_tokens")) or 0,
    )


def _unseen_clearing(conversation: Conversation) -> list[ListedEviction]:
    if not conversation.cleared_unseen:
        return []
    results = missing_history("earlier tool results (not in the file)", conversation.owner)
    return [ListedEviction(block=results, how="cleared", tokens=conversation.cleared_unseen, reason=UNSEEN)]


def _appended_blocks(call: Call, rows: list[Row]) -> list[Block] | None:
    """What the call adds to the last window. None if it does more than append."""
    conversation = call.first_row.conversation
    if call.request:
        return call.request.added_to(conversation.last_request)
    if rows and not conversation.was_rewritten:
        return conversation.window.extend(rows)
    return None


def _rewritten_window(factory: BlockFactory, call: Call) -> tuple[int, list[Block]]:
    """How many leading blocks it keeps of the last window, and the others."""
    if call.request:
        return 0, call.request.window()
    conversation = call.first_row.conversation
    return conversation.window.rebuild(conversation.head, call.first_row.parent, factory)
