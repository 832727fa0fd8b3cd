"""Policies as data: the built-in ones, the cache fixes by name, and a user's own in TOML.

A policy speaks of groups of blocks. It says which groups never give way, in what order the others do, and how.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from inspector.config import Amount, Count, checked, read_toml
from inspector.errors import InspectorError

FORMAT_VERSION = 1

Group = Literal[
    "system",
    "tools",
    "memory",
    "retrieval",
    "history",
    "scratchpad",
    "tool_output",
    "task",
    "old_tool_output",
    "unused_tools",
]
"""What a policy can name: the lanes, and two parts of lanes."""
GROUPS: tuple[Group, ...] = get_args(Group)

_LANE_OF_PART: dict[Group, Group] = {"old_tool_output": "history", "unused_tools": "tools"}

Action = Literal[
    "drop",  # leaves whole, and returns if there is room again
    "truncate",  # as `drop`, but what fits of it stays
    "skip",  # as `drop`, but smaller blocks may take the room that it could not
    "clear",  # leaves for good, many at a time
    "compact",  # as `clear`, and a summary takes its place
]
BULK_ACTIONS = ("clear", "compact")
Order = Literal["arrival", "priority", "fold", "query-last"]

DEFAULT_PRIORITY: dict[str, int] = {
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
    "ttl-5m": "ask for the five-minute cache lifetime, whose writes cost less",
}
LIFETIMES = {"ttl-1h": "1h", "ttl-5m": "5m"}
"""What each of these fixes asks the cache for."""
OVER_THE_CAP = "longer than the limit for a tool result"
"""The `Eviction.reason` of what `max_result` cut."""

UNLIMITED = 1 << 31
"""A budget that is larger than any window."""

_ALWAYS_PROTECTED: tuple[Group, ...] = ("system", "task")


def lane_of(group: Group) -> Group:
    """The lane whose rules a group follows, unless a policy names the group itself."""
    return _LANE_OF_PART.get(group, group)


class Policy(Struct, frozen=True, kw_only=True):
    name: str
    trade: tuple[tuple[Group, ...], ...] = ()
    """Groups in the order that they give way; those in one step go by age. With none, priority decides."""
    protect: tuple[Group, ...] = _ALWAYS_PROTECTED
    actions: Mapping[Group, Action] = {}
    """How each group gives way. The default is `drop`."""
    caps: Mapping[Group, float] = {}
    """Tokens; or below 1, the share of the room that the group is held to when the window is full."""
    order: Order = "arrival"
    min_score: float | None = None
    dedupe: bool = False
    high: float = 1.0
    low: float = 0.6
    """`clear` and `compact` start at the high share of the room and go on down to the low one."""
    keep_last: int = 3
    """How many turns they spare, as long as the window fits."""
    summary_tokens: int = 400
    pin: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    """`pin` and `drop` hold the names of blocks."""
    budget: int | None = None
    reserve: int | None = None
    fixes: tuple[str, ...] = ()
    max_result: int | None = None
    """`fixes` and `max_result` are for replays and for `fit`. The engine reads neither."""
    naive: bool = False
    """Cut from the top with no regard for pins or for calls and their results."""
    imitates: Literal["as-recorded", "compact"] | None = None
    """For the two built-in policies that a replay carries out in the recorded agent's own way, which one this is."""


_CONVERSATION: tuple[Group, ...] = ("history", "scratchpad")
# Where there is no recording to follow, as in `assemble`, it is `priority`.
AS_RECORDED = Policy(name="as-recorded", order="priority", imitates="as-recorded")
_BUILT_IN = (
    AS_RECORDED,
    Policy(name="priority", order="priority"),
    Policy(name="drop-head", trade=(GROUPS,), protect=(), naive=True),
    Policy(
        name="history-first",
        trade=(_CONVERSATION, ("retrieval",)),
        protect=("system", "task", "tool_output"),
        actions={"history": "truncate", "retrieval": "truncate"},
    ),
    Policy(
        name="retrieval-first",
        trade=(("retrieval",), ("history",), ("scratchpad",), ("unused_tools",)),
        protect=("system", "task", "memory"),
    ),
    Policy(
        name="pack",
        trade=(_CONVERSATION, ("tool_output",), ("retrieval",)),
        protect=("system", "task", "tools"),
        actions={"history": "truncate", "tool_output": "truncate", "retrieval": "skip"},
        caps={"tool_output": 0.3},
        order="query-last",
    ),
    Policy(
        name="clear-tool-results",
        trade=(("old_tool_output",), ("scratchpad",), ("history",)),
        actions={"old_tool_output": "clear", "scratchpad": "clear"},
    ),
    Policy(
        name="compact",
        trade=(_CONVERSATION,),
        actions={"history": "compact", "scratchpad": "compact"},
        low=0.5,
        imitates="compact",
    ),
)
POLICIES = {policy.name: policy for policy in _BUILT_IN}

# The keys of a policy file, with their types.
_FILE_KEYS: dict[str, Any] = {
    "v": Any,
    "name": str,
    "base": Literal[tuple(POLICIES)],
    "budget": Count,
    "reserve": Count,
    "trade": list[Group | tuple[Group, ...]],
    "protect": tuple[Group, ...],
    "actions": dict,
    "caps": dict,
    "order": Order,
    "min_score": int | float,
    "dedupe": bool,
    "high": Amount,
    "low": Amount,
    "keep_last": Count,
    "summary_tokens": Count,
    "pin": list,
    "drop": list,
    "fixes": tuple[Literal[tuple(FIXES)], ...],  # type: ignore[misc]  # It is built from a table, for msgspec alone.
    "max_result": Annotated[int, Meta(ge=1)],
}
# The keys that leave the way in which room is made to the base policy.
_GENERAL_KEYS = ("name", "budget", "reserve", "pin", "drop", "fixes", "max_result")


def load_policy(given: str | Path | Policy) -> Policy:
    """A built-in policy by name, or a TOML file."""
    if isinstance(given, Policy):
        return given
    if isinstance(given, str) and given in POLICIES:
        return POLICIES[given]
    path = Path(given)
    if not os.path.isfile(path):
        raise InspectorError(f"no policy or policy file {str(given)!r}; the built-in ones are {', '.join(POLICIES)}")
    settings = _read_settings(path)
    base = POLICIES[settings.pop("base", "priority")]
    settings.setdefault("name", path.stem)
    policy = replace(base, **settings)
    if own_rules := [key for key in settings if key not in _GENERAL_KEYS]:
        if base is AS_RECORDED:
            raise InspectorError(f"{path}: as-recorded takes its rules from the trace, so it cannot set {own_rules[0]}")
        policy = replace(policy, imitates=None)
    if not 0 < policy.low <= policy.high <= 1:
        raise InspectorError(f"{path}: low and high must satisfy 0 < low <= high <= 1")
    if policy.naive:
        return policy
    return replace(policy, protect=tuple(dict.fromkeys(_ALWAYS_PROTECTED + policy.protect)))


def _read_settings(path: Path) -> dict[str, Any]:
    """What a policy file sets, checked and in the form that `Policy` holds it."""
    table = read_toml(path)
    # The version comes first, because a newer file may have keys that are unknown here.
    version = table.pop("v", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InspectorError(
            f"{path}: policy format version {version} is newer than this release reads; upgrade context-inspector"
        )
    settings = checked(table, _FILE_KEYS, str(path))
    for key, value_type in (("actions", Action), ("caps", Amount)):
        if key in settings:
            settings[key] = checked(settings[key], dict.fromkeys(GROUPS, value_type), f"{path}: {key}")
    if "trade" in settings:
        settings["trade"] = tuple((step,) if isinstance(step, str) else step for step in settings["trade"])
    for key in ("pin", "drop"):
        if key in settings:
            # A block whose id is a number may be named without quotes.
            settings[key] = tuple(str(name) for name in settings[key])
    return settings


def policy_toml(policy: Policy) -> str:
    """A policy file that `load_policy` reads back as this policy."""
    import tomli_w

    table: dict[str, Any] = {"v": FORMAT_VERSION}
    if policy.naive:
        # A file has no key for this, and can only inherit it.
        table["base"] = "drop-head"
    if policy.imitates:
        table["base"] = policy.imitates
    keys = _GENERAL_KEYS if policy.imitates else _FILE_KEYS
    for key, value in asdict(policy).items():
        if key in keys and value is not None:
            table[key] = value
    if not policy.fixes:
        # Releases that have no such key can then read the file.
        del table["fixes"]
    return tomli_w.dumps(table)
