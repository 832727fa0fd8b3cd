"""A model of the provider's cache: a set of prefixes with expiry times.

`look_up` never reads the turn's own cache figures. `store` does, so that later turns are predicted to the token.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from inspector.analysis.cache.breakpoint_cache import BreakpointCache
from inspector.analysis.cache.entry import Lookup
from inspector.analysis.cache.prediction import CacheScope, Prediction
from inspector.analysis.cache.prefix_cache import PrefixCache
from inspector.analysis.cache.rules import EVERYTHING, MESSAGES, SYSTEM, Rule, rule_for
from inspector.config import Config
from inspector.model.turns import Turn


class CacheModel:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules: dict[Hashable, Rule] = {}
        self._scopes: dict[Hashable, CacheScope] = {}
        self._harmless: set[str] = set()
        self._by_breakpoint = BreakpointCache()
        self._by_prefix = PrefixCache()

    def look_up(self, turn: Turn) -> Lookup:
        """What this turn would read and write. It changes nothing."""
        scope = self._scope(turn)
        if scope.rule.stored_by_client and turn.breakpoints:
            stored = turn.window.tokens_before(turn.breakpoints[-1].end)
            return Lookup(prediction=Prediction(read=stored, write=0, scope=scope))
        # A coding agent's breakpoints can be assumed. Where nobody's are known, any prefix may have been marked.
        if scope.rule.by_breakpoint and (turn.breakpoints is not None or turn.rebuilt):
            return self._by_breakpoint.look_up(turn, scope)
        return self._by_prefix.look_up(turn, scope)

    def store(self, turn: Turn, lookup: Lookup) -> None:
        """Take in a turn that the provider accepted."""
        prediction = lookup.prediction
        # `ignore` may have been called since the look-up.
        scope = self._scope(turn) if self._harmless else prediction.scope
        if lookup.hit:
            lookup.hit.refresh(turn)
        if prediction.breakpoints:
            self._by_breakpoint.store(turn, scope, lookup)
        elif not scope.rule.by_breakpoint or turn.breakpoints is None:
            self._by_prefix.store(turn, scope, prediction.ttl)

    def ignore(self, settings: Iterable[str]) -> None:
        """Reported usage showed that changing these settings costs nothing here."""
        self._harmless.update(settings)
        self._scopes.clear()

    def _scope(self, turn: Turn) -> CacheScope:
        key = turn.model, turn.api, turn.host, *turn.settings.items()
        scope = self._scopes.get(key)
        if scope is None:
            scope = self._scopes[key] = self._new_scope(turn)
        return scope

    def _new_scope(self, turn: Turn) -> CacheScope:
        rule = self._rule(turn)
        matter = rule.settings.keys() - self._harmless
        settings = {name: value for name, value in turn.settings.items() if name in matter}

        def key_up_to(part: int) -> int:
            spoiling = {name: value for name, value in settings.items() if rule.settings[name] <= part}
            return hash((turn.model, *sorted(spoiling.items())))

        return CacheScope(
            rule=rule,
            settings=settings,
            tools_key=key_up_to(EVERYTHING),
            system_key=key_up_to(SYSTEM),
            messages_key=key_up_to(MESSAGES),
        )

    def _rule(self, turn: Turn) -> Rule:
        route = turn.model, turn.api, turn.host
        if route not in self._rules:
            self._rules[route] = rule_for(turn, self._config)
        return self._rules[route]
