"""Cline blanks the reads of a file that it has read again, once that frees enough. Its file does not show this."""

from __future__ import annotations

from collections import defaultdict

from msgspec import Struct

from inspector.ingest.formats.cline.messages import READ_TOOLS, cut, parts_of
from inspector.ingest.json_values import Json, as_dict, as_list, as_text, encode
from inspector.ingest.tools.batches import LINE_RANGE

OUTDATED = "[outdated - see the latest file content]"
# The client's default. It waits for this much because every rewrite breaks the cache.
_WORTH_A_REWRITE_BYTES = 64 << 10


class _Read(Struct, frozen=True, kw_only=True, eq=False):
    key: str
    message: Json
    call_id: str
    query: str
    """The path, and the range of lines if there is one."""
    entry: Json
    size: int


class OutdatedReads:
    def __init__(self) -> None:
        self._blanked: set[tuple[str, str]] = set()
        """By call and query."""
        self.start_over()

    def start_over(self) -> None:
        """For the messages that a compaction kept. What was blanked stays so."""
        self._current: dict[str, dict[str, _Read]] = defaultdict(dict)
        """By path and then by query."""
        self._shown_whole_by: dict[str, str | None] = {}
        """By path, the last call that read all of it. None if the person attached it."""
        self._outdated: list[_Read] = []
        self._outdated_bytes = 0

    def follow(self, key: str, message: Json, read_limit: int) -> None:
        """`message` is changed in place when one of its reads is blanked."""
        for part in parts_of(message):
            if part.get("type") == "file":
                self._shown_whole(as_text(part.get("path")), None)
            elif part.get("type") == "tool_result" and part.get("name") in READ_TOOLS and not part.get("is_error"):
                for entry in map(as_dict, as_list(part.get("content"))):
                    if query := as_text(entry.get("query")):
                        call_id = as_text(part.get("tool_use_id"))
                        if (call_id, query) in self._blanked:
                            entry["result"] = OUTDATED
                            continue
                        size = len(encode(entry | {"result": cut(as_text(entry.get("result")), read_limit)}))
                        self._add(_Read(key=key, message=message, call_id=call_id, query=query, entry=entry, size=size))

    def _add(self, read: _Read) -> None:
        path = LINE_RANGE.sub("", read.query)
        if path == read.query:
            self._shown_whole(path, read.call_id)
        if older := self._current[path].pop(read.query, None):
            self._outdate(older)
        # The client takes a part of a file as outdated by the whole, even where the part is the newer.
        if self._shown_whole_by.get(path, read.call_id) == read.call_id:
            self._current[path][read.query] = read
        else:
            self._outdate(read)

    def _shown_whole(self, path: str, call_id: str | None) -> None:
        self._shown_whole_by[path] = call_id
        for query, read in list(self._current[path].items()):
            if read.call_id != call_id:
                self._outdate(self._current[path].pop(query))

    def _outdate(self, read: _Read) -> None:
        self._outdated.append(read)
        self._outdated_bytes += read.size

    def blank(self) -> dict[str, Json]:
        """What the client does before each call. Returns the messages that changed, by key."""
        if self._outdated_bytes < _WORTH_A_REWRITE_BYTES:
            return {}
        for read in self._outdated:
            read.entry["result"] = OUTDATED
            self._blanked.add((read.call_id, read.query))
        changed = {read.key: read.message for read in self._outdated}
        self._outdated = []
        self._outdated_bytes = 0
        return changed
