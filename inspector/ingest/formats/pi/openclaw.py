"""What OpenClaw adds to pi's entries. It may stand in a file as well as in its database."""

from __future__ import annotations

from collections.abc import Iterator

from inspector.ingest.json_values import Json, as_dict, as_list, as_text

PRUNING = "openclaw.cache-ttl"
"""The custom entry that lists the tool results which are no longer sent whole."""

_NO_MODELS = ("delivery-mirror", "gateway-injected")
# A result that is pruned softly keeps this many characters at each end, if it has more than the second figure.
_KEPT_AT_EACH_END = 1500
_NEVER_TRIMMED = 4000


def is_only_shown(message: Json) -> bool:
    """A copy of what was delivered to a chat looks like a reply, but no model wrote it or reads it."""
    return message.get("provider") == "openclaw" and message.get("model") in _NO_MODELS


def result_key(message: Json) -> str:
    return _plain(f"tool:{as_text(message.get('toolCallId'))}:{as_text(message.get('timestamp'))}")


def _plain(key: str) -> str:
    """A call's id loses its punctuation for some providers."""
    return "".join(filter(str.isalnum, key))


def pruning_marks(entry: Json) -> Iterator[tuple[str, Json]]:
    """By `result_key`. Each such entry lists all that hold so far."""
    listed = as_dict(entry.get("data"))
    cut = (mark for mark in map(as_dict, as_list(listed.get("frozenToolResults"))) if "texts" in mark)
    for mark in (*cut, *map(as_dict, as_list(listed.get("prunedToolResults")))):
        yield _plain(as_text(mark.get("key"))), mark


def as_pruned(text: str, mark: Json) -> str:
    if "texts" in mark:
        return "\n".join(map(as_text, as_list(mark["texts"])))
    if mark.get("mode") == "hard":
        return as_text(mark.get("placeholder"))
    if len(text) <= _NEVER_TRIMMED:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}\n...\n{text[-_KEPT_AT_EACH_END:]}"
