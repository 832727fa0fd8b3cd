"""Anthropic's citations name a source by its place among all in the request, which moves when an earlier one leaves."""

from collections.abc import Iterator

from inspector.ingest.json_values import Json, as_dict, as_list, as_text

_INDEX_KEYS = {"document": "document_index", "search_result": "search_result_index"}


Renumbering = dict[str, list[int | None]]
"""By a citation's key for an index: for each old index the new one, or None if that source has left."""


def sources_in(messages: list[Json]) -> list[Json]:
    parts = (part for message in messages for part in _parts_within(message))
    return [part for part in parts if as_text(part.get("type")) in _INDEX_KEYS]


def renumbering(sources_before: list[Json], sources_now: list[Json]) -> Renumbering:
    """Sources are known by object, because two may be equal."""
    new_indices = {}
    for kind, key in _INDEX_KEYS.items():
        staying = [source for source in sources_now if source["type"] == kind]
        index_of = {id(source): index for index, source in enumerate(staying)}
        new_indices[key] = [index_of.get(id(source)) for source in sources_before if source["type"] == kind]
    return new_indices


def renumber(message: Json, new_indices: Renumbering) -> bool:
    """A citation of a source that has left is removed. Returns whether the message changed."""
    changed = False
    for part in _parts_within(message):
        if cited := as_list(part.get("citations")):
            moved = [_moved(as_dict(citation), new_indices) for citation in cited]
            changed |= moved != cited
            part["citations"] = [citation for citation in moved if citation]
            if not part["citations"]:
                del part["citations"]
    return changed


def _moved(citation: Json, new_indices: Renumbering) -> Json | None:
    for key, indices in new_indices.items():
        if citation.get(key) in range(len(indices)):
            index = indices[int(citation[key])]
            return None if index is None else citation | {key: index}
    return citation


def _parts_within(holder: Json) -> Iterator[Json]:
    for part in map(as_dict, as_list(holder.get("content"))):
        yield part
        if part.get("type") == "tool_result":
            yield from _parts_within(part)
