"""What retrievers' spans returned, joined to the prompts that it was pasted into."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.chunks.found import score_in, source_in
from inspector.ingest.chunks.retrieved import Retrieved, find_retrieved
from inspector.ingest.formats.otel.containers import Span
from inspector.ingest.formats.otel.sightings import Sighting
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_text, decode
from inspector.model.blocks import Block, Quoted, unsplit

# OpenInference flattens a list of documents into keys. The GenAI conventions keep it as one value.
_FLATTENED = ("reranker.output_documents", "retrieval.documents")
_LISTED = "gen_ai.retrieval.documents"
# A retriever that is called outside the chain has a trace of its own. It is among this many before the call.
_RECENT = 8
_START = attrgetter("start")


class _Retrieval(Struct, frozen=True, kw_only=True):
    start: float
    documents: Sequence[Retrieved]


class Retrievals:
    def __init__(self, factory: BlockFactory) -> None:
        self._factory = factory
        self._in_order: list[_Retrieval] = []
        self._by_trace: dict[str, list[_Retrieval]] = defaultdict(list)
        self._pieces: dict[int, list[Block]] = {}
        """By the key of a whole text. It is split once, so that it is the same in every later turn's history."""
        self._quoted: dict[int, tuple[Quoted, ...]] = {}

    def __bool__(self) -> bool:
        return bool(self._in_order)

    def add(self, span: Span) -> bool:
        """True if it is a retriever's span."""
        documents = _documents(span.attributes)
        if documents:
            retrieval = _Retrieval(start=span.start or 0, documents=documents)
            insort(self._in_order, retrieval, key=_START)
            insort(self._by_trace[span.id[0]], retrieval, key=_START)
        return bool(documents)

    def joined(self, blocks: Sequence[Block], call: Sighting) -> list[Block]:
        """A call's blocks, split anew where they hold what was retrieved for it."""
        trace_id, _ = call.spans[-1]
        # The newest first, so that a reranker's score outranks the retriever's.
        before = [*_latest(self._by_trace[trace_id], call.start), *_latest(self._in_order, call.start)]
        documents = [document for retrieval in before for document in retrieval.documents]
        joined = []
        for block in unsplit(blocks):
            if block.kind == "result":
                joined.append(self._with_quoted(block, documents))
                continue
            if block.kind not in ("text", "prompt") or block.continues:
                joined.append(block)
                continue
            if block.key not in self._pieces:
                self._pieces[block.key] = self._split(block, documents)
            pieces = self._pieces[block.key]
            joined += [replace(piece, line=block.line, message=block.message, part=block.part) for piece in pieces]
        return joined

    def _with_quoted(self, result: Block, documents: Sequence[Retrieved]) -> Block:
        """A retriever that is a tool may leave the sources out of its result."""
        if result.key not in self._quoted:
            found = find_retrieved(result.text, documents)
            self._quoted[result.key] = tuple(Quoted(each.source, each.body) for each in found if each.source)
        quoted = self._quoted[result.key]
        return replace(result, quoted=quoted) if quoted else result

    def _split(self, whole: Block, documents: Sequence[Retrieved]) -> list[Block]:
        pieces = self._factory.text(whole.role, whole.text, find_retrieved(whole.text, documents))
        return pieces if pieces and pieces[0].whole else [whole]


def _latest(retrievals: list[_Retrieval], until: float | None) -> list[_Retrieval]:
    end = len(retrievals) if until is None else bisect_right(retrievals, until, key=_START)
    return retrievals[max(end - _RECENT, 0) : end][::-1]


def _documents(attributes: Json) -> list[Retrieved]:
    listed = [as_dict(each) for each in as_list(_decoded(attributes.get(_LISTED)))]
    for prefix in _FLATTENED:
        while f"{prefix}.{len(listed)}.document.content" in attributes:
            key = f"{prefix}.{len(listed)}.document"
            listed.append({name: attributes.get(f"{key}.{name}") for name in ("content", "metadata", "score", "id")})
    return [_document(fields) for fields in listed]


def _document(fields: Json) -> Retrieved:
    metadata = as_dict(_decoded(fields.get("metadata")))
    source = source_in(fields | metadata)
    score = score_in(fields)
    text = as_text(fields.get("content") or fields.get("text"))
    return Retrieved(text=text, source=source, score=score_in(metadata) if score is None else score)


def _decoded(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        return decode(value)
    except RecordError:
        return None
