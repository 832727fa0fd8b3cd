"""Each lane's words, colour and pattern, the same everywhere."""

from inspector.model.blocks import Lane

# The Okabe-Ito palette, which stays distinct under the common kinds of colour blindness, and a violet and a grey.
COLOURS: dict[Lane, str] = {
    "system": "#2f86c9",
    "tools": "#7cc7f2",
    "memory": "#cc79a7",
    "retrieval": "#e69f00",
    "history": "#009e73",
    "scratchpad": "#9585e0",
    "tool_output": "#d9662b",
    "task": "#e3d63b",
    "unrecorded": "#7d8590",
}
# What people read. A lane's own name is for policies, options and JSON.
LABELS: dict[Lane, str] = {
    "system": "system text",
    "tools": "tool definitions",
    "memory": "memory",
    "retrieval": "retrieved text",
    "history": "conversation",
    "scratchpad": "thinking",
    "tool_output": "tool results",
    "task": "latest prompt",
    "unrecorded": "not in the file",
}
SHORT_LABELS: dict[Lane, str] = {
    "system": "system",
    "tools": "tools",
    "memory": "memory",
    "retrieval": "retrieved",
    "history": "chat",
    "scratchpad": "thinking",
    "tool_output": "results",
    "task": "prompt",
    "unrecorded": "unseen",
}
MEANINGS: dict[Lane, str] = {
    "system": "the agent's standing rules",
    "tools": "what the model may call",
    "memory": "instruction files and stored notes",
    "retrieval": "chunks from a search",
    "history": "earlier prompts, replies and tool calls",
    "scratchpad": "the model's reasoning",
    "tool_output": "files read, and what commands printed",
    "task": "what this turn is to answer",
    "unrecorded": "counted by the provider, but not recorded",
}
# What fills a lane where there is no colour.
LETTERS: dict[Lane, str] = {
    "system": "S",
    "tools": "T",
    "memory": "M",
    "retrieval": "R",
    "history": "h",
    "scratchpad": "p",
    "tool_output": "o",
    "task": "?",
    "unrecorded": "░",
}
# Bottom to top in a timeline: what stays put lies lowest.
STACKING: tuple[Lane, ...] = (
    "unrecorded",
    "tools",
    "system",
    "memory",
    "history",
    "scratchpad",
    "tool_output",
    "retrieval",
    "task",
)
