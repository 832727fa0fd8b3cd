"""All that the person said in a session file, for a caller that cannot wait for its windows."""

from __future__ import annotations

from pathlib import Path

from inspector.ingest.json_values import RecordError, as_dict, decode
from inspector.ingest.said.claude_code import ClaudeCodeListener
from inspector.ingest.said.codex import CodexListener
from inspector.model.said import Said


def said_in_session(path: Path) -> list[Said]:
    """In order, from a plain Claude Code or Codex file. Lines that cannot be read are passed over."""
    claude_code = ClaudeCodeListener()
    codex = CodexListener()
    with path.open("rb") as file:
        for line, data in enumerate(file, start=1):
            try:
                row = as_dict(decode(data))
            except RecordError:
                continue
            listener = codex if "payload" in row else claude_code
            listener.feed(row, line)
    return claude_code.everything() + codex.everything()
