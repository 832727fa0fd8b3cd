"""Policies as data: the built-in ones, the cache fixes by name, and a user's own in TOML."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from inspector.config import checked, read_toml
from inspector.errors import InspectorError
from inspector.model.blocks import LANES

VERSION = 1

# What a policy can name: the lanes, and two parts of lanes that stand for their lane unless named themselves.
PARTS = {"old_tool_output": "history", "unused_tools": "tools"}
GROUPS = (*(lane for lane in LANES if lane != "unrecorded"), *PARTS)
ACTIONS = ("drop", "truncate", "skip", "clear", "compact")
ORDERS = ("arrival", "priority", "fold", "query-last")
DEFAULT_PRIORITY = {
    "scratchpad": 20,
    "history": 40,
    "retrieval": 50,
    "tool_output": 70,
    "memory": 80,
    "tools": 85,
    "task": 90,
    "system": 100,
}

FIXES = {
    "move-volatile": "send changing text after the last breakpoint, and do not keep it in later turns",
    "stable-first": "put memory and retrieval that change after the history",
    "sort-tools": "sort tools by name, and serialise JSON with sorted keys",
    "add-breakpoints": "mark the end of the system text and the end of every request",
    "ttl-1h": "ask for the one-hour cache lifetime",
}


class Policy(NamedTuple):
    name: str
    trade: tuple[tuple[str, ...], ...] = ()
    """Groups in the order that they give way; those in one step go by age. With none, priority decides."""
    protect: tuple[str, ...] = ("system", "task")
    actions: Mapping[str, str] = {}
    caps: Mapping[str, float] = {}
    """Tokens; or below 1, the share of the room that the lane is held to when the window is full."""
    order: str = "arrival"
    min_score: float | None = None
    dedupe: bool = False
    high: float = 1.0
    low: float = 0.6
    """`clear` and `compact` start at the high share of the room and go on down to the low one."""
    keep_last: int = 3
    summary_tokens: int = 400
    pin: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    budget: int | None = None
    reserve: int | None = None
    naive: bool = False
    """Cut from the top with no regard for pins or for calls and their results."""


_CONVERSATION = ("history", "scratchpad")
POLICIES = {
    policy.name: policy
    for policy in (
        Policy("priority", order="priority"),
        Policy("drop-head", (GROUPS,), protect=(), naive=True),
        Policy(
            "history-first",
            (_CONVERSATION, ("retrieval",)),
            ("system", "task", "tool_output"),
            {"history": "truncate", "retrieval": "truncate"},
        ),
        Policy(
            "retrieval-first",
            (("retrieval",), ("history",), ("scratchpad",), ("unused_tools",)),
            ("system", "task", "memory"),
        ),
        Policy(
            "pack",
            (_CONVERSATION, ("tool_output",), ("retrieval",)),
            ("system", "task", "tools"),
            {"history": "truncate", "tool_output": "truncate", "retrieval": "skip"},
            {"tool_output": 0.3},
            "query-last",
        ),
        Policy(
            "clear-tool-results",
            (("old_tool_output",), ("scratchpad",), ("history",)),
            actions={"old_tool_output": "clear", "scratchpad": "clear"},
        ),
        Policy("compact", (_CONVERSATION,), actions=dict.fromkeys(_CONVERSATION, "compact"), low=0.5),
    )
}

_NUMBER = (int, float)
_KEYS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("v", "budget", "reserve", "keep_last", "summary_tokens"), (int,)),
    **dict.fromkeys(("name", "base", "order"), (str,)),
    **dict.fromkeys(("trade", "protect", "pin", "drop"), (list,)),
    **dict.fromkeys(("actions", "caps"), (dict,)),
    **dict.fromkeys(("min_score", "high", "low"), _NUMBER),
    "dedupe": (bool,),
}


def load_policy(given: str | Path | Policy) -> Policy:
    """A built-in policy by name, or a TOML file."""
    if isinstance(given, Policy):
        return given
    if given in POLICIES:
        return POLICIES[str(given)]
    path = Path(given)
    if not path.is_file():
        raise InspectorError(f"no policy or policy file {str(given)!r}; the built-in ones are {', '.join(POLICIES)}")
    fields = read_toml(path)
    if isinstance(version := fields.pop("v", VERSION), int) and version > VERSION:
        raise InspectorError(
            f"{path}: policy format version {version} is newer than this release reads; upgrade context-inspector"
        )
    checked(fields, _KEYS, str(path))

    def one_of(choices: tuple[str, ...], values: Any, key: str) -> tuple[str, ...]:
        for value in values:
            if value not in choices:
                raise InspectorError(f"{path}: {key} has {value!r}; the choices are {', '.join(choices)}")
        return tuple(values)

    base = POLICIES[one_of(tuple(POLICIES), [fields.pop("base", "priority")], "base")[0]]
    policy = base._replace(**{"name": path.stem, **fields})
    one_of(ORDERS, [policy.order], "order")
    one_of(GROUPS, policy.actions, "actions")
    one_of(ACTIONS, policy.actions.values(), "actions")
    checked(dict(policy.caps), dict.fromkeys(GROUPS, _NUMBER), f"{path}: caps")
    if not 0 < policy.low <= policy.high <= 1:
        raise InspectorError(f"{path}: low and high must satisfy 0 < low <= high <= 1")
    trade = tuple(one_of(GROUPS, step if isinstance(step, list | tuple) else [step], "trade") for step in policy.trade)
    protect = one_of(GROUPS, policy.protect, "protect")
    if not policy.naive:
        protect = tuple(dict.fromkeys(("system", "task", *protect)))
    return policy._replace(
        trade=trade, protect=protect, pin=tuple(map(str, policy.pin)), drop=tuple(map(str, policy.drop))
    )


def policy_toml(policy: Policy) -> str:
    fields: dict[str, Any] = {"v": VERSION, "base": "drop-head" if policy.naive else None} | policy._asdict()
    tables = {name: fields.pop(name) for name in ("actions", "caps")}
    del fields["naive"]
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items() if value is not None]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
    return "\n".join(lines).replace("\x7f", "\\u007f") + "\n"
