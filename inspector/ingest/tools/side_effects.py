"""Formatters, scripts and package managers: commands that change files without showing an edit."""

import re
from functools import lru_cache

from msgspec import Struct

from inspector.ingest.tools.calls import intent_of
from inspector.model.blocks import Block

_REWRITES_MANY = re.compile(
    r"\b(?:go|rust|cargo |deno |terraform |sh)?fmt\b|(?<![-\w])(?:clang-)?format\b(?![=:(])|prettier"
    r"|\bblack\b|isort|--fix\b"
    r"|--write\b|\bgit (?:apply|checkout --|restore|stash)|(?:^|[;&|] ?)patch\b|(?:xargs"
    r"|-exec) .{0,40}(?:sed -i|perl -p?i|rm )"
)
_RUNS_A_SCRIPT = re.compile(r"\b(?:python[\d.]*|node|ruby|perl) (?:-[cep ]|<<)|\b(?:awk|sed) -i")
_CHANGES_PACKAGES = re.compile(
    r"\b(?:npm|pnpm|yarn|bun|uv|poetry|cargo|go|bundle) (?:i|install|add|remove|uninstall|update|get|mod|lock)\b"
)
_MANIFEST = re.compile(r"package\.json|pyproject\.toml|Cargo\.toml|go\.(?:mod|sum)|Gemfile|.*lock.*")

# Past this many characters a command is a here-document or a message, whose words run nothing.
_OPENING = 2000


class CommandEffects(Struct, frozen=True, kw_only=True, gc=False):
    """The `SideEffects` of a shell call."""

    call: Block

    def may_change(self, name: str) -> bool:
        command, rewrites_many = _examined(self.call)
        if rewrites_many or (name in command and _RUNS_A_SCRIPT.search(command)):
            return True
        return bool(_MANIFEST.fullmatch(name) and _CHANGES_PACKAGES.search(command))


@lru_cache(maxsize=1024)
def _examined(call: Block) -> tuple[str, bool]:
    """The command, and whether it may rewrite any file. Recent commands are asked about again for every file."""
    intent = intent_of(call)
    command = intent.command if intent else ""
    return command, _REWRITES_MANY.search(command, 0, _OPENING) is not None
