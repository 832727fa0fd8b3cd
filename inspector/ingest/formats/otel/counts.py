"""A span's token counts, and what its instrumentation means by them.

The conventions say that the input count includes cached tokens, but some instrumentations pass on a provider's count
that does not. Most leave out a read of 0, and some never report reads. One span seldom shows which, but a file does.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from inspector.ingest.formats.otel import vercel
from inspector.ingest.json_values import Json, as_count, as_text, first_count
from inspector.ingest.providers.exchange import unless_standard
from inspector.model.calls import Usage
from inspector.model.patterns import lazy_pattern

_INPUT = (
    "gen_ai.usage.input_tokens",
    "gen_ai.usage.prompt_tokens",
    "llm.token_count.prompt",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
)
_OUTPUT = (
    "gen_ai.usage.output_tokens",
    "gen_ai.usage.completion_tokens",
    "llm.token_count.completion",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
)
_TOTAL = ("gen_ai.usage.total_tokens", "llm.usage.total_tokens", "llm.token_count.total")
_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",  # OpenLLMetry
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.details.cache_read_tokens",  # PydanticAI, which also passes on the provider's own name
    "gen_ai.usage.details.cache_read_input_tokens",
    "gen_ai.usage.details.cached_tokens",
    "gen_ai.usage.details.cached_content_tokens",
    "llm.token_count.prompt_details.cache_read",  # OpenInference
    "ai.usage.inputTokenDetails.cacheReadTokens",  # Vercel
    "ai.usage.cachedInputTokens",
)
_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write_input_tokens",
    "gen_ai.usage.input_tokens.cache_write",
    "gen_ai.usage.details.cache_write_tokens",
    "gen_ai.usage.details.cache_creation_input_tokens",
    "llm.token_count.prompt_details.cache_write",
    "ai.usage.inputTokenDetails.cacheWriteTokens",
)
_TIER = ("openai.response.service_tier", "gen_ai.openai.response.service_tier", "anthropic.response.service_tier")
_UNCACHED = "ai.usage.inputTokenDetails.noCacheTokens"
_LONG_WRITE = "anthropic.usage.cache_creation.ephemeral_1h_input_tokens"
# PydanticAI has this only where the provider broke its counts down, and then it would have passed on a read.
_PYDANTIC_DETAIL = "gen_ai.usage.details.reasoning_tokens"

# Some versions of these leave cached tokens out of the input count: RubyLLM always, the rest where the provider does.
_SOMETIMES_EXCLUSIVE = lazy_pattern(
    r"rubyllm|(^ai\b|strands|@traceloop|instrumentation\.bedrock|llama_index).*(anthropic|bedrock)", re.IGNORECASE
)
# A count that leaves the cache out may by chance be just above it once, but hardly twice.
_MOSTLY_CACHED = 0.8
_BEYOND_CHANCE = 2


class Counts(Struct, frozen=True, kw_only=True):
    """As one span gives them."""

    source: str
    """The instrumentation and the provider behind it. Spans of one source count in the same way."""
    input: int
    output: int | None
    total: int | None
    read: int | None
    write: int | None
    long_write: int
    uncached: int | None
    tier: str | None
    would_show_a_read: bool

    @property
    def cached(self) -> int:
        return (self.read or 0) + (self.write or 0)

    @property
    def shows_exclusive_input(self) -> bool:
        if not self.cached:
            return False
        return self.input < self.cached or self.total == self.input + self.cached + (self.output or 0)

    def agrees_with(self, other: Counts) -> bool:
        """Whether both could be of one call, whichever way each counts its cached tokens."""
        if self.output is not None and other.output is not None and self.output != other.output:
            return False
        return other.input in (self.input, self.input + self.cached) or self.input == other.input + other.cached


def _count(attributes: Json, names: Sequence[str]) -> int | None:
    given = [attributes[name] for name in names if name in attributes]
    return first_count(*given) if given else None


def counts_of(attributes: Json, source: str) -> Counts | None:
    if attributes.keys().isdisjoint(_INPUT):
        return None
    if from_provider := vercel.provider_counts(attributes):
        attributes = from_provider | attributes
    given = _count(attributes, _INPUT)
    read = _count(attributes, _READ)
    write = _count(attributes, _WRITE)
    if given is None or not (given or read or write):
        return None
    return Counts(
        source=source,
        input=given,
        output=_count(attributes, _OUTPUT),
        total=_count(attributes, _TOTAL),
        read=read,
        write=write,
        long_write=as_count(attributes.get(_LONG_WRITE)) or 0,
        uncached=as_count(attributes.get(_UNCACHED)),
        tier=unless_standard(as_text(next(filter(None, map(attributes.get, _TIER)), None))),
        would_show_a_read=_PYDANTIC_DETAIL in attributes,
    )


class _Habit(Struct, frozen=True, kw_only=True):
    input_includes_cache: bool | None
    """None where that cannot be told."""
    omits_zero_read: bool
    omits_zero_write: bool


class Habits:
    """How each source in a file counts."""

    def __init__(self, all_counts: Iterable[Counts]) -> None:
        by_source: dict[str, list[Counts]] = defaultdict(list)
        for counts in all_counts:
            by_source[counts.source].append(counts)
        self._habits = {source: _habit(source, seen) for source, seen in by_source.items()}

    def usage(self, same_call: Sequence[Counts], model: str | None) -> Usage | None:
        """From the first span that says the most. None if there are no counts, or their meaning is in doubt."""
        understood = [usage for counts in same_call if (usage := self._understood(counts))]
        if not understood:
            return None
        best = max(understood, key=lambda usage: (usage.cache_read is not None, usage.cache_write is not None))
        return Usage(
            input=best.input,
            cache_read=best.cache_read,
            cache_write=best.cache_write,
            output=next((counts.output for counts in same_call if counts.output is not None), None),
            long_write=min(max(counts.long_write for counts in same_call), best.cache_write or 0),
            model=model,
            tier=next((counts.tier for counts in same_call if counts.tier), None),
        )

    def _understood(self, counts: Counts) -> Usage | None:
        habit = self._habits[counts.source]
        if counts.uncached is not None:
            size = counts.uncached + counts.cached
        elif habit.input_includes_cache or not counts.cached:
            size = counts.input
        elif habit.input_includes_cache is None:
            return None
        else:
            size = counts.input + counts.cached
        if not size:
            return None
        return Usage(
            input=size,
            cache_read=0 if counts.read is None and habit.omits_zero_read else counts.read,
            cache_write=0 if counts.write is None and habit.omits_zero_write else counts.write,
        )


def _habit(source: str, seen: Sequence[Counts]) -> _Habit:
    reads = {counts.read for counts in seen} - {None}
    writes = {counts.write for counts in seen} - {None}
    knows_the_cache = any(reads) or any(writes) or any(counts.would_show_a_read for counts in seen)
    return _Habit(
        input_includes_cache=_input_includes_cache(source, seen),
        # A source that writes a 0 elsewhere did not know, where it wrote nothing.
        omits_zero_read=knows_the_cache and 0 not in reads,
        omits_zero_write=any(writes) and 0 not in writes,
    )


def _input_includes_cache(source: str, seen: Sequence[Counts]) -> bool | None:
    if any(counts.shows_exclusive_input for counts in seen):
        return False
    if not _SOMETIMES_EXCLUSIVE.search(source):
        return True
    mostly_cached = sum(counts.cached >= counts.input * _MOSTLY_CACHED for counts in seen)
    return True if mostly_cached >= _BEYOND_CHANCE else None
