"""Changing a client's settings file, and nothing in it but our entries."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from inspector.companion.settings import Client, with_ours, without_ours
from inspector.errors import InspectorError
from inspector.ingest.json_values import Json
from inspector.present.export_file import write_whole

_BYTE_ORDER_MARK = "\ufeff"
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)
# Settings can hold keys and tokens.
_PRIVATE = 0o600


class SettingsFile:
    def __init__(self, path: Path) -> None:
        """Raises if the file is there and cannot be understood."""
        self.path = path
        self.backup = path.with_name(f"{path.name}.before-inspector")
        self.existed = path.exists()
        self._text = ""
        try:
            if self.existed:
                self._text = path.read_bytes().decode()
            self.settings = _parsed(self._text)
        except OSError as error:
            raise InspectorError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise InspectorError(f"{path} was left as it is, because it cannot be parsed: {error}") from None

    def add(self, client: Client, program: str) -> bool:
        """False if there was nothing to change."""
        merged = with_ours(self.settings, client, program)
        if merged == self.settings:
            return False
        text = self._in_its_style(merged)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.existed:
            write_whole(self.backup, self._text, new_mode=_PRIVATE)
        write_whole(self.path, text, new_mode=_PRIVATE)
        return True

    def remove(self, client: Client) -> bool:
        """False if there was nothing to change."""
        rest = without_ours(self.settings)
        if rest == self.settings:
            return False
        if not rest and not self.backup.exists() and not self.path.is_symlink():
            self.path.unlink()  # There was no file before ours.
            return True
        original = self._original(client)
        write_whole(self.path, self._in_its_style(rest) if original is None else original)
        return True

    def _original(self, client: Client) -> str | None:
        """The backup's text, if our entries are all that has changed since. It has the user's own layout."""
        try:
            backup = SettingsFile(self.backup)
        except InspectorError:
            return None
        is_free_of_ours = backup.existed and without_ours(backup.settings) == backup.settings
        is_same = with_ours(backup.settings, client, "inspector") == with_ours(self.settings, client, "inspector")
        return backup._text if is_free_of_ours and is_same else None

    def _in_its_style(self, settings: Json) -> str:
        indent = _INDENT.search(self._text)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        return _BYTE_ORDER_MARK + text if self._text.startswith(_BYTE_ORDER_MARK) else text


def _parsed(text: str) -> Json:
    text = text.removeprefix(_BYTE_ORDER_MARK)
    if not text.strip():
        return {}
    settings = json.loads(text, object_pairs_hook=_without_repeated_keys)
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    events = settings.get("hooks", {})
    if not isinstance(events, dict) or not all(isinstance(groups, list) for groups in events.values()):
        raise ValueError('"hooks" is not an object of lists')
    return settings


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> Json:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("an object has the same key twice, and one would be lost")
    return table
