"""The older form of a session: one document, which the client writes anew at every change."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.ingest.json_values import Json, as_dict, as_list, as_time

# One reply's tool calls are recorded together, when the last has ended.
_ONE_BATCH_SECONDS = 0.2


class Document:
    """From one version to the next, the client adds to the last message and appends others."""

    def __init__(self) -> None:
        self._messages: list[Json] = []

    def goes_on_in(self, listed: Iterable[object]) -> bool:
        old = self._messages
        new = _by_call(listed)[: len(old)]
        return 0 < len(old) == len(new) and new[:-1] == old[:-1] and new[-1].get("id") == old[-1].get("id")

    def take(self, listed: Iterable[object]) -> list[Json]:
        """The messages that are new, or that may have changed."""
        settled = max(len(self._messages) - 1, 0)
        self._messages = _by_call(listed)
        return self._messages[settled:]


def _by_call(listed: Iterable[object]) -> list[Json]:
    """The client puts the tool calls of a reply with no text or thought into the reply before."""
    found: list[Json] = []
    for record in map(as_dict, listed):
        batches: list[list[object]] = []
        last_time = None
        for call in as_list(record.get("toolCalls")):
            time = as_time(as_dict(call).get("timestamp"))
            if not batches or (time and last_time and time - last_time > _ONE_BATCH_SECONDS):
                batches.append([])
            batches[-1].append(call)
            last_time = time
        found.append(record | {"toolCalls": batches[0]} if batches else record)
        for number, batch in enumerate(batches[1:]):
            own = {"id": f"{record.get('id')} {number}", "timestamp": as_dict(batch[0]).get("timestamp")}
            found.append(record | own | {"content": "", "tokens": None, "toolCalls": batch})
    return found
