"""Each provider's cache rules, as data. docs/configuration.md says how to override them.

This is the only part of the cache analysis that knows a provider, an API or a model by name.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from inspector.config import Config
from inspector.errors import InspectorError
from inspector.model.calls import ModelCall

# The first part of the prompt that a changed setting spoils.
EVERYTHING, SYSTEM, MESSAGES = range(3)

LONG_TTL = 3600.0
"""An entry that lives this many seconds is written at the higher price."""

BILLING_HEADER = "billing header"
"""Claude Code's first system block, which changes with every request. Readers hand it over as a setting."""

HOST = "host"
"""Whoever serves a call has a cache of their own, so the model treats the host as one more setting."""

CACHE_KEY = "prompt_cache_key"

CHOSEN_SETTINGS = frozenset(
    {
        "speed",
        "service_tier",
        "thinking.type",
        "thinking.budget_tokens",
        "thinking level",
        "output_config.effort",
        "reasoning.effort",
        "reasoning_effort",
        "text.verbosity",
        "verbosity",
    }
)
"""Settings that a person changes on purpose, as they might the model. The others are a program's plumbing."""

# The lifetimes that a request can ask for by name. OpenAI's "24h" is a ceiling; half an hour is usual.
_ASKED_TTLS = {"in_memory": 600.0, "24h": 1800.0, "12h": 43200.0}


class Rule(Struct, frozen=True, kw_only=True):
    by_breakpoint: bool = False
    """Entries exist only at breakpoints. Otherwise any common prefix can be read."""
    opt_in: bool = False
    """Nothing is cached unless the request asks for it."""
    implicit_breakpoint: bool = False
    """The provider sets a breakpoint at the end of each request by itself."""
    stored_by_client: bool = False
    """A breakpoint stands for content that the client stored beforehand, which is always read."""
    minimum: int = 0
    """The shortest prefix that is cached, in tokens."""
    ttl: float | None = None
    """Seconds for which an unused entry lives. None is unknown, and is modelled as for ever."""
    offers_long_ttl: bool = False
    """A request can buy `LONG_TTL` instead."""
    look_back: int = 20
    """How many positions, counted back from a breakpoint, are searched for an entry."""
    merges_tool_runs: bool = False
    """Adjacent calls are one look-back position, as are adjacent results."""
    step: int = 1
    """Reads are rounded down to a multiple of this."""
    step_offset: int | None = None
    """Where steps are counted from hidden text: what a read leaves over a multiple, until a reported read shows it."""
    best_effort: bool = False
    """A request may miss for no reason that the client can see."""
    erratic: bool = False
    """That happens so often that many such misses show no fault in a prompt that only grew."""
    caches_output: bool = False
    """The reply is cached as well as the prompt."""
    drops_thinking: bool = False
    """Old thinking leaves the prompt at each new user message, though the client sends it."""
    always_drops_thinking: bool = False
    """That is regular enough to predict. Otherwise it only explains a miss."""
    first_image_spoils: bool = False
    """A conversation's first image spoils the messages that are cached."""
    settings: Mapping[str, int] = {}
    """The request settings that matter, each with the first part of the prompt that a change spoils."""

    def lifetime(self, settings: Mapping[str, str], marked: float | None = None) -> float | None:
        """How long an entry lives, given the request's settings and what its breakpoint asks for."""
        if not settings:
            return marked or self.ttl
        if self.offers_long_ttl and settings.get("ttl") == "1h":
            return LONG_TTL
        if self.offers_long_ttl and settings.get("ttl") == "5m":
            return self.ttl
        asked = settings.get("prompt_cache_options.ttl") or settings.get("prompt_cache_retention", "")
        return _ASKED_TTLS.get(asked) or marked or self.ttl

    def floored(self, tokens: int, offset: int = 0) -> int:
        """The read that a matching prefix of so many tokens gives."""
        read = tokens - (tokens - offset) % self.step if self.step else tokens
        return read if read >= self.minimum else 0

    def adds_breakpoint(self, settings: Mapping[str, str]) -> bool:
        """Whether the provider marks the end of a request with these settings."""
        return self.implicit_breakpoint and settings.get("prompt_cache_options.mode") != "explicit"


_HEADER_ONLY = {BILLING_HEADER: SYSTEM}
_CLAUDE_SETTINGS = {
    BILLING_HEADER: SYSTEM,
    "speed": SYSTEM,
    "tool_choice": MESSAGES,
    "thinking.type": MESSAGES,
    "thinking.budget_tokens": MESSAGES,
    "thinking level": MESSAGES,
    "output_config.effort": MESSAGES,
    "output_config.format": MESSAGES,
}
_OPENAI_SETTINGS = {
    "parallel_tool_calls": EVERYTHING,
    CACHE_KEY: EVERYTHING,
    "service_tier": EVERYTHING,
    "response_format": EVERYTHING,
    "text.format": EVERYTHING,
    "text.verbosity": EVERYTHING,
    "verbosity": EVERYTHING,
    "reasoning.effort": EVERYTHING,
    "reasoning_effort": EVERYTHING,
    "thinking level": EVERYTHING,
}

RULES = {
    "anthropic": Rule(
        by_breakpoint=True,
        opt_in=True,
        minimum=1024,
        ttl=300,
        offers_long_ttl=True,
        merges_tool_runs=True,
        first_image_spoils=True,
        settings=_CLAUDE_SETTINGS,
    ),
    "openai-breakpoints": Rule(
        by_breakpoint=True,
        implicit_breakpoint=True,
        minimum=1024,
        ttl=1800,
        look_back=80,
        best_effort=True,
        settings=_OPENAI_SETTINGS,
    ),
    "openai": Rule(minimum=1024, ttl=1800, step=128, best_effort=True, settings=_OPENAI_SETTINGS),
    "gemini": Rule(minimum=4096, best_effort=True, erratic=True, settings=_HEADER_ONLY),
    "deepseek": Rule(best_effort=True, settings=_HEADER_ONLY),
    "llama.cpp": Rule(caches_output=True, settings=_HEADER_ONLY),
    "vllm": Rule(step=16, caches_output=True, settings=_HEADER_ONLY | {"cache_salt": EVERYTHING}),
    "prefix": Rule(best_effort=True, settings=_HEADER_ONLY),
}

_CLAUDE = RULES["anthropic"]
_REASONER = replace(RULES["openai"], drops_thinking=True, always_drops_thinking=True)
# Measured on Codex's sessions. The API itself is documented to read up to the exact breakpoint.
_BREAKPOINTS_IN_CODEX = replace(RULES["openai-breakpoints"], step=1024, step_offset=768)
_ANTHROPIC_HOST = "api.anthropic.com"

# The first pattern that matches the model's name gives its rule.
_BY_MODEL = {
    r"claude-(opus-4[-.]7|mythos-preview)": replace(_CLAUDE, minimum=2048),
    r"claude-(3[-.]5-haiku|haiku-3|3-haiku)": replace(_CLAUDE, minimum=2048, drops_thinking=True),
    r"claude-haiku-4": replace(_CLAUDE, minimum=4096, drops_thinking=True),
    r"claude-opus-4[-.][56](?!\d)": replace(_CLAUDE, minimum=4096),
    r"claude-(opus-[5-9]|fable|mythos|(sonnet|haiku)-(5[-.][5-9](?!\d)|[6-9]))": replace(_CLAUDE, minimum=512),
    r"claude-(sonnet-4[-.]6(?!\d)|sonnet-5|opus-4[-.]8)": _CLAUDE,
    r"claude": replace(_CLAUDE, drops_thinking=True),
    r"gpt-(5\.[6-9]|[6-9])": RULES["openai-breakpoints"],
    r"gpt-oss": RULES["prefix"],
    r"gpt-5\.5": replace(_REASONER, step=512, step_offset=384),
    r"gpt-5|codex|(^|/)o[1-9]": _REASONER,
    r"gpt-4\.1": RULES["openai"],
    r"gpt-": replace(RULES["openai"], ttl=600),
    r"gemini-[12]": replace(RULES["gemini"], minimum=2048),
    r"gemini": RULES["gemini"],
    r"deepseek": RULES["deepseek"],
}
# For a model whose name says nothing.
_BY_API = {"bedrock-converse": _CLAUDE, "gemini": RULES["gemini"]}
# What an API changes, whichever rule the model has.
_API_QUIRKS = {"bedrock-converse": {"merges_tool_runs": False}, "gemini": {"stored_by_client": True}}
_OVERRIDABLE = ("minimum", "ttl", "look_back", "step")


def rule_for(turn: ModelCall, config: Config) -> Rule:
    """The rule for this turn's model, API and host, with the user's overrides."""
    overrides = config.for_model(turn.model)
    rule = rule_named(overrides.cache) if overrides.cache else _built_in(turn)
    figures = {name: value for name in _OVERRIDABLE if (value := getattr(overrides, name)) is not None}
    return replace(rule, **figures, **_API_QUIRKS.get(turn.api or "", {}))


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise InspectorError(f"config: cache must be one of {', '.join(RULES)}")
    return RULES[name]


def _built_in(turn: ModelCall) -> Rule:
    if turn.api == "llama.cpp":
        return RULES["llama.cpp"]  # A local server has its own cache, whatever the model is called.
    model = (turn.model or "").lower()
    matches = (rule for pattern, rule in _BY_MODEL.items() if re.search(pattern, model))
    rule = next(matches, _BY_API.get(turn.api or "", RULES["prefix"]))
    if rule is RULES["openai-breakpoints"] and turn.rebuilt and turn.api == "openai-responses":
        return _BREAKPOINTS_IN_CODEX
    if rule is RULES["prefix"] and turn.host == _ANTHROPIC_HOST:
        rule = _CLAUDE
    if rule.settings is _CLAUDE_SETTINGS and turn.host in (None, _ANTHROPIC_HOST):
        # Anthropic's own endpoint takes the header out before it looks at the cache.
        return replace(rule, settings={name: part for name, part in rule.settings.items() if name != BILLING_HEADER})
    return rule
