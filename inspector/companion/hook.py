"""`inspector hook`: the answer to one event of Claude Code or Codex. Both take the same JSON."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, as_dict, as_list, as_name, as_text, decode
from inspector.present.safe_text import visible

if TYPE_CHECKING:
    from inspector.model.blocks import Block

# A checkout can change every file in the window. The rest are counted.
_FILES_NAMED = 20
_LONGEST_PATH = 100
# No provider's cache expires sooner, so until then no price has to be looked up.
_SHORTEST_LIFETIME = 300


def answer(given: bytes, now: float) -> Json:
    """Empty if there is nothing to say. The caller turns any error into silence."""
    payload = as_dict(decode(given))
    transcript = Path(as_text(payload.get("transcript_path")))
    # A sub-agent's events name its parent's file, which tells nothing of its own window.
    if payload.get("agent_id") or not transcript.is_file():
        return {}
    event = payload.get("hook_event_name")
    for_model = ""
    for_user = ""
    if event == "SessionStart" and payload.get("source") == "compact":
        from inspector.companion.hand_back import record_of_words

        for_model = record_of_words(transcript)
    elif event == "UserPromptSubmit":
        for_model = _changed_files_notice(transcript, payload, just_ran=())
        # The notice is on record as given, so a broken config must not hold it back.
        with contextlib.suppress(InspectorError):
            for_user = _cold_cache_warning(transcript, now)
    elif event in ("PostToolUse", "PostToolBatch"):
        for_model = _changed_files_notice(transcript, payload, _tool_calls(payload))
    output: Json = {}
    if for_model:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": for_model}
    if for_user:
        output["systemMessage"] = for_user
    return output


def _tool_calls(payload: Json) -> list[Block]:
    from inspector.ingest.block_factory import BlockFactory

    factory = BlockFactory()
    calls = []
    for call in map(as_dict, as_list(payload.get("tool_calls")) or [payload]):
        arguments = call.get("tool_input")
        if call.get("tool_name") == "apply_patch":
            arguments = as_dict(arguments).get("command", arguments)  # Codex wraps the patch for its hooks.
        calls.append(factory.call(call.get("tool_use_id"), call.get("tool_name"), arguments))
    return calls


def _changed_files_notice(transcript: Path, payload: Json, just_ran: Sequence[Block]) -> str:
    from inspector.companion.changed_files import new_changes

    cwd = as_name(payload.get("cwd"))
    changes = new_changes(transcript, Path(cwd), just_ran) if cwd else []
    if not changes:
        return ""
    lines = ["These files have changed on disk since you read them. Read one again before you rely on it or edit it:"]
    for change in changes[:_FILES_NAMED]:
        name = visible(change.path[-_LONGEST_PATH:]).replace("\n", "\\n")
        lines.append(f"- {name} (deleted)" if change.is_deleted else f"- {name}")
    if len(changes) > _FILES_NAMED:
        lines.append(f"- and {len(changes) - _FILES_NAMED} more")
    return "\n".join(lines)


def _cold_cache_warning(transcript: Path, now: float) -> str:
    from inspector.ingest.last_calls import last_calls

    last = last_calls(transcript, needs_model=True)
    if last is None or now - (last.calls[-1].time or now) < _SHORTEST_LIFETIME:
        return ""

    from inspector.companion.status import forecast_without_analysis
    from inspector.present.forecast import cold_cache_warning

    forecast = forecast_without_analysis(last)
    return cold_cache_warning(forecast, now) if forecast.is_cold(now) and forecast.cold_matters else ""
