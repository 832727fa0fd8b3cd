"""Anthropic's citations name a source by its place among all in the request, which moves when an earlier one leaves."""

from collections.abc import Iterator

from inspector.ingest.json_values import Json, as_dict, as_list

_INDEX_KEYS = {"document": "document_index", "search_result": "search_result_index"}


def sources_in(messages: list[Json]) -> list[Json]:
    return [part for message in messages for part in _parts_within(message) if part.get("type") in [*_INDEX_KEYS]]


def renumber(message: Json, sources_before: list[Json], sources_now: list[Json]) -> bool:
    """A citation of a source that has left is removed. Returns whether the message changed."""
    changed = False
    for part in _parts_within(message):
        if cited := as_list(part.get("citations")):
            moved = [_moved(as_dict(citation), sources_before, sources_now) for citation in cited]
            changed |= moved != cited
            part["citations"] = [citation for citation in moved if citation]
            if not part["citations"]:
                del part["citations"]
    return changed


def _moved(citation: Json, sources_before: list[Json], sources_now: list[Json]) -> Json | None:
    for kind, key in _INDEX_KEYS.items():
        before = [id(source) for source in sources_before if source["type"] == kind]
        if citation.get(key) in range(len(before)):
            now = [id(source) for source in sources_now if source["type"] == kind]
            source = before[int(citation[key])]
            return citation | {key: now.index(source)} if source in now else None
    return citation


def _parts_within(holder: Json) -> Iterator[Json]:
    for part in map(as_dict, as_list(holder.get("content"))):
        yield part
        if part.get("type") == "tool_result":
            yield from _parts_within(part)
