"""Each provider's cache rules, as data. docs/configuration.md says how to override them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from inspector.config import Config
from inspector.errors import InspectorError
from inspector.model.trace import Turn

# The first part of the prompt that a changed setting spoils.
EVERYTHING, SYSTEM, MESSAGES = range(3)


class Rule(NamedTuple):
    name: str
    by_breakpoint: bool = False
    """Entries exist only at breakpoints. Otherwise any common prefix can be read."""
    implicit: bool = False
    """The provider sets a breakpoint at the end of each request by itself."""
    minimum: int = 0
    ttl: float | None = None
    look_back: int = 20
    step: int = 1
    """Reads are rounded down to a multiple of this."""
    best_effort: bool = False
    caches_output: bool = False
    drops_thinking: bool = False
    """Old thinking leaves the prompt at each new user message, though the client sends it."""
    settings: Mapping[str, int] = {}


_CLAUDE_SETTINGS = {
    "speed": SYSTEM,
    "billing header": SYSTEM,
    **dict.fromkeys(("tool_choice", "thinking.type", "thinking.budget_tokens", "thinking level"), MESSAGES),
    **dict.fromkeys(("output_config.effort", "output_config.format"), MESSAGES),
}
_OPENAI_SETTINGS = dict.fromkeys(
    (
        *("parallel_tool_calls", "prompt_cache_key", "response_format", "text.format", "text.verbosity", "verbosity"),
        *("reasoning.effort", "reasoning_effort", "thinking level"),
    ),
    EVERYTHING,
)
_HEADER = {"billing header": SYSTEM}

RULES = {
    rule.name: rule
    for rule in (
        Rule("anthropic", by_breakpoint=True, minimum=1024, ttl=300, settings=_CLAUDE_SETTINGS),
        Rule("openai-breakpoints", True, True, 1024, 1800, look_back=80, best_effort=True, settings=_OPENAI_SETTINGS),
        Rule("openai", minimum=1024, ttl=1800, step=128, best_effort=True, settings=_OPENAI_SETTINGS),
        Rule("gemini", minimum=4096, best_effort=True, settings=_HEADER),
        Rule("deepseek", best_effort=True, settings=_HEADER),
        Rule("llama.cpp", caches_output=True, settings=_HEADER),
        Rule("vllm", step=16, caches_output=True, settings=_HEADER | {"cache_salt": EVERYTHING}),
        Rule("prefix", best_effort=True, settings=_HEADER),
    )
}

# The first pattern that matches the model's name gives its rule and what differs for that model.
_MODELS: tuple[tuple[str, str, dict[str, object]], ...] = (
    (r"claude-(opus-4[-.]7|mythos-preview)", "anthropic", {"minimum": 2048}),
    (r"claude-(3[-.]5-haiku|haiku-3|3-haiku)", "anthropic", {"minimum": 2048, "drops_thinking": True}),
    (r"claude-haiku-4", "anthropic", {"minimum": 4096, "drops_thinking": True}),
    (r"claude-opus-4[-.][56](?!\d)", "anthropic", {"minimum": 4096}),
    (r"claude-(opus-[5-9]|fable|mythos|(sonnet|haiku)-(5[-.][5-9](?!\d)|[6-9]))", "anthropic", {"minimum": 512}),
    (r"claude-(sonnet-4[-.]6(?!\d)|sonnet-5|opus-4[-.]8)", "anthropic", {}),
    (r"claude", "anthropic", {"drops_thinking": True}),
    (r"gpt-(5\.[6-9]|[6-9])", "openai-breakpoints", {}),
    (r"gpt-oss", "prefix", {}),
    (r"gpt-5|codex|(^|/)o[1-9]", "openai", {"drops_thinking": True}),
    (r"gpt-4\.1", "openai", {}),
    (r"gpt-", "openai", {"ttl": 600}),
    (r"gemini-[12]", "gemini", {"minimum": 2048}),
    (r"gemini", "gemini", {}),
    (r"deepseek", "deepseek", {}),
)
_BY_API = {"llama.cpp": "llama.cpp", "bedrock-converse": "anthropic", "gemini": "gemini"}


def rule_for(turn: Turn, config: Config) -> Rule:
    model = (turn.model or "").lower()
    matches = (RULES[name]._replace(**differs) for pattern, name, differs in _MODELS if re.search(pattern, model))  # type: ignore[arg-type]
    rule = (
        RULES["llama.cpp"] if turn.api == "llama.cpp" else next(matches, RULES[_BY_API.get(turn.api or "", "prefix")])
    )
    if rule.name == "prefix" and turn.host == "api.anthropic.com":
        rule = RULES["anthropic"]
    if rule.name == "anthropic" and turn.host in (None, "api.anthropic.com"):
        rule = rule._replace(settings={name: level for name, level in rule.settings.items() if name not in _HEADER})
    overrides = config.for_model(turn.model)
    if chosen := overrides.get("cache"):
        if chosen not in RULES:
            raise InspectorError(f"config: cache must be one of {', '.join(RULES)}")
        rule = RULES[chosen]
    return rule._replace(
        **{name: overrides[name] for name in ("minimum", "ttl", "look_back", "step") if name in overrides}
    )
