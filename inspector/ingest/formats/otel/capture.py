"""Whether the prompt on a span is the whole of what was sent."""

import re
from collections.abc import Iterator
from typing import Any

from inspector.ingest.formats.otel.containers import Span
from inspector.ingest.formats.otel.messages import flat_prompt
from inspector.ingest.json_values import Json, RecordError, decode
from inspector.ingest.providers.exchange import Request
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern
from inspector.model.tokens import count

# What OpenInference, LiteLLM, Logfire, Sentry and collectors write in place of a text.
_REDACTION = lazy_pattern(
    r"[\W_]*(redacted|filtered|masked|elided)[\W_]*|redacted-by-litellm|\[scrubbed due to .*\]|\*{3,}", re.IGNORECASE
)
_LONGEST_REDACTION = 80
_DEFAULT_ATTRIBUTE_LIMIT = 128
# Short texts are of equal length by chance.
_LOWEST_LIMIT = 32
_USUAL_LIMITS = {
    *(2**power for power in range(5, 21)),
    *(digits * 10**power for digits in (10, 20, 25, 30, 40, 50, 80) for power in range(1, 6)),
    4095,
}
# Dense text, such as JSON, can have up to this many times the tokens that its length suggests.
_DENSEST = 2


def is_whole(span: Span, request: Request, reported: int | None) -> bool:
    """`reported` is the size of the prompt, where the span gives it."""
    blocks = [block for piece in (*request.head, *request.messages) for block in piece.blocks]
    if _is_empty(request) or _has_redaction(blocks) or span.attributes.get("anthropic.content.truncated"):
        return False
    flat = flat_prompt(span.attributes)
    if not flat:
        return True  # A cut in JSON shows when it is read.
    return not _has_lost_messages(span, flat, reported) and not _has_cut_text(span.attributes, flat, blocks, reported)


def _has_lost_messages(span: Span, flat: dict[int, Json], reported: int | None) -> bool:
    """Over its limit on attributes, an SDK drops the oldest or the newest. The console's output does not say so."""
    # Number 0 is kept for instructions, which may be absent.
    if span.lost_attributes or min(flat) > 1:
        return True
    if len(span.attributes) != _DEFAULT_ATTRIBUTE_LIMIT:
        return False
    has_its_start = any(name.endswith("role") for name in flat.get(0, ()))
    return not has_its_start or reported is None


def _is_empty(request: Request) -> bool:
    """With capture turned off, some instrumentations keep the roles and the tools' names and leave out the text."""
    pieces = request.messages
    if any(block.text and block.role != "system" for piece in pieces for block in piece.blocks):
        return False
    # System messages alone are a prompt too.
    return not all(any(block.text for block in piece.blocks) for piece in pieces)


def _has_redaction(blocks: list[Block]) -> bool:
    short = [block.content.text for block in blocks if len(block.content.text) <= _LONGEST_REDACTION]
    return any(map(_REDACTION.fullmatch, short))


def _has_cut_text(attributes: Json, flat: dict[int, Json], blocks: list[Block], reported: int | None) -> bool:
    """A limit on length leaves no mark. But what it cut is as long as any attribute, and all such are equally long."""
    limit = max(map(len, _texts(attributes)), default=0)
    if limit < _LOWEST_LIMIT or not any(len(text) == limit for fields in flat.values() for text in _texts(fields)):
        return False
    if any(_is_cut_json(attributes.get(name), limit) for name in ("input.value", "output.value")):
        return True
    longest = {text for text in _texts(attributes) if len(text) == limit}
    looks_like_a_limit = limit in _USUAL_LIMITS or len(longest) > 1
    visible = sum(count(block, None) for block in blocks)
    return looks_like_a_limit and reported is not None and reported > visible * _DENSEST


def _texts(fields: Json) -> Iterator[str]:
    return (value for value in fields.values() if isinstance(value, str))


def _is_cut_json(value: Any, limit: int) -> bool:
    if not isinstance(value, str) or len(value) != limit or not value.startswith(("{", "[")):
        return False
    try:
        decode(value)
    except RecordError:
        return True
    return False
