"""A model of the provider's cache: a set of prefixes with expiry times.

`look_up` never reads the turn's own cache figures. `store` does, so that later turns are predicted to the token.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from inspector.analysis.cache.breakpoint_cache import BreakpointCache
from inspector.analysis.cache.entry import Lookup
from inspector.analysis.cache.prediction import CacheScope, Prediction
from inspector.analysis.cache.prefix_cache import PrefixCache
from inspector.analysis.cache.rules import EVERYTHING, HOST, MESSAGES, SYSTEM, Rule, rule_for
from inspector.analysis.cache.thinking import dropped_thinking
from inspector.config import Config
from inspector.model.turns import Thread, Turn


class CacheModel:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules: dict[Hashable, Rule] = {}
        self._scopes: dict[Hashable, CacheScope] = {}
        self._harmless: set[str] = set()
        self._hosts: dict[Thread, str | None] = {}
        """Who last served each thread, for a call that does not say."""
        self._step_offsets: dict[str | None, int] = {}
        """For each model, where its last reported read stood between two steps."""
        self._kept_warm: dict[str | None, int] = {}
        """For each model, what a client's last call read although nothing of this trace was alive."""
        self._by_breakpoint = BreakpointCache()
        self._by_prefix = PrefixCache()

    def look_up(self, turn: Turn) -> Lookup:
        """What this turn would read and write. It changes nothing."""
        lookup = self._look_up_entries(turn)
        if (
            lookup.hit is None
            and turn.rebuilt
            and not turn.thread.own_file
            and (warm := self._kept_warm.get(turn.model))
        ):
            return _with_read(lookup, min(warm, turn.window.tokens_before(turn.head_end)))
        return lookup

    def _look_up_entries(self, turn: Turn) -> Lookup:
        scope = self._scope(turn)
        if scope.rule.stored_by_client and turn.breakpoints:
            stored = turn.window.tokens_before(turn.breakpoints[-1].end)
            return Lookup(prediction=Prediction(read=stored, write=0, scope=scope))
        # A coding agent's breakpoints can be assumed. Where nobody's are known, any prefix may have been marked.
        if scope.rule.by_breakpoint and (turn.breakpoints is not None or turn.rebuilt):
            lookup = self._by_breakpoint.look_up(turn, scope)
            return lookup if scope.rule.step_offset is None else self._in_steps(turn, lookup)
        offset = self._step_offset(turn, scope.rule)
        thinking = dropped_thinking(turn) if scope.rule.always_drops_thinking else None
        limit = turn.tokens if thinking is None else thinking.tokens
        return self._by_prefix.look_up(turn, scope, limit=limit, step_offset=offset)

    def store(self, turn: Turn, lookup: Lookup) -> None:
        """Take in a turn. One that failed wrote nothing, unless its response had begun and gave its usage."""
        if turn.failed and turn.recorded.usage is None:
            return
        prediction = lookup.prediction
        # `ignore` may have been called since the look-up.
        scope = self._scope(turn) if self._harmless else prediction.scope
        self._hosts[turn.thread] = self._host(turn)
        if scope.rule.step_offset is not None:
            self._learn_step_offset(turn, scope.rule)
        if lookup.hit:
            lookup.hit.refresh(turn)
        elif turn.rebuilt:
            self._learn_kept_warm(turn)
        if prediction.breakpoints:
            self._by_breakpoint.store(turn, scope, lookup)
        elif not scope.rule.by_breakpoint or turn.breakpoints is None:
            self._by_prefix.store(turn, scope, prediction.ttl)

    def ignore(self, settings: Iterable[str]) -> None:
        """Reported usage showed that changing these settings costs nothing here."""
        self._harmless.update(settings)
        self._scopes.clear()

    def heeds(self, setting: str) -> bool:
        return setting not in self._harmless

    def _in_steps(self, turn: Turn, lookup: Lookup) -> Lookup:
        rule = lookup.prediction.scope.rule
        return _with_read(lookup, rule.floored(lookup.prediction.read, self._step_offset(turn, rule)))

    def _learn_kept_warm(self, turn: Turn) -> None:
        """A client's other sessions share the start of its system text, and keep it in the cache."""
        usage = turn.recorded.usage
        if usage is None or usage.cache_read is None or turn.thread.own_file:
            return
        # A longer read means that this thread's own entry outlived its lifetime.
        if usage.cache_read <= turn.window.tokens_before(turn.head_end):
            self._kept_warm[turn.model] = usage.cache_read

    def _step_offset(self, turn: Turn, rule: Rule) -> int:
        return 0 if rule.step_offset is None else self._step_offsets.get(turn.model, rule.step_offset)

    def _learn_step_offset(self, turn: Turn, rule: Rule) -> None:
        usage = turn.recorded.usage
        if usage and usage.cache_read and rule.step:
            self._step_offsets[turn.model] = usage.cache_read % rule.step

    def _host(self, turn: Turn) -> str | None:
        if turn.upstream:
            return turn.upstream
        if turn.host and not (turn.parent and turn.parent.host == turn.host):
            return turn.host
        return self._hosts.get(turn.thread, turn.host)

    def _scope(self, turn: Turn) -> CacheScope:
        key = turn.model, turn.api, turn.host, turn.rebuilt, self._host(turn), *turn.settings.items()
        scope = self._scopes.get(key)
        if scope is None:
            scope = self._scopes[key] = self._new_scope(turn)
        return scope

    def _new_scope(self, turn: Turn) -> CacheScope:
        rule = self._rule(turn)
        matter = rule.settings.keys() - self._harmless
        settings = {name: value for name, value in turn.settings.items() if name in matter}
        host = self._host(turn)
        if host and self.heeds(HOST):
            settings[HOST] = host

        def key_up_to(part: int) -> int:
            spoiling = {name: value for name, value in settings.items() if rule.settings.get(name, EVERYTHING) <= part}
            return hash((turn.model, *sorted(spoiling.items())))

        return CacheScope(
            rule=rule,
            settings=settings,
            tools_key=key_up_to(EVERYTHING),
            system_key=key_up_to(SYSTEM),
            messages_key=key_up_to(MESSAGES),
        )

    def _rule(self, turn: Turn) -> Rule:
        route = turn.model, turn.api, turn.host, turn.rebuilt
        if route not in self._rules:
            self._rules[route] = rule_for(turn, self._config)
        return self._rules[route]


def _with_read(lookup: Lookup, read: int) -> Lookup:
    return replace(lookup, prediction=lookup.prediction.with_read(read))
