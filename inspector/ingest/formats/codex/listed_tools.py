"""The tools that an app adds to Codex. A rollout lists them, although it lacks the request that holds them."""

from collections.abc import Iterator

from inspector.ingest.json_values import Json, as_dict, as_list, as_name, as_text
from inspector.model.tokens import estimate
from inspector.model.trace import HeadPiece


def listed_tools(session: Json) -> Iterator[HeadPiece]:
    for entry in map(as_dict, as_list(session.get("dynamic_tools"))):
        for tool in map(as_dict, as_list(entry.get("tools")) or [entry]):
            if not tool.get("deferLoading"):
                yield HeadPiece(tool=as_name(tool.get("name")), tokens=estimate(as_text(tool)))
