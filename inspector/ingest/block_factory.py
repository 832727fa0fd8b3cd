"""Making blocks, whichever provider or file carried them. Equal content is stored once for a file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import orjson
from xxhash import xxh3_64_intdigest

from inspector.ingest import media
from inspector.ingest.chunks.found import Found
from inspector.ingest.json_values import as_name, as_text, encode
from inspector.ingest.splitting import Segment, split, split_pasted
from inspector.model.blocks import Block, Kind, Lane, Source
from inspector.model.content import Content, ContentStore, content_key
from inspector.model.file_events import FileEvent
from inspector.model.split_rule import SplitRule

CLEARED = "[tool result cleared]"

_Parsed = TypeVar("_Parsed")


class BlockFactory:
    """Every method makes new blocks, which do not yet know their line or the call that they answer."""

    def __init__(self, split_rules: Sequence[SplitRule] = ()) -> None:
        self._split_rules = split_rules
        self._store = ContentStore()
        self._parsed: dict[object, dict[int, Any]] = {}

    def each(self, parse: Callable[[BlockFactory, Any], _Parsed], items: Sequence[Any]) -> list[_Parsed]:
        """Parse items that mostly repeat the last request's. Serialising is the fastest test that sees key order."""
        known = self._parsed.setdefault(parse, {})
        results = []
        for item, digest in zip(items, _digests(items), strict=True):
            result = known.get(digest)
            if result is None:
                result = known[digest] = parse(self, item)
            results.append(result)
        return results

    def block(
        self,
        text: str,
        *,
        lane: Lane,
        kind: Kind,
        role: str,
        name: str | None = None,
        file_events: tuple[FileEvent, ...] = (),
    ) -> Block:
        """For text whose lane and kind the reader knows."""
        content = self._store.said(text, role)
        return Block(content=content, lane=lane, kind=kind, role=role, name=name, file_events=file_events)

    def text(self, role: str, text: str, known: Sequence[Found] = ()) -> list[Block]:
        """For text whose lane and kind only its wording can tell. It may be several blocks. `known` are its chunks."""
        segments = split(role, text)
        blocks = [self._of_segment(segment, text) for segment in segments]
        if blocks and (pieces := split_pasted(segments[0], blocks[0].text, self._split_rules, known)):
            blocks[:1] = [self._of_segment(piece, text, whole=blocks[0]) for piece in pieces]
        return blocks

    def _of_segment(self, segment: Segment, text: str, whole: Block | None = None) -> Block:
        continues = False
        if segment.span:
            start, end = segment.span
            text = text[start:end]
            continues = start > 0
        if continues or whole:
            key = content_key(segment.role, None, None, text)
            content = self._store.variant(text, key, (continues, segment.source, segment.score))
        else:
            content = self._store.said(text, segment.role)
        return Block(
            content=content,
            lane=segment.lane,
            kind=segment.kind,
            role=segment.role,
            name=segment.name,
            span=segment.span,
            continues=continues,
            whole=whole,
            chunk=segment.chunk,
            pasted=segment.pasted,
            score=segment.score,
            source=segment.source,
            file_events=segment.file_events,
        )

    def note(self, text: str, name: str | None = None, file_events: tuple[FileEvent, ...] = ()) -> Block:
        return self.block(text, lane="history", kind="note", role="user", name=name, file_events=file_events)

    def thinking(self, text: str, seal: Any = None) -> Block:
        """`seal` is the signature or encrypted form, which may stand for more than the text shows."""
        key = content_key("thinking", text or as_text(seal))
        content = self._store.get(text, key, opaque=bool(seal) or not text)
        return Block(content=content, lane="scratchpad", kind="thinking", role="assistant")

    def call(self, call_id: Any, tool: Any, arguments: Any) -> Block:
        text = as_text(arguments)
        call_id = as_name(call_id)
        tool = as_name(tool)
        content = self._store.said(text, "assistant", call_id, tool)
        return Block(content=content, lane="history", kind="call", role="assistant", call_id=call_id, tool=tool)

    def result(self, call_id: Any, parts: Sequence[Block | str], *, failed: Any = False, tool: Any = None) -> Block:
        call_id = as_name(call_id)
        # The tool's name is left out of the key, because only some files repeat it on the result.
        if len(parts) == 1 and isinstance(parts[0], str):
            content = self._store.said(parts[0], "tool", call_id)
        else:
            content = self._joined_result(call_id, parts)
        return Block(
            content=content,
            lane="tool_output",
            kind="result",
            role="tool",
            call_id=call_id,
            tool=as_name(tool),
            failed=failed is True,
        )

    def _joined_result(self, call_id: str | None, parts: Sequence[Block | str]) -> Content:
        text = "\n".join(part if isinstance(part, str) else part.text for part in parts if part)
        attached = [part.content for part in parts if not isinstance(part, str)]
        unseen = sum(content.unseen for content in attached)
        images = tuple(image for content in attached for image in content.images)
        return self._store.get(text, content_key("tool", call_id, None, text), unseen=unseen, images=images)

    def cleared(self, result: Block) -> Block:
        """What stands in for a result that the client or the server emptied."""
        return self.result(result.call_id, [CLEARED], failed=result.failed, tool=result.tool)

    def tool(self, definition: dict[str, Any], name: Any = None) -> Block:
        """Key order counts inside the schema but not around it."""
        keys = sorted(definition.keys() - {"cache_control"}, key=_definition_order)
        text = as_text({key: definition[key] for key in keys})
        tool = as_name(name or definition.get("name") or definition.get("type"))
        content = self._store.said(text, None, tool=tool)
        return Block(content=content, lane="tools", kind="tool", tool=tool)

    def summary(self, text: str, seal: Any = None) -> Block:
        """`seal` tells encrypted summaries apart."""
        content = self._store.get(text, content_key("summary", text or as_text(seal)), opaque=not text)
        name = None if text else "Summary (encrypted)"
        return Block(content=content, lane="history", kind="summary", role="user", name=name)

    def document(self, text: str, title: Any) -> Block:
        uri = as_name(title)
        content = self._store.said(text, "user")
        return Block(content=content, lane="retrieval", role="user", source=Source(uri=uri) if uri else None)

    def media(self, media_type: Any, data: Any, detail: Any = None) -> Block:
        """`data` is base64, a data URL or a link. Only a description of it is kept."""
        found = media.describe(as_name(media_type) or "image", as_text(data), as_name(detail))
        key = content_key("user", None, as_name(detail), found.text)
        content = self._store.get(found.text, key, unseen=found.tokens, images=found.images, opaque=not found.measured)
        return Block(content=content, lane="history", kind="media", role="user", name=found.text)

    def other(self, role: str, part: dict[str, Any]) -> Block:
        """A part of a type that is not known here. It was sent, so it is in the window."""
        name = as_name(part.get("type")) or next(iter(part), "part")
        keys = sorted(part.keys() - {"cache_control", "id"})
        text = as_text({key: media.without_blobs(part[key]) for key in keys})
        content = self._store.get(text, content_key(role, None, None, text), opaque=True)
        lane: Lane = "tool_output" if name.lower().endswith(("result", "output")) else "history"
        return Block(content=content, lane=lane, kind="note", role=role, name=name)


def _digests(items: Sequence[Any]) -> list[int]:
    try:
        # Every message of every request passes here, so it is worth going round `encode`.
        return list(map(xxh3_64_intdigest, map(orjson.dumps, items)))
    except orjson.JSONEncodeError:
        return list(map(xxh3_64_intdigest, map(encode, items)))


def _definition_order(key: str) -> tuple[bool, bool, str]:
    return key != "name", key != "description", key
