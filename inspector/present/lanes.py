"""Each lane's colour and pattern, the same everywhere."""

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
SHORT: dict[Lane, str] = {
    "system": "sys",
    "tools": "defs",
    "memory": "mem",
    "retrieval": "retr",
    "history": "hist",
    "scratchpad": "pad",
    "tool_output": "out",
    "task": "task",
    "unrecorded": "unre",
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
