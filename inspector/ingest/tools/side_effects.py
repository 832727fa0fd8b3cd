"""Formatters, scripts and package managers: commands that change files without showing an edit."""

import posixpath
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from inspector.ingest.tools.calls import intent_of
from inspector.ingest.tools.intent import Write
from inspector.ingest.tools.shell import simple_commands
from inspector.model.blocks import Block
from inspector.model.paths import full_path, is_within
from inspector.model.patterns import lazy_pattern

_FORMATS = lazy_pattern(r"(?:\w*fmt|gofumpt|goimports|(?:clang-)?format|prettier|black|isort)(?::\w+)?|--fix|--write")
_MAY_FORMAT = lazy_pattern(r"fmt|fumpt|goimports|format|prettier|black|isort|--fix|--write")
_ONLY_LOOKS = {"--check", "--check-only", "--diff", "--dry-run", "-check"}
# These print their result, unless one of the options tells them to write it.
_PRINTS_BY_DEFAULT = {"gofmt", "gofumpt", "goimports", "shfmt", "prettier", "clang-format"}
_WRITING_OPTIONS = {"-w", "--write", "-i"}
# For these a formatter's name is only a word to look for or to print.
_RUNS_NOTHING = {"echo", "printf", "grep", "rg", "git", "gh", "ls", "cat", "which"}
_LANGUAGES = {
    (".py", ".pyi", ".ipynb"): {"ruff", "black", "isort"},
    (".go",): {"go", "gofmt", "gofumpt", "goimports", "golangci-lint"},
    (".rs",): {"cargo", "rustfmt"},
}
_ANY_ENDING = ("",)
_OPTIONS_WITH_A_PATH = ("--config", "-c", "--ignore-path", "--exclude", "--manifest-path")
_LOOKS_LIKE_A_PATH = lazy_pattern(r"[./*]")

_REWRITES_ANY = lazy_pattern(r"\bgit apply|(?:^|[;&|] ?)patch\b|(?:xargs|-exec) .{0,40}(?:sed -i|perl -p?i|rm )")
_IN_EVERY_REWRITE = ("git apply", "patch", "xargs", "-exec")
_RUNS_A_SCRIPT = lazy_pattern(r"\b(?:python[\d.]*|node|ruby|perl) (?:-[cep ]|<<)|\b(?:awk|sed) -i")
_CHANGES_PACKAGES = lazy_pattern(
    r"\b(?:npm|pnpm|yarn|bun|uv|poetry|cargo|go|bundle) (?:i|install|add|remove|uninstall|update|get|mod|lock)\b"
)
_MANIFEST = lazy_pattern(r"package\.json|pyproject\.toml|Cargo\.toml|go\.(?:mod|sum)|Gemfile|.*lock.*")

# Past this many characters a command is a here-document or a message, whose words run nothing.
_OPENING = 2000


class _Reach(Struct, frozen=True, kw_only=True):
    """The files that one part of a command may rewrite."""

    targets: tuple[str, ...] = ()
    """Files, folders and patterns. With none, it is any file."""
    endings: tuple[str, ...] = _ANY_ENDING

    def includes(self, path: str) -> bool:
        if not path.endswith(self.endings):
            return False
        return not self.targets or any(is_within(path, target) for target in self.targets)


class CommandEffects(Struct, frozen=True, kw_only=True, gc=False):
    """The `SideEffects` of a shell call."""

    call: Block
    folder: str
    """Where the shell stood."""

    def may_change(self, path: str) -> bool:
        command, reaches = _examined(self.call, self.folder)
        if reaches and any(reach.includes(path) for reach in reaches):
            return True
        name = path.rpartition("/")[2]
        if name in command and _RUNS_A_SCRIPT.search(command):
            return True
        return bool(_MANIFEST.fullmatch(name) and _CHANGES_PACKAGES.search(command))

    def may_change_any(self) -> bool:
        command, reaches = _examined(self.call, self.folder)
        return bool(reaches or _RUNS_A_SCRIPT.search(command) or _CHANGES_PACKAGES.search(command))


@lru_cache(maxsize=1024)
def _examined(call: Block, folder: str) -> tuple[str, list[_Reach]]:
    """The command, and what it may rewrite. Recent commands are asked about again for every file."""
    intent = intent_of(call)
    if intent is None:
        return "", []
    command = intent.command
    if any(map(command.__contains__, _IN_EVERY_REWRITE)) and _REWRITES_ANY.search(command, 0, _OPENING):
        return command, [_Reach()]
    # A command that failed has no write events, and may have written before it failed.
    written = [full_path(each.path, intent.folder, folder) for each in intent.accesses if isinstance(each, Write)]
    reaches = [_Reach(targets=tuple(written))] if written else []
    if _MAY_FORMAT.search(command):
        for words, where in simple_commands(command, full_path(intent.start, folder)):
            if reach := _formatted(words, where):
                reaches.append(reach)
    return command, reaches


def _formatted(words: list[str], folder: str) -> _Reach | None:
    """None unless this simple command is a formatter that writes."""
    names = [posixpath.basename(words[0]), *words[1:]]
    given = set(names)
    if names[0] in _RUNS_NOTHING or given & _ONLY_LOOKS or not any(map(_FORMATS.fullmatch, names)):
        return None
    if given & _PRINTS_BY_DEFAULT and not given & _WRITING_OPTIONS:
        return None
    endings = next((endings for endings, programs in _LANGUAGES.items() if given & programs), _ANY_ENDING)
    targets = [
        full_path(word.removesuffix("..."), folder)
        for before, word in pairwise(names)
        if _is_operand(word, before) and (_LOOKS_LIKE_A_PATH.search(word) or _follows_a_formatter(before, endings))
    ]
    is_computed = any("$" in word or "`" in word or "{" in word for word in words)
    if is_computed or (not targets and endings == _ANY_ENDING):
        return _Reach(endings=endings)  # A task runner may start from a folder further up.
    return _Reach(targets=tuple(targets or [folder]), endings=endings)


def _is_operand(word: str, before: str) -> bool:
    return not word.startswith("-") and before not in _OPTIONS_WITH_A_PATH and not _FORMATS.fullmatch(word)


def _follows_a_formatter(before: str, endings: tuple[str, ...]) -> bool:
    """As the folder in `black src`. After a task runner's `format`, a bare word may be another task."""
    return endings != _ANY_ENDING and (before in _WRITING_OPTIONS or _FORMATS.fullmatch(before) is not None)
