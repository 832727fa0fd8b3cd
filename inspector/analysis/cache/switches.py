"""Explanations by a change of model, host or setting, each of which has cache entries of its own."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from inspector.analysis.cache.causes import SettingChange, SettingsSwitch, Switch
from inspector.analysis.cache.miss import Explanation, Miss, cached_total
from inspector.analysis.cache.prediction import CacheScope
from inspector.analysis.cache.prefix import edit_break
from inspector.analysis.cache.rules import BILLING_HEADER, HOST
from inspector.model.turns import Turn


def changed_settings(before: CacheScope, after: CacheScope) -> tuple[str, ...]:
    names = before.settings.keys() | after.settings.keys()
    return tuple(sorted(name for name in names if before.settings.get(name) != after.settings.get(name)))


def model_changed(miss: Miss) -> Explanation | None:
    before = miss.before.turn.model
    after = miss.turn.model
    if before is None or after is None or before == after:
        return None
    return Explanation(cause="model-changed", detail=Switch(before=before, after=after))


def host_changed(miss: Miss) -> Explanation | None:
    before = miss.before.prediction.scope.settings.get(HOST)
    after = miss.prediction.scope.settings.get(HOST)
    if before is None or after is None or before == after or not _settings_fit(miss):
        return None
    return Explanation(cause="host-changed", detail=Switch(before=before, after=after))


def billing_header_changed(miss: Miss) -> Explanation | None:
    turn = miss.turn
    earlier = miss.before.turn
    if miss.changed_settings != (BILLING_HEADER,) or not _settings_fit(miss):
        return None
    if turn.tools_end >= min(turn.window.length, earlier.window.length):
        return None
    where = edit_break(earlier.window[earlier.tools_end].block, turn, turn.tools_end)
    return Explanation(cause="volatile-text", where=replace(where, volatile="id"), detail="billing-header")


def setting_changed(miss: Miss) -> Explanation | None:
    names = [name for name in miss.changed_settings if name != HOST]
    if not names or not _settings_fit(miss):
        return None
    switch = _switch_of(names, miss.before.turn, miss.turn)
    inferred = all(map(_is_inferred, switch.changes))
    return Explanation(cause="setting-changed", detail=switch, likely=inferred)


def once_harmless_setting_changed(miss: Miss) -> Explanation | None:
    """A setting that the model has stopped heeding, because an earlier change of it cost nothing."""
    earlier = miss.before.turn
    turn = miss.turn
    watched = sorted(miss.rule.settings.keys() - {BILLING_HEADER})
    names = [name for name in watched if earlier.settings.get(name) != turn.settings.get(name)]
    if not names or not miss.is_beyond_the_model:
        return None
    return Explanation(cause="setting-changed", detail=_switch_of(names, earlier, turn), likely=True)


def _is_inferred(change: SettingChange) -> bool:
    """Claude Code's rows only imply that thinking is on or off. A client that states it names a level."""
    return change.name == "thinking level" and {change.before, change.after} <= {"on", "off", None}


def _switch_of(names: Iterable[str], before: Turn, after: Turn) -> SettingsSwitch:
    changes = (
        SettingChange(name=name, before=before.settings.get(name), after=after.settings.get(name)) for name in names
    )
    return SettingsSwitch(changes=tuple(changes))


def _settings_fit(miss: Miss) -> bool:
    """Whether the read is nearer to what the changed settings would leave than to a full hit."""
    earlier = miss.before.turn
    stored = min(cached_total(earlier) or miss.reusable, miss.reusable)
    return miss.turn.model == earlier.model and miss.read < (miss.prediction.read + stored) / 2
