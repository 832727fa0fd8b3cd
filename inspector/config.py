"""The user's overrides: prices, window sizes and cache rules by model, conditions for sources, and house styles.

The types here are the file's schema. Policy files are read and checked with the same functions.
"""

import os
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import Meta, Struct, ValidationError, convert
from msgspec.structs import asdict, fields

from inspector.errors import InspectorError
from inspector.model.lane import Lane
from inspector.model.spelling import respelled
from inspector.model.split_rule import SplitRule

# No price, size or lifetime comes near this, and sums of smaller numbers stay finite.
_TOO_LARGE = 10**12

_TABLES = {"models": dict, "sources": list, "split": list, "probe": dict}

Count = Annotated[int, Meta(ge=0, lt=_TOO_LARGE)]
Amount = Count | Annotated[float, Meta(ge=0, lt=_TOO_LARGE)]


class ModelOverrides(Struct, frozen=True, kw_only=True):
    """None leaves the built-in value."""

    # Dollars for a million tokens.
    input: Amount | None = None
    output: Amount | None = None
    cache_read: Amount | None = None
    cache_write: Amount | None = None
    cache_write_long: Amount | None = None

    window: Count | None = None

    cache: str | None = None
    """The name of the cache rules to use. They know the names, so they check it."""
    minimum: Count | None = None
    ttl: Amount | None = None
    look_back: Count | None = None
    step: Count | None = None


class SourceRule(Struct, frozen=True, kw_only=True):
    """A lifetime for the sources that match `lane` and the `uri` pattern, and declare no condition themselves."""

    lane: Lane | None = None
    uri: str | None = None
    ttl: Amount | None = None
    refreshed_by: str | None = None


class ProbeSettings(Struct, frozen=True, kw_only=True):
    """Where probes go. It is no part of `Config`, which a project's folder may supply."""

    endpoint: str | None = None
    model: str | None = None
    api: str | None = None
    key_env: str | None = None


class Config(Struct, frozen=True, kw_only=True):
    models: Mapping[str, ModelOverrides] = {}
    """By a pattern for the model's name."""
    sources: tuple[SourceRule, ...] = ()
    split: tuple[SplitRule, ...] = ()
    path: Path | None = None
    """The file that it came from."""

    def for_model(self, model: str | None) -> ModelOverrides:
        """Every matching pattern applies; a later one wins."""
        merged = {}
        for pattern, overrides in self.models.items():
            if fnmatchcase(model or "", pattern):
                merged.update({key: value for key, value in asdict(overrides).items() if value is not None})
        return ModelOverrides(**merged)


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """The named file, else inspector.toml in the current folder, else config.toml in the user's config folder."""
    if path is None:
        path = _default_path()
    if path is None:
        return Config()
    given = checked(read_toml(Path(path)), _TABLES, str(path))
    models = {}
    for pattern, table in given.get("models", {}).items():
        models[pattern] = ModelOverrides(**checked(table, _types_of(ModelOverrides), f"{path}: models.{pattern}"))
    sources = []
    for table in given.get("sources", []):
        sources.append(SourceRule(**checked(table, _types_of(SourceRule), f"{path}: sources")))
    split = tuple(_split_rule(table, f"{path}: split") for table in given.get("split", []))
    return Config(models=models, sources=tuple(sources), split=split, path=Path(path))


def _split_rule(table: object, where: str) -> SplitRule:
    given = checked(table, _types_of(SplitRule), where)
    if "pattern" not in given:
        raise InspectorError(f"{where} needs a pattern")
    try:
        groups = re.compile(given["pattern"]).groupindex
    except (re.error, OverflowError) as error:
        raise InspectorError(f"{where}: pattern: {error}") from None
    if unknown := sorted(groups.keys() - {"source", "text", "score"}):
        raise InspectorError(f"{where}: pattern: unknown group {unknown[0]!r}; the groups are source, text, score")
    return SplitRule(**given)


def user_config_path() -> Path:
    import platformdirs

    return platformdirs.user_config_path("context-inspector") / "config.toml"


def user_probe_settings() -> ProbeSettings:
    path = user_config_path()
    table = read_toml(path).get("probe", {}) if path.is_file() else {}
    return ProbeSettings(**checked(table, _types_of(ProbeSettings), f"{path}: probe"))


def _default_path() -> Path | None:
    candidates = (Path("inspector.toml"), user_config_path())
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _types_of(record: type[Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in fields(record)}


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InspectorError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InspectorError(f"{path} is not valid TOML: {error}") from None


def checked(table: object, types: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The table, with each value converted to its key's type. `where` names the table in an error.

    Keys are converted one by one, because msgspec's own errors do not say which keys or values there are.
    """
    if not isinstance(table, dict):
        raise InspectorError(f"{where} must be a table")
    converted = {}
    for written_key, value in table.items():
        key = respelled(written_key, list(types))
        if key not in types:
            raise InspectorError(f"{where}: unknown key {key!r}; the keys are {', '.join(types)}")
        try:
            converted[key] = convert(_respelled_within(value, _choices(types[key])), types[key])
        except ValidationError as error:
            raise InspectorError(f"{where}: {key}: {_explained(error, types[key])}") from None
    return converted


def _respelled_within(value: Any, choices: list[str]) -> Any:
    if isinstance(value, list):
        return [_respelled_within(item, choices) for item in value]
    return respelled(value, choices)


def _explained(error: ValidationError, expected: Any) -> str:
    # msgspec speaks of JSON. TOML has no null, and calls an object a table.
    problem = str(error).replace(" | null", "").replace("`object`", "`table`")
    if choices := _choices(expected):
        return f"{problem}; the choices are {', '.join(dict.fromkeys(choices))}"
    return problem


def _choices(expected: Any) -> list[str]:
    """The values of every `Literal` within a type."""
    if get_origin(expected) is Literal:
        return list(get_args(expected))
    return [choice for inner in get_args(expected) for choice in _choices(inner)]
