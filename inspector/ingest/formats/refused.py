"""Formats that we know and do not read. Several look enough like one of ours to be misread without this.

To read one of them, write its reader and delete its entry here.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json

RECORD_INSTEAD = "Record the calls instead: `inspector record -o trace.jsonl -- COMMAND`."
_PICK_THE_SESSION = f"Run `inspector` alone to pick the session's own file. {RECORD_INSTEAD}"
SIGNATURE_BYTES = 256 << 10
"""How much of a file `refused_by_start` needs. A database lists its tables within this much."""


class _Key(Enum):
    PRESENT = auto()
    ABSENT = auto()


_ANY = _Key.PRESENT
_ABSENT = _Key.ABSENT


class RefusedFormat(Struct, frozen=True, kw_only=True):
    name: str
    """As it stands in "this file is ..."."""
    records: tuple[Json, ...] = ()
    """Shapes, of which a record must have one.

    In a shape, an object asks for its keys, a list for its first item, a set for one of its values, and a string for a
    text that starts so.
    """
    start: bytes | None = None
    """For a file that is not JSON, a regular expression for its first bytes."""
    advice: str = RECORD_INSTEAD
    is_side_file: bool = False
    """An agent keeps it beside its sessions, so a list of sessions lacks nothing without it."""


class RefusedError(InspectorError):
    def __init__(self, file_name: str, refused: RefusedFormat) -> None:
        super().__init__(f"{file_name} is {refused.name}, which is not read. {refused.advice}")
        self.format = refused


REFUSED = (
    RefusedFormat(
        name="Gemini CLI's log of prompts or one of its checkpoints",
        records=(
            {"sessionId": _ANY, "messageId": _ANY, "type": {"user"}, "uuid": _ABSENT},
            {"history": [{"role": _ANY, "parts": _ANY}]},
            {"clientHistory": _ANY},
        ),
        advice=_PICK_THE_SESSION,
        is_side_file=True,
    ),
    RefusedFormat(
        name="Gemini CLI's JSON output",
        records=({"type": {"init"}, "session_id": _ANY}, {"stats": {"models": _ANY, "tools": _ANY}}),
    ),
    RefusedFormat(
        name="a Gemini chat history, such as Gemini CLI saves",
        records=({"role": {"user", "model"}, "parts": _ANY},),
        is_side_file=True,
    ),
    RefusedFormat(
        name="a Qwen Code session",
        records=({"uuid": _ANY, "message": {"parts": _ANY}}, {"uuid": _ANY, "systemPayload": _ANY}),
    ),
    RefusedFormat(
        name="the output of `opencode run`, or a piece of a session from before opencode had a database",
        records=(
            {"id": "ses_", "projectID": _ANY},
            {"id": "msg_", "sessionID": "ses_"},
            {"id": "prt_", "sessionID": "ses_"},
            {"sessionID": "ses_", "part": _ANY},
        ),
        advice=f"Open what `opencode export` prints instead. {RECORD_INSTEAD}",
        is_side_file=True,
    ),
    RefusedFormat(name="an SQLite database", start=rb"SQLite format 3\0"),
    RefusedFormat(
        name="the manifest or the compaction of a Cline session",
        records=(
            {"source_message_count": _ANY, "messages": _ANY},
            {"session_id": _ANY, "workspace_root": _ANY, "enable_tools": _ANY},
        ),
        advice="Open the file beside it whose name ends in .messages.json.",
        is_side_file=True,
    ),
    RefusedFormat(
        name="a task of Roo Code or of an older Cline",
        records=({"ts": _ANY, "type": {"say", "ask"}}, {"role": {"user"}, "content": [{"text": "<task>"}]}),
    ),
    RefusedFormat(
        name="a Factory Droid session",
        records=({"type": {"session_start"}, "id": _ANY, "title": _ANY}, {"type": {"session_start"}, "owner": _ANY}),
    ),
    RefusedFormat(
        name="the stream-json output of another agent than Claude Code, such as Qwen Code, Droid or Cursor",
        records=(
            {"type": {"system"}, "session_id": _ANY, "qwen_code_version": _ANY},
            {"type": {"message", "tool_call", "tool_result"}, "session_id": _ANY, "uuid": _ABSENT},
        ),
    ),
    RefusedFormat(
        name="the output of `codex exec --json`",
        records=({"type": {"thread.started"}, "thread_id": _ANY},),
        advice=f"It lacks the prompts; run `inspector` alone to pick the session's own file. {RECORD_INSTEAD}",
    ),
    RefusedFormat(
        name="a GitHub Copilot CLI session",
        records=({"type": {"session.start", "user.message", "assistant.message"}, "data": _ANY, "parentId": _ANY},),
    ),
    RefusedFormat(
        name="a Langfuse export",
        records=(
            {"trace": _ANY, "observations": _ANY},
            {"observations": [{"traceId": _ANY}]},
            {"traceId": _ANY, "type": {"GENERATION"}},
            {"traceId": _ANY, "parentObservationId": _ANY},
            {"data": [{"traceId": _ANY, "parentObservationId": _ANY}]},
        ),
    ),
    RefusedFormat(name="an ATIF trajectory", records=({"schema_version": "ATIF"},)),
    RefusedFormat(name="a mini-swe-agent trajectory", records=({"trajectory_format": "mini-swe-agent"},)),
    RefusedFormat(name="a SWE-agent trajectory", records=({"trajectory": _ANY, "history": _ANY, "info": _ANY},)),
    RefusedFormat(
        name="a zip, tar, bzip2 or xz archive",
        start=rb"PK\x03\x04|.{257}ustar[\0 ]|BZh\d1AY|\xfd7zXZ",
        advice="Unpack it first; only gzip and zstd are read directly.",
    ),
)


def refused_by_start(start: bytes) -> RefusedFormat | None:
    if start.startswith(b"{"):
        return None  # Spares nearly every run the compiling of the expressions.
    return next((each for each in REFUSED if each.start and re.match(each.start, start, re.DOTALL)), None)


def refused_by_record(record: Json) -> RefusedFormat | None:
    for refused in REFUSED:
        for shape in refused.records:
            # A record must have a shape's first key, which rules most shapes out.
            if next(iter(shape)) in record and _has_shape(record, shape):
                return refused
    return None


def _has_shape(value: Any, shape: Any) -> bool:
    match shape:
        case dict():
            return isinstance(value, dict) and all(_has_field(value, key, inner) for key, inner in shape.items())
        case list():
            return isinstance(value, list) and bool(value) and _has_shape(value[0], shape[0])
        case set():
            return isinstance(value, str) and value in shape
        case str():
            return isinstance(value, str) and value.startswith(shape)
    return shape is _ANY


def _has_field(holder: Json, key: str, shape: Any) -> bool:
    return _has_shape(holder[key], shape) if key in holder else shape is _ABSENT
