"""A model of the provider's cache: a set of prefixes with expiry times.

`predict` never reads the turn's own cache figures. `store` does, so that later turns are predicted to the token.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from inspector.analysis.cache.rules import EVERYTHING, MESSAGES, SYSTEM, Rule, rule_for
from inspector.config import Config
from inspector.model.textdiff import common_prefix
from inspector.model.trace import Mark, Thread, Turn, Usage

LONG_TTL = 3600.0
# Adjacent calls are one look-back position, as are adjacent results.
_MERGED = ("call", "result")
_FURTHEST = 400
# OpenAI's "24h" is a ceiling; half an hour is usual.
_ASKED_TTLS = {"in_memory": 600.0, "24h": 1800.0, "12h": 43200.0}


class Entry:
    __slots__ = ("exact", "readable_at", "thread", "tokens", "ttl", "used_at")

    def __init__(self, turn: Turn, tokens: int, ttl: float | None) -> None:
        self.thread = turn.thread
        self.tokens = tokens
        self.exact = False
        self.ttl = ttl
        self.used_at = turn.time
        self.readable_at = turn.time and turn.time + (turn.latency or 0)

    def alive(self, turn: Turn) -> bool:
        if turn.time is None or self.used_at is None:
            return True
        written = self.thread is turn.thread or turn.time >= (self.readable_at or 0)
        return written and (self.ttl is None or turn.time - self.used_at <= self.ttl)


class Scope(NamedTuple):
    """What must be equal, besides content, for a prefix to be shared."""

    rule: Rule
    settings: Mapping[str, str]
    salts: tuple[int, int, int]
    """One value for each level: the tools, the system text, the messages."""


class Prediction(NamedTuple):
    read: int
    write: int
    scope: Scope
    marks: Sequence[Mark]
    ttl: float | None
    hit: Entry | None = None


class CacheModel:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules: dict[Hashable, Rule] = {}
        self._scopes: dict[Hashable, Scope] = {}
        self._harmless: set[str] = set()
        self._entries: dict[tuple[int, int], Entry] = {}
        self._endings: set[tuple[int, int]] = set()
        """The length and last block of every entry, which rule most positions out without hashing the prefix."""
        self._prompts: dict[Hashable, tuple[Turn, Entry, Scope]] = {}
        self._long_lived: set[Thread] = set()
        self._last_end: dict[Thread, int] = {}

    def ignore(self, settings: Sequence[str]) -> None:
        """Reported usage showed that changing these settings costs nothing here."""
        self._harmless.update(settings)
        self._scopes.clear()

    def scope(self, turn: Turn) -> Scope:
        key = turn.model, turn.api, turn.host, *turn.settings.items()
        if (scope := self._scopes.get(key)) is None:
            rule = self._rules.get(key[:3]) or self._rules.setdefault(key[:3], rule_for(turn, self._config))
            settings = {
                name: value for name, value in turn.settings.items() if name in rule.settings.keys() - self._harmless
            }
            tools, system, messages = (
                hash((turn.model, *sorted(item for item in settings.items() if rule.settings[item[0]] <= level)))
                for level in (EVERYTHING, SYSTEM, MESSAGES)
            )
            scope = self._scopes[key] = Scope(rule, settings, (tools, system, messages))
        return scope

    def predict(self, turn: Turn) -> Prediction:
        scope = self.scope(turn)
        rule = scope.rule
        if turn.marks and turn.api == "gemini":
            return Prediction(turn.window.tokens_before(turn.marks[-1].end), 0, scope, (), None)
        if not rule.by_breakpoint or (turn.marks is None and not turn.rebuilt):
            return self._common_prefix(turn, scope)
        marks = self._marks(turn, rule)
        hit, found = None, 0
        # Clearing history that the file lacks changes the prompt in a way that no diff can show.
        unseen_change = turn.evicted and any(
            left.how == "cleared" and left.lane == "unrecorded" for left in turn.evicted
        )
        for mark in marks[:1] if unseen_change else reversed(marks):
            if mark.end > found:
                hit, found = self._look_back(turn, scope, mark.end, found) or (hit, found)
        if turn.rebuilt and not unseen_change and (last := self._last_end.get(turn.thread, 0)) > found:
            # A session file may show more blocks than were sent, so its last entry is not beyond look-back.
            hit = self._entry(turn, scope, last) or hit
        read = min(hit.tokens, turn.window.tokens) if hit else 0
        written = turn.window.tokens_before(marks[-1].end) if marks else 0
        write = written - read if written >= rule.minimum and written > read else 0
        return Prediction(read, write, scope, marks, _lifetime(turn, marks[-1].ttl if marks else None, rule), hit)

    def _marks(self, turn: Turn, rule: Rule) -> Sequence[Mark]:
        length = turn.window.length
        if turn.marks is None or (rule.implicit and turn.settings.get("prompt_cache_options.mode") != "explicit"):
            # Coding agents mark the end of the system text and the last block; so does OpenAI's implicit mode.
            ttl = LONG_TTL if turn.thread in self._long_lived else None
            marks = [Mark(turn.head_end, ttl)] if 0 < turn.head_end < length else []
            if turn.marks:
                marks += [mark for mark in turn.marks if turn.head_end < mark.end < length]
            return [*marks, Mark(length, ttl)] if length else marks
        return [mark for mark in turn.marks if 0 < mark.end <= length]

    def _key(self, turn: Turn, scope: Scope, end: int) -> tuple[int, int]:
        return scope.salts[2 if end > turn.head_end else 1 if end > turn.tools_end else 0], turn.window.digest(end)

    def _entry(self, turn: Turn, scope: Scope, end: int) -> Entry | None:
        entry = self._entries.get(self._key(turn, scope, end)) if end <= turn.window.length else None
        return entry if entry and entry.alive(turn) else None

    def _look_back(self, turn: Turn, scope: Scope, end: int, floor: int) -> tuple[Entry, int] | None:
        blocks = turn.window.blocks(max(floor, end - scope.rule.look_back - 1), end)
        for at, block in zip(range(end, max(floor, end - scope.rule.look_back), -1), reversed(blocks), strict=False):
            if (at, block.key) in self._endings and (entry := self._entry(turn, scope, at)):
                return entry, at
        # Runs of calls and of results count as one position, which stretches the reach.
        if (beyond := end - scope.rule.look_back) > floor and any(
            one.kind == other.kind in _MERGED for one, other in pairwise(blocks)
        ):
            for at in range(beyond, max(floor, lowest_reachable(turn, end, scope.rule) - 1), -1):
                if entry := self._entry(turn, scope, at):
                    return entry, at
        return None

    def _common_prefix(self, turn: Turn, scope: Scope) -> Prediction:
        rule = scope.rule
        best, hit = 0, None
        tried = set()
        for key in self._prompt_keys(turn, scope):
            earlier, entry, earlier_scope = self._prompts.get(key, (turn, None, scope))
            if entry and earlier not in tried and entry.alive(turn) and earlier.tokens + 64 > best:
                tried.add(earlier)
                tokens = _common_tokens(earlier, turn, rule)
                if earlier_scope.salts != scope.salts:
                    tokens = min(
                        tokens,
                        turn.window.tokens_before(
                            turn.head_end if earlier_scope.salts[1] == scope.salts[1] else turn.tools_end
                        ),
                    )
                if tokens > best:
                    best, hit = tokens, entry
        read = min(best, turn.tokens) // (rule.step or 1) * (rule.step or 1)
        read = read if read >= rule.minimum else 0
        write = turn.tokens - read if rule.by_breakpoint and turn.tokens >= rule.minimum else 0
        return Prediction(read, write, scope, (), _lifetime(turn, None, rule), hit)

    @staticmethod
    def _prompt_keys(turn: Turn, scope: Scope) -> list[Hashable]:
        """The earlier prompts most likely to share a start: the thread's last, and the last with the same opening."""
        window = turn.window
        opening = min(turn.head_end + 1, window.length)
        return [
            (scope.salts[2], turn.thread),
            (scope.salts[2], window.digest(window.length)),
            (scope.salts[2], "opening", window.digest(opening)),
            (scope.salts[1], "head", window.digest(turn.head_end)),
            scope.salts[0],
        ]

    def store(self, turn: Turn, prediction: Prediction) -> None:
        scope = self.scope(turn) if self._harmless else prediction.scope
        if prediction.hit and turn.time is not None:
            prediction.hit.used_at = max(turn.time, prediction.hit.used_at or 0)
        if not prediction.marks:
            if not scope.rule.by_breakpoint or turn.marks is None:
                stored = turn, Entry(turn, turn.tokens, prediction.ttl), scope
                self._prompts.update(dict.fromkeys(self._prompt_keys(turn, scope), stored))
            return
        usage = _evidence(turn)
        cached = usage.cached if usage and not scope.rule.best_effort else None
        marks = prediction.marks
        recorded = turn.recorded.usage
        if (
            turn.marks is None
            and recorded
            and recorded.cache_write
            and bool(recorded.long_write) != (turn.thread in self._long_lived)
        ):
            self._long_lived ^= {turn.thread}
            marks = self._marks(turn, scope.rule)
        entries = [
            self._write(turn, scope, mark, cached if mark is marks[-1] else None) for mark in marks if cached != 0
        ]
        self._last_end[turn.thread] = marks[-1].end
        read = recorded.cache_read if recorded and (usage or turn.rebuilt) and not scope.rule.best_effort else None
        if read and not (prediction.hit and prediction.hit.exact and read == prediction.read):
            previous = turn.recorded.parent
            if previous is None or read < previous.tokens * 0.9:
                _learn_size(turn, entries[:-1], read)

    def _write(self, turn: Turn, scope: Scope, mark: Mark, reported: int | None) -> Entry | None:
        tokens = reported or turn.window.tokens_before(mark.end)
        if reported is None and tokens < scope.rule.minimum:
            return None
        key, ttl = self._key(turn, scope, mark.end), _lifetime(turn, mark.ttl, scope.rule)
        entry = self._entries.get(key)
        if entry is None:
            entry = self._entries[key] = Entry(turn, tokens, ttl)
            self._endings.add((mark.end, turn.window[mark.end - 1].block.key))
        elif turn.time is not None:
            entry.used_at, entry.ttl = max(turn.time, entry.used_at or 0), ttl
            entry.readable_at = min(entry.readable_at or 0, turn.time + (turn.latency or 0))
        if reported:
            entry.tokens, entry.exact = reported, True
        return entry


def _lifetime(turn: Turn, marked: float | None, rule: Rule) -> float | None:
    if not turn.settings:
        return marked or rule.ttl
    if rule.name == "anthropic" and turn.settings.get("ttl") == "1h":
        return LONG_TTL
    asked = turn.settings.get("prompt_cache_options.ttl") or turn.settings.get("prompt_cache_retention")
    return _ASKED_TTLS.get(asked or "") or marked or rule.ttl


def lowest_reachable(turn: Turn, end: int, rule: Rule) -> int:
    """The shortest prefix that a breakpoint at `end` still finds."""
    blocks = turn.window.blocks(max(end - _FURTHEST, 0), end)
    merges = rule.name == "anthropic" and turn.api != "bedrock-converse"
    positions = 1
    for back in range(1, len(blocks)):
        later, earlier = blocks[-back], blocks[-back - 1]
        positions += not (merges and later.kind == earlier.kind and later.kind in _MERGED)
        if positions > rule.look_back:
            return end - back + 1
    return end - len(blocks) + 1


def _evidence(turn: Turn) -> Usage | None:
    """Reported usage. A simulated turn that is the recorded one unchanged may lean on that one's."""
    origin = turn.origin
    if origin is None:
        return turn.usage
    return origin.usage if turn.marks is origin.marks and turn.window.same_content(origin.window) else None


def _learn_size(turn: Turn, entries: Sequence[Entry | None], read: int) -> None:
    """A read that stopped early shows the true size of the entry nearest to it."""
    nearest = min((entry for entry in entries if entry), key=lambda entry: abs(entry.tokens - read), default=None)
    if nearest is None or (nearest.exact and not turn.rebuilt):
        return
    # A session file's missing head has breakpoints of its own inside it.
    low, high = (0.3, 1.8 if not nearest.exact else 1.25) if turn.rebuilt else (0.8, 1.25)
    if low <= read / max(nearest.tokens, 1) <= high:
        nearest.tokens, nearest.exact = read, True


def _common_tokens(earlier: Turn, turn: Turn, rule: Rule) -> int:
    shared = turn.change.shared if earlier is turn.parent else turn.window.shared_with(earlier.window)
    if shared == earlier.window.length:
        echoed = (
            rule.caches_output
            and earlier.reply
            and shared < turn.window.length
            and turn.window[shared].block.key == earlier.reply[0].key
        )
        # The last token of a reply is sampled but never evaluated.
        return earlier.tokens + (max((earlier.usage.output or 1) - 1, 0) if echoed and earlier.usage else 0)
    tokens = earlier.window.tokens_before(shared)
    if shared < turn.window.length and not rule.by_breakpoint:
        old, new = earlier.window[shared], turn.window[shared].block
        if old.block.role == new.role and old.block.text:
            tokens += old.tokens * common_prefix(old.block.text, new.text) // len(old.block.text)
    return tokens
