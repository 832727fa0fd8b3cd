"""What the rows show of the client itself: its settings, and what it did between two calls."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_name, as_text
from inspector.model.blocks import Block
from inspector.model.calls import NO_SETTINGS, Signal

_THINKING = "thinking level"
_EFFORT = "output_config.effort"
# A request that names no effort gets this one, so readers of requests leave it out too.
_DEFAULT_EFFORT = "high"
# Up to this version each prompt set thinking anew: a slash command, an accepted plan or a skill switched it off.
_LAST_WITH_THINKING_PER_PROMPT = (2, 1, 37)

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_EXIT_COMMAND = re.compile(r"<command-name>/(exit|quit)</command-name>")
# Rows that start so are written without asking the model, or in the middle of its answer.
_STARTS_NO_REQUEST = re.compile(r"<(?!command-message>)|\[Request interrupted")


class ClientState:
    """For one thread. A setting changes only where the rows show both the old value and the new one."""

    def __init__(self) -> None:
        self.settings: Mapping[str, str] = NO_SETTINGS
        self._unstated: dict[str, str] = {}
        """The value that a setting has while `settings` leaves it out, where that is known."""
        self._prompts_set_thinking = False
        self._has_called = False
        self._version: object = None
        self._signals: list[Signal] = []
        self._loaded_tools: set[str] = set()

    def signal(self, signal: Signal) -> None:
        if self._has_called and signal not in self._signals:
            self._signals.append(signal)

    def see_hook(self, hook: Json) -> None:
        if hook.get("hookName") == "SessionStart:resume":
            self.signal("resumed")

    def see_user_row(self, record: Json, blocks: Sequence[Block]) -> None:
        if not blocks or record.get("isMeta") or record.get("isCompactSummary"):
            return
        if blocks[0].kind == "result":
            self._see_results(record)
        elif "thinkingMetadata" in record:
            self._prompts_set_thinking = True
            self._show(_THINKING, "on" if _asks_for_thinking(as_dict(record["thinkingMetadata"])) else "off")
        elif _EXIT_COMMAND.match(blocks[0].text):
            self.signal("resumed")
        elif not _STARTS_NO_REQUEST.match(blocks[0].text):
            self._lose_thinking(record)

    def begin_call(self, record: Json, reply: Sequence[Block]) -> tuple[Signal, ...]:
        """Takes a call's first row. Returns what the client did since the last call."""
        if version := record.get("version"):
            if self._version and version != self._version:
                self.signal("resumed")
            self._version = version
        if "effort" in record and (effort := as_name(record["effort"])):
            if not self._has_called:
                self._unstated[_EFFORT] = _DEFAULT_EFFORT
            self._show(_EFFORT, effort)
        if reply and reply[0].kind == "thinking":
            self._see_thinking()
        signals = tuple(self._signals)
        self._signals.clear()
        self._has_called = True
        return signals

    def see_request(self, settings: Mapping[str, str]) -> None:
        """The file describes this call's request, which says more than any row."""
        self.settings = settings
        self._unstated = {_EFFORT: _DEFAULT_EFFORT}

    def _see_results(self, record: Json) -> None:
        for part in as_list(record["message"].get("content")):
            content = as_dict(part).get("content")
            if type(content) is list:
                self._see_loaded_tools(content)
            elif as_text(content).startswith("Launching skill"):
                self._lose_thinking(record)

    def _see_loaded_tools(self, parts: list[object]) -> None:
        for part in map(as_dict, parts):
            if part.get("type") != "tool_reference":
                continue
            name = as_text(part.get("tool_name"))
            if name not in self._loaded_tools:
                self._loaded_tools.add(name)
                self.signal("tools-loaded")

    def _lose_thinking(self, record: Json) -> None:
        """For a row that starts a request and does not ask for thinking."""
        version = _VERSION.match(as_text(record.get("version")))
        if not version or tuple(map(int, version.groups())) > _LAST_WITH_THINKING_PER_PROMPT:
            return
        if self._prompts_set_thinking:
            self._show(_THINKING, "off")
        else:
            # A headless client marks no prompt, whatever it asks for. So this holds only until a reply thinks.
            self._unstated.setdefault(_THINKING, "off")

    def _see_thinking(self) -> None:
        if self._prompts_set_thinking:
            self._show(_THINKING, "on")
        else:
            self._unstated[_THINKING] = "on"

    def _show(self, name: str, value: str) -> None:
        if self._has_called and name not in self._unstated and name not in self.settings:
            # The earlier calls may well have had this value too.
            self._unstated[name] = value
        if self.settings.get(name, self._unstated.get(name)) == value:
            return
        others = {other: its_value for other, its_value in self.settings.items() if other != name}
        self.settings = others if value == self._unstated.get(name) else others | {name: value}


def _asks_for_thinking(metadata: Json) -> bool:
    if "level" in metadata:
        return metadata["level"] != "none" and not metadata.get("disabled")
    return bool(as_count(metadata.get("maxThinkingTokens")))
