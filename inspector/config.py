"""The user's overrides: prices, window sizes and cache rules by model, and conditions for sources."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from inspector.errors import InspectorError
from inspector.model.blocks import LANES

_NUMBER = (int, float)
_MODEL_KEYS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("input", "output", "cache_read", "cache_write", "cache_write_long", "ttl"), _NUMBER),
    **dict.fromkeys(("window", "minimum", "look_back", "step"), (int,)),
    "cache": (str,),
}
_SOURCE_KEYS: dict[str, tuple[type, ...]] = {"lane": (str,), "uri": (str,), "ttl": _NUMBER, "refreshed_by": (str,)}


class Config(NamedTuple):
    models: Mapping[str, Mapping[str, Any]] = {}
    sources: Sequence[Mapping[str, Any]] = ()

    def for_model(self, model: str | None) -> dict[str, Any]:
        """Every matching pattern applies; a later one wins."""
        matching = [values for pattern, values in self.models.items() if fnmatchcase(model or "", pattern)]
        return {name: value for values in matching for name, value in values.items()}


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InspectorError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InspectorError(f"{path} is not valid TOML: {error}") from None


def checked(table: object, allowed: Mapping[str, tuple[type, ...]], where: str) -> dict[str, Any]:
    """A table with only known keys of the right types. A misspelt key would otherwise do nothing, silently."""
    if not isinstance(table, dict):
        raise InspectorError(f"{where} must be a table")
    for name, value in table.items():
        if name not in allowed:
            raise InspectorError(f"{where}: unknown key {name!r}; the keys are {', '.join(allowed)}")
        if type(value) not in allowed[name]:
            raise InspectorError(f"{where}: {name} must be of type {allowed[name][-1].__name__}")
        if type(value) in _NUMBER and name != "min_score" and not 0 <= value < 1e12:
            raise InspectorError(f"{where}: {name} must be 0 or more")
    return table


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """The named file, else inspector.toml in the current folder, else config.toml in the user's config folder."""
    if path is None:
        import platformdirs

        candidates = (Path("inspector.toml"), platformdirs.user_config_path("context-inspector") / "config.toml")
        path = next((candidate for candidate in candidates if candidate.is_file()), None)
        if path is None:
            return Config()
    given = checked(read_toml(Path(path)), {"models": (dict,), "sources": (list,)}, str(path))
    models = {
        name: checked(table, _MODEL_KEYS, f"{path}: models.{name}") for name, table in given.get("models", {}).items()
    }
    sources = [checked(table, _SOURCE_KEYS, f"{path}: sources") for table in given.get("sources", [])]
    if any(source.get("lane", LANES[0]) not in LANES for source in sources):
        raise InspectorError(f"{path}: sources: lane must be one of {', '.join(LANES)}")
    return Config(models, sources)
