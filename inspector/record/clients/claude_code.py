"""Claude Code lets a base URL in its settings outrank the environment's. `--settings` outranks both."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, decode, encode
from inspector.record.clients.launch import Launch, find_options, own_arguments
from inspector.record.routes import Overrides, Route, checked_url

_VARIABLE = "ANTHROPIC_BASE_URL"
_ROUTE = "claude-code"


def launch(command: Sequence[str], overrides: Overrides, proxy_url: str, scratch: Path) -> Launch:
    options = find_options(command, "--settings")
    # Claude Code reads only the last one.
    given = _given_settings(options[-1].value) if options else {}
    if given is None:
        # It will say what is wrong with them.
        return Launch(command=command)
    configured = _base_url(given) or configured_base_url(command)
    if not configured:
        return Launch(command=command)
    upstream = overrides.get("anthropic") or checked_url(configured, f"{_VARIABLE} in Claude Code's settings")
    redirect = {_VARIABLE: f"{proxy_url}/{_ROUTE}"}
    settings = encode(given | {"env": as_dict(given.get("env")) | redirect}).decode()
    if options and not _is_inline(options[-1].value):
        # A file may hold keys, and every user can read a command line.
        copy = scratch / "settings.json"
        copy.write_text(settings, encoding="utf-8")
        settings = str(copy)
    start, end = (options[-1].start, options[-1].end) if options else (1, 1)
    return Launch(
        command=[*command[:start], "--settings", settings, *command[end:]],
        routes=[Route(name=_ROUTE, upstream=upstream)],
    )


def configured_base_url(command: Sequence[str]) -> str | None:
    """From the settings files that Claude Code would obey, if run by this command."""
    config_folder = os.environ.get("CLAUDE_CONFIG_DIR")
    state = _read(Path(config_folder or Path.home(), ".claude.json")) or {}
    here = Path.cwd()
    files = [("user", Path(config_folder or Path.home() / ".claude", "settings.json"))]
    # A stranger's repository must not choose where the key goes before its user has said that they trust it.
    if _is_trusted(here, state, command):
        files = [
            ("local", _repository_root(here) / ".claude" / "settings.local.json"),
            ("local", here / ".claude" / "settings.local.json"),
            ("project", here / ".claude" / "settings.json"),
            *files,
        ]
    sources = _sources(command)
    for source, path in files:
        if source in sources and (url := _base_url(_read(path) or {})):
            return url
    return _base_url(state)


def _sources(command: Sequence[str]) -> list[str]:
    if "--restricted" in own_arguments(command):
        return []
    options = find_options(command, "--setting-sources")
    return options[-1].value.replace(",", " ").split() if options else ["user", "project", "local"]


def _is_trusted(folder: Path, state: Json, command: Sequence[str]) -> bool:
    # Without a person to ask, Claude Code trusts the folder.
    if {"-p", "--print"} & set(own_arguments(command)) or not sys.stdout.isatty():
        return True
    projects = as_dict(state.get("projects"))
    # Trust in a folder above does not reach into a repository that was cloned there.
    candidates = (folder, _repository_root(folder))
    return any(as_dict(projects.get(each.as_posix())).get("hasTrustDialogAccepted") for each in candidates)


def _repository_root(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _base_url(settings: Json) -> str | None:
    return as_name(as_dict(settings.get("env")).get(_VARIABLE))


def _is_inline(value: str) -> bool:
    return value.lstrip().startswith("{")


def _given_settings(value: str) -> Json | None:
    return _parsed(value) if _is_inline(value) else _read(Path(value))


def _read(path: Path) -> Json | None:
    try:
        # Reading a pipe, as from `--settings <(...)`, would leave nothing in it for Claude Code.
        return _parsed(path.read_text(encoding="utf-8-sig")) if path.is_file() else None
    except (OSError, UnicodeError):
        return None


def _parsed(text: str) -> Json | None:
    try:
        return as_dict(decode(text))
    except RecordError:
        return None
