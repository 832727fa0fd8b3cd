"""Telling Claude Code's rows from those of the agents that copied their shape."""

from __future__ import annotations

from inspector.ingest.formats.reader import Score
from inspector.ingest.json_values import Json, as_dict

_BOOKKEEPING_ROWS = ("file-history-snapshot", "queue-operation", "permission-mode")
_BOUNDARIES = ("compact_boundary", "microcompact_boundary")


def score_row(record: Json) -> Score:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return _score_message(record)
    if kind in ("system", "attachment"):
        return Score.CERTAIN if _is_clients_own_row(record) else Score.NO
    # A session that has only just begun holds nothing but bookkeeping.
    return Score.LIKELY if kind in _BOOKKEEPING_ROWS or "leafUuid" in record else Score.NO


def _score_message(record: Json) -> Score:
    if "content" not in as_dict(record.get("message")):
        return Score.NO  # Qwen Code has the same tree of rows, with Gemini's `parts`.
    if "parentUuid" in record:
        return Score.CERTAIN
    is_streamed_output = "session_id" in record or "parent_tool_use_id" in record
    return Score.NO if is_streamed_output else Score.LIKELY


def _is_clients_own_row(record: Json) -> bool:
    if "parentUuid" not in record or "systemPayload" in record:
        return False
    return "isSidechain" in record or "attachment" in record or record.get("subtype") in _BOUNDARIES
