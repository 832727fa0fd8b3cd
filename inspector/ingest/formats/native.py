"""Our own trace format: one turn a line, with lanes, priorities and sources declared."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from inspector.ingest.builder import Builder
from inspector.ingest.evictions import ListedEviction
from inspector.ingest.formats.native_fields import VERSION, read_block, read_count, read_time, write_block
from inspector.ingest.formats.previews import first_folder, first_prompt
from inspector.ingest.formats.reader import Preview, Reader, Score
from inspector.ingest.json_values import (
    Json,
    RecordError,
    as_count,
    as_dict,
    as_list,
    as_name,
    as_number,
    as_text,
    encode,
)
from inspector.model.blocks import LANES, Block
from inspector.model.calls import ModelCall, Usage
from inspector.model.content import Content, content_key
from inspector.model.spelling import respelled
from inspector.model.turns import How, Turn

# An agent words `how` and `reason` as it likes, so they are searched for these stems.
_HOW_BY_STEM: dict[str, How] = {
    "compact": "compacted",
    "summar": "compacted",
    "clear": "cleared",
    "truncat": "truncated",
}
_STEMS_NOT_FOR_SPACE = ("stale", "expired", "supersed", "replac", "duplicate")

_EVICTION_FIELDS = ("reason", "how", "lost")
# What is assumed of an evicted block that the file never showed.
_UNSEEN_BLOCK = {"lane": "retrieval", "text": ""}


class NativeReader(Reader):
    name = "inspector"
    description = "inspector traces"
    text_is_optional = True

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        builder.trace.learn(declares_lanes=True)
        self._entries = _Entries()
        self._occurrences: dict[Content, Block] = {}
        """Each entry as it last came into a window, where it learnt its line and the call that it answers."""

    @classmethod
    def score(cls, records: Sequence[Json]) -> Score:
        if any(_is_turn(record) for record in records):
            return Score.CERTAIN
        if any((as_count(record.get("v")) or 0) > VERSION for record in records):
            return Score.POSSIBLE  # Read only to say that it is too new.
        return Score.NO

    @classmethod
    def preview(cls, records: Sequence[Json]) -> Preview:
        entries = (as_dict(entry) for record in records for entry in as_list(record.get("blocks")))
        tasks = (entry for entry in entries if respelled(entry.get("lane"), LANES) == "task")
        messages = ({"role": "user", "content": task.get("text")} for task in tasks)
        return Preview(project=first_folder(records), prompt=first_prompt(messages))

    def feed(self, record: Json, line: int | None) -> None:
        version = read_count(record, "v") or VERSION
        if version > VERSION:
            raise RecordError(
                f"trace format version {version} is newer than this release reads; upgrade context-inspector"
            )
        blocks = self._blocks(record.get("blocks"))
        call = _model_call(record, line)
        listed = [self._eviction(entry, line) for entry in _evicted_entries(record.get("evicted"))]
        if any(eviction.how == "compacted" for eviction in listed):
            call = replace(call, compacted=True)
        if record.get("evicted") is not None and not self.builder.trace.facts.declares_evictions:
            self.builder.trace.learn(declares_evictions=True)

        def locate(position: int, block: Block) -> Block:
            return replace(block, line=line, part=position)

        thread = as_name(record.get("thread")) or "main"
        turn = self.builder.add_whole(call, thread, blocks, listed=listed, locate=locate)
        self._note_occurrences(turn)

    def _blocks(self, entries: Any) -> list[Block]:
        """Reads on past a bad block, so that later turns can still repeat the good ones by id."""
        if not isinstance(entries, list):
            raise RecordError('not a turn: it has no list of "blocks"')
        blocks = []
        problems = []
        for entry in entries:
            try:
                blocks.append(self._entries.block(entry))
            except RecordError as error:
                problems.append(error)
        if problems:
            raise problems[0]
        return blocks

    def _eviction(self, entry: Any, line: int | None) -> ListedEviction:
        if isinstance(entry, str):
            entry = {"id": entry}
        if not isinstance(entry, dict):
            raise RecordError('an entry of "evicted" is neither an id nor an object')
        reason = as_text(entry.get("reason"))
        how = _how_evicted(as_text(entry.get("how")) or reason)
        block_fields = {name: value for name, value in entry.items() if name not in _EVICTION_FIELDS}
        block = self._entries.evicted_block(block_fields, how)
        return ListedEviction(
            block=self._occurrences.get(block.content) or replace(block, line=line),
            how=how,
            tokens=read_count(entry, "lost"),
            reason=reason,
            for_space=not any(stem in reason.lower() for stem in _STEMS_NOT_FOR_SPACE),
            declared=True,
        )

    def _note_occurrences(self, turn: Turn) -> None:
        for placed in turn.change.added:
            self._occurrences[placed.block.content] = placed.block
        for _, position in turn.change.moved:
            block = turn.window[position].block
            self._occurrences[block.content] = block


class _Entries:
    """The blocks that a file has declared so far.

    The builder knows a block that stayed by its `Content` object. The same text with another lane, priority or source
    is declared anew, so each distinct entry gets a `Content` of its own. They all share one copy of the text.
    """

    def __init__(self) -> None:
        self._by_id: dict[str, Block] = {}
        self._by_digest: dict[int, Block] = {}
        self._texts: dict[int, str] = {}

    def block(self, entry: Any) -> Block:
        """An entry with an id and no text repeats the last block with that id, and may change its other fields."""
        if type(entry) is not dict:
            raise RecordError("a block is not an object")
        block_id = as_name(entry.get("id")) or ""
        if "text" not in entry and "id" in entry:
            repeated = self._by_id.get(block_id)
            if repeated is None:
                raise RecordError("a block is given by id alone, but no earlier block has that id")
            if len(entry) == 1:
                return repeated
            entry = write_block(repeated) | entry
        digest = xxh3_64_intdigest(encode(entry))
        block = self._by_digest.get(digest)
        if block is None:
            block = self._by_digest[digest] = self._sharing_its_text(read_block(entry))
        if block_id:
            self._by_id[block_id] = block
        return block

    def evicted_block(self, entry: Json, how: How) -> Block:
        """An evicted entry may leave out its lane, or name a block that no window ever held."""
        block_id = as_name(entry.get("id")) or ""
        known = self._by_id.get(block_id)
        if known is None:
            return self.block(entry) if "text" in entry else read_block(_UNSEEN_BLOCK | entry)
        if "text" in entry:
            entry = {"lane": known.lane} | entry
        block = self.block(entry)
        if how == "truncated":
            # The id goes on naming the part that stayed.
            self._by_id[block_id] = known
        return block

    def _sharing_its_text(self, block: Block) -> Block:
        content = block.content
        text = self._texts.setdefault(content.key, content.text)
        if text is content.text:
            return block
        return replace(block, content=Content(text=text, key=content.key))


def _is_turn(record: Json) -> bool:
    entries = record.get("blocks")
    if not isinstance(entries, list):
        return False
    if not entries:
        return True
    first = as_dict(entries[0])
    return "lane" in first or "id" in first


def _model_call(record: Json, line: int | None) -> ModelCall:
    latency_ms = as_number(record.get("latency_ms"))
    return ModelCall(
        line=line,
        id=as_name(record.get("id")),
        usage=_usage(as_dict(record.get("usage"))),
        time=read_time(record, "timestamp"),
        latency=None if latency_ms is None else latency_ms / 1000,
        model=as_name(record.get("model")),
        budget=read_count(record, "budget") or None,
        reserve=read_count(record, "reserve") or 0,
        reply=_reply(as_text(record.get("answer")), line),
    )


def _usage(fields: Json) -> Usage | None:
    """None unless it gives the size of the prompt."""
    usage = Usage(
        input=read_count(fields, "input") or 0,
        cache_read=read_count(fields, "cache_read"),
        cache_write=read_count(fields, "cache_write"),
        output=read_count(fields, "output"),
    )
    return usage if usage.input else None


def _reply(answer: str, line: int | None) -> tuple[Block, ...]:
    if not answer:
        return ()
    content = Content(text=answer, key=content_key("assistant", None, None, answer))
    return (Block(content=content, lane="history", kind="reply", line=line),)


def _evicted_entries(evicted: Any) -> list[Any]:
    """Format 1 takes whatever has items, such as an object keyed by id."""
    if not evicted:
        return []
    if not isinstance(evicted, list | dict | str):
        raise RecordError('"evicted" is not a list')
    return list(evicted)


def _how_evicted(words: str) -> How:
    lowered = words.lower()
    return next((how for stem, how in _HOW_BY_STEM.items() if stem in lowered), "dropped")
