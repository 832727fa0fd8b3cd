"""Codex takes its base URL from its configuration and never from the environment. `-c` outranks its files."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from yarl import URL

from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, as_dict, as_name
from inspector.record.clients.launch import Launch, find_options, own_arguments
from inspector.record.routes import VENDORS, Overrides, Route, checked_url

ROUTE = "codex"
_CHATGPT = URL("https://chatgpt.com/backend-api/codex")
_SYSTEM_CONFIG = Path("/etc/codex/config.toml")


def is_sender(headers: Mapping[str, str]) -> bool:
    return headers.get("Originator", "").lower().startswith("codex")


def is_signed_in(headers: Mapping[str, str]) -> bool:
    """With ChatGPT, as against an API key. Telling by the request spares reading Codex's credentials."""
    return "ChatGPT-Account-ID" in headers


def launch(command: Sequence[str], overrides: Overrides, proxy_url: str) -> Launch:
    layers = _layers(command)
    provider = as_name(_setting(layers, "model_provider")) or "openai"
    if provider == "openai":
        key = ["openai_base_url"]
    elif _setting(layers, "model_providers", provider) is not None:
        key = ["model_providers", provider, "base_url"]
    else:
        # One of its other built-in providers, which have no such setting.
        return Launch(command=command)
    upstream = overrides.get("openai")
    if upstream is None and (configured := as_name(_setting(layers, *key))):
        upstream = checked_url(configured, "the base URL in Codex's configuration")
    if upstream is None:
        route = Route(name=ROUTE, upstream=VENDORS["openai"], chatgpt_upstream=_CHATGPT)
    else:
        route = Route(name=ROUTE, upstream=upstream)
    # After the user's own, because the last one wins.
    options = find_options(command, "-c", "--config")
    place = options[-1].end if options else 1
    setting = f"{'.'.join(key)}={proxy_url}/{ROUTE}"
    return Launch(command=[*command[:place], "-c", setting, *command[place:]], routes=[route])


def _layers(command: Sequence[str]) -> list[Json]:
    """The weakest first. A project's own configuration cannot choose the provider."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    layers = [_read(_SYSTEM_CONFIG)]
    if "--ignore-user-config" not in own_arguments(command):
        layers.append(_read(home / "config.toml"))
    given = [_given_setting(option.value) for option in find_options(command, "-c", "--config")]
    profiles = find_options(command, "-p", "--profile")
    profile = profiles[-1].value if profiles else as_name(_setting([*layers, *given], "profile"))
    if profile:
        # Older versions keep profiles inside config.toml.
        layers.append(as_dict(_setting(layers, "profiles", profile)))
        layers.append(_read(home / f"{profile}.config.toml"))
    return [*layers, *given]


def _setting(layers: Sequence[Json], *key: str) -> Any:
    for layer in reversed(layers):
        value: Any = layer
        for name in key:
            value = as_dict(value).get(name)
        if value is not None:
            return value
    return None


def _given_setting(option: str) -> Json:
    """`a.b=value`, where a value that is not TOML is a string."""
    key, _, text = option.partition("=")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip().strip("\"'")
    for name in reversed(key.strip().split(".")):
        value = {name: value}
    return as_dict(value)


def _read(path: Path) -> Json:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        # Going on without it could send calls that are meant for a gateway to OpenAI.
        raise InspectorError(f"cannot read {path} as TOML, to learn where Codex's calls should go") from None
