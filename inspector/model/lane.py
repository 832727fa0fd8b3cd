"""The lanes of a window. They are apart from blocks, so that the config and the index load quickly."""

from typing import Literal

Lane = Literal["system", "tools", "memory", "retrieval", "history", "scratchpad", "tool_output", "task", "unrecorded"]
