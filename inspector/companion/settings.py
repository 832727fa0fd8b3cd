"""Our entries in a client's settings: what they are, and how they go in and come out."""

from __future__ import annotations

import copy
import os
import shlex
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from msgspec import Struct

from inspector.ingest.json_values import Json, as_dict, as_list, as_text

# In seconds. The hook gives up long before; this is for a machine that has stalled.
_HOOK_TIMEOUT = 10
# In seconds. By itself the client draws the line only after a reply, and would miss a file that changes later.
_STATUS_INTERVAL = 10


class Client(Struct, frozen=True, kw_only=True):
    folder_variable: str
    usual_folder: str
    file_name: str
    events: Mapping[str, str | None]
    """Each with its matcher."""
    has_status_line: bool

    @property
    def settings_file(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or self.usual_folder).expanduser() / self.file_name


CLIENTS = {
    "claude-code": Client(
        folder_variable="CLAUDE_CONFIG_DIR",
        usual_folder="~/.claude",
        file_name="settings.json",
        # PostToolUse would skip failed commands.
        events={"SessionStart": "compact", "UserPromptSubmit": None, "PostToolBatch": None},
        has_status_line=True,
    ),
    "codex": Client(
        folder_variable="CODEX_HOME",
        usual_folder="~/.codex",
        file_name="hooks.json",
        events={"SessionStart": "compact", "UserPromptSubmit": None, "PostToolUse": None},
        has_status_line=False,
    ),
}


def with_ours(settings: Json, client: Client, program: str) -> Json:
    """`program` starts inspector in a shell. An entry of ours that is already there stays, and gets that program."""
    merged = copy.deepcopy(settings)
    events = merged.setdefault("hooks", {})
    for event, matcher in client.events.items():
        groups = events.setdefault(event, [])
        ours = [hook for group in groups for hook in _hooks_of(group) if _runs(hook, "hook")]
        for hook in ours:
            hook["command"] = f"{program} hook"
        if not ours:
            hooks = [{"type": "command", "command": f"{program} hook", "timeout": _HOOK_TIMEOUT}]
            groups.append({"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks})
    if client.has_status_line and not has_other_status_line(merged):
        line = merged.get("statusLine") or {"type": "command", "command": "", "refreshInterval": _STATUS_INTERVAL}
        merged["statusLine"] = line | {"command": f"{program} status"}
    return merged


def without_ours(settings: Json) -> Json:
    """A list or table goes too if our entries were all that it held."""
    rest = copy.deepcopy(settings)
    if _runs(rest.get("statusLine"), "status"):
        del rest["statusLine"]
    events = rest.get("hooks", {})
    for event, groups in list(events.items()):
        kept = _groups_without_ours(groups)
        if groups and not kept:
            del events[event]
        else:
            events[event] = kept
    if settings.get("hooks") and not events:
        del rest["hooks"]
    return rest


def has_other_status_line(settings: Json) -> bool:
    line = settings.get("statusLine")
    return line is not None and not _runs(line, "status")


def _groups_without_ours(groups: list[Json]) -> list[Json]:
    kept = []
    for group in groups:
        others = [hook for hook in _hooks_of(group) if not _runs(hook, "hook")]
        if len(others) == len(_hooks_of(group)):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept


def _hooks_of(group: object) -> list[Json]:
    return as_list(as_dict(group).get("hooks"))


def _runs(entry: object, command: str) -> bool:
    """Whether an entry runs this command of ours and nothing else, from wherever we were installed."""
    try:
        words = shlex.split(as_text(as_dict(entry).get("command")))
    except ValueError:
        return False
    match words:
        case [program, last]:
            return last == command and PurePosixPath(program).name in ("inspector", "inspector.exe")
        case ["env", _, _, "-P", "-m", "inspector", last] | [_, "-m", "inspector", last]:
            return last == command
    return False
