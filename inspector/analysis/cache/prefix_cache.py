"""A cache that can read whatever a prompt shares with the start of an earlier one."""

from __future__ import annotations

from collections.abc import Hashable

from msgspec import Struct

from inspector.analysis.cache.breakpoint_cache import block_start
from inspector.analysis.cache.entry import Entry, Lookup, new_entry
from inspector.analysis.cache.prediction import CacheScope, Prediction
from inspector.analysis.cache.rules import Rule
from inspector.model.blocks import Placed, are_one_block
from inspector.model.textdiff import common_prefix
from inspector.model.turns import Turn
from inspector.model.window import Window

# A prompt this much shorter than the best match so far is not worth comparing, even with its reply.
_CLEARLY_SHORTER = 64


class _Prompt(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    turn: Turn
    scope: CacheScope
    entry: Entry


class PrefixCache:
    def __init__(self) -> None:
        self._newest: dict[Hashable, _Prompt] = {}
        """The last prompt that had each of `_keys`."""

    def look_up(self, turn: Turn, scope: CacheScope, *, limit: int, step_offset: int) -> Lookup:
        """No more than `limit` tokens can match, whatever the blocks have in common."""
        rule = scope.rule
        hit = None
        longest = 0
        for earlier in dict.fromkeys(map(self._newest.get, _keys(turn, scope))):
            if earlier and earlier.entry.serves(turn) and earlier.turn.tokens + _CLEARLY_SHORTER > longest:
                tokens = _readable(earlier, turn, scope)
                if tokens > longest:
                    hit = earlier.entry
                    longest = tokens
        read = rule.floored(min(longest, limit), step_offset)
        write = turn.tokens - read if rule.by_breakpoint and turn.tokens >= rule.minimum else 0
        return Lookup(
            prediction=Prediction(read=read, write=write, scope=scope, ttl=rule.lifetime(turn.settings)), hit=hit
        )

    def store(self, turn: Turn, scope: CacheScope, ttl: float | None) -> None:
        prompt = _Prompt(turn=turn, scope=scope, entry=new_entry(turn, turn.tokens, ttl))
        for key in _keys(turn, scope):
            self._newest[key] = prompt


def _keys(turn: Turn, scope: CacheScope) -> list[Hashable]:
    """Ways to find the few earlier prompts that most likely share a start. Trying all would be quadratic."""
    window = turn.window
    first_message_end = min(turn.head_end + 1, window.length)
    return [
        ("thread", scope.messages_key, turn.thread),
        ("whole prompt", scope.messages_key, window.digest(window.length)),
        ("first message", scope.messages_key, window.digest(first_message_end)),
        ("head", scope.system_key, window.digest(turn.head_end)),
        ("any", scope.tools_key),
    ]


def _readable(earlier: _Prompt, turn: Turn, scope: CacheScope) -> int:
    """The tokens that both prompts start with, up to the first part that a changed setting spoils."""
    tokens = _common_tokens(earlier.turn, turn, scope.rule)
    if earlier.scope.system_key != scope.system_key:
        return min(tokens, turn.window.tokens_before(turn.tools_end))
    if earlier.scope.messages_key != scope.messages_key:
        return min(tokens, turn.window.tokens_before(turn.head_end))
    return tokens


def _common_tokens(earlier: Turn, turn: Turn, rule: Rule) -> int:
    shared = turn.change.shared if earlier is turn.parent else turn.window.shared_with(earlier.window)
    if rule.by_breakpoint:
        # A change in any piece of a block spoils all of it.
        shared = min(block_start(earlier.window, shared), block_start(turn.window, shared))
    tokens = earlier.window.tokens_before(shared)
    if shared == turn.window.length:
        return tokens
    if shared == earlier.window.length:
        return tokens + _echoed_reply(earlier, turn) if rule.caches_output else tokens
    if rule.by_breakpoint:
        return tokens  # A breakpoint cannot stand inside a block.
    old = _rest_of_block(earlier.window, shared)
    new = _rest_of_block(turn.window, shared)
    if old[0].block.role != new[0].block.role:
        return tokens
    # The provider compares its own block's text, however each turn's was split. The pieces only tell its tokens.
    alike = common_prefix(_text_of(old), _text_of(new))
    for piece in old:
        length = len(piece.block.text)
        if not length or alike < length:
            return tokens + piece.tokens * alike // max(length, 1)
        tokens += piece.tokens
        alike -= length
    return tokens


def _rest_of_block(window: Window, position: int) -> list[Placed]:
    """The piece at this position, and those after it that are one block with it to the provider."""
    pieces = [window[position]]
    for later in range(position + 1, window.length):
        if not are_one_block(pieces[-1].block, window[later].block):
            break
        pieces.append(window[later])
    return pieces


def _text_of(pieces: list[Placed]) -> str:
    return "".join([piece.block.text for piece in pieces])


def _echoed_reply(earlier: Turn, turn: Turn) -> int:
    """The cached tokens of the earlier turn's reply, if this prompt goes on with it."""
    usage = earlier.recorded.usage
    if not (earlier.reply and usage and usage.output):
        return 0
    if turn.window[earlier.window.length].block.key != earlier.reply[0].key:
        return 0
    return usage.output - 1  # The last token of a reply is sampled but never evaluated.
