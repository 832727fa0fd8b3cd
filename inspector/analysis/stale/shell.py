"""The files that a shell command or a patch plainly reads or changes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple


class Read(NamedTuple):
    path: str
    span: object = None
    """What part was asked for. None is the whole file; equal spans are comparable as they stand."""
    first_line: int | None = 1
    numbered: bool | None = None
    """Whether the lines come with numbers. None if only the output can tell."""


class Write(NamedTuple):
    path: str
    hunks: tuple[tuple[str, str], ...] | None = None
    """Old and new text, where the call shows them."""
    replaced: str | None = None
    """The plain text that a `sed` substitution looks for, wherever it is."""


# An addition at the end, which changes no line that was read.
_APPENDED = (("", "?"),)
_PATH = r"""(?P<path>'[^']+'|"[^"$`]+"|[^\s'"|;&<>*?$`(){}-][^\s'"|;&<>*?$`(){}]*)"""
_LINES = r"""sed -n ['"]?(?P<first>\d+)(?:,(?P<last>\d+|\$))?p['"]?"""
_READS = (
    rf"(?:cat(?: -n)?|nl -ba) {_PATH}",
    rf"(?:cat(?: -n)?|nl -ba) {_PATH} \| {_LINES}",
    rf"{_LINES} {_PATH}",
    rf"(?P<end>head|tail) (?:-n ?|-)?(?P<last>\d+ )?{_PATH}",
)
_CHANGE_FOLDER = re.compile(r"""cd ("[^"]+"|'[^']+'|\S+) *(?:&&|;) *""")
_MAY_WRITE = re.compile(r"(?<![2&=-])>(?! ?/dev/|&)|\b(?:sed|perl|tee|rm|mv|cp)\s")
_HERE_DOCUMENT = re.compile(r"""<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?\n\s*\1(?=\n|$)""", re.DOTALL)
_PLAIN_SUBSTITUTION = re.compile(r"s/([^/.*\[^$\\]+)/[^/]*/g?")
_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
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


@lru_cache(maxsize=1024)
def _rewrites_many(command: str) -> bool:
    return _REWRITES_MANY.search(command, 0, 2000) is not None


def may_change(command: str, name: str) -> bool:
    """Formatters, scripts and package managers: the agent's own doing, though the command shows no edit."""
    if _rewrites_many(command) or (name in command and _RUNS_A_SCRIPT.search(command)):
        return True
    return bool(_MANIFEST.fullmatch(name) and _CHANGES_PACKAGES.search(command))


def shell_events(command: str) -> tuple[str, list[Read | Write]]:
    """The folder that the command changes to, and what it does there."""
    command, folder = command.strip(), ""
    if moved := _CHANGE_FOLDER.match(command):
        command, folder = command[moved.end() :], moved[1].strip("'\"")
    if "*** Begin Patch" in command:
        return folder, list(patch_events(command))
    if command.startswith(("cat ", "nl ", "sed -n", "head ", "tail ")):
        for pattern in _READS:
            if found := re.fullmatch(pattern, command):
                given = found.groupdict()
                span = (given.get("end"), given.get("first"), given.get("last"))
                numbered = command.startswith(("cat -n", "nl "))
                first = None if span[0] == "tail" else int(span[1] or 1)
                return folder, [Read(found["path"].strip("'\""), span if any(span) else None, first, numbered)]
    return folder, list(_written(command)) if _MAY_WRITE.search(command) else []


def _written(command: str) -> Iterator[Write]:
    lexer = shlex.shlex(
        # The lexer would take a quoted ">" for a redirection.
        re.sub(r"""(['"])[<>|&;]+\1""", "_", _HERE_DOCUMENT.sub(r"\2", command[:100_000])[:4000]).replace("\n", " ; "),
        posix=True,
        punctuation_chars=True,
    )
    lexer.whitespace_split = True
    try:
        words = [*lexer, ";"]
    except ValueError:
        return
    simple: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if before in (">", ">>", ">|", "&>"):
            yield Write(word, _APPENDED if before == ">>" else None)
        elif word in (";", "&&", "||", "|", "&"):
            if simple and simple[0] == "cd":
                return
            yield from (Write(path, replaced=_replaced(simple)) for path in _targets(simple))
            simple = []
        elif word[:1] not in "<>":
            simple.append(word)


def _replaced(words: list[str]) -> str | None:
    if words[:2] != ["sed", "-i"] or any(word.startswith("-") for word in words[2:]):
        return None
    found = _PLAIN_SUBSTITUTION.fullmatch(next(filter(None, words[2:])))
    return found[1] if found else None


def _targets(words: list[str]) -> list[str]:
    program, *rest = (words[1:] if words[:1] in (["git"], ["sudo"]) else words) or [""]
    operands = [word for word in rest if word and not word.startswith("-")]
    if program in ("sed", "perl"):
        return operands[1:] if any(re.match(r"-[a-zA-Z0]{0,3}i|--in-place", word) for word in rest) else []
    if program == "cp":
        return operands[-1:]
    return operands if program in ("tee", "rm", "mv") and "--cached" not in rest else []


def patch_events(patch: str) -> Iterator[Write]:
    pieces = _PATCH_FILE.split(patch)
    for action, path, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        hunks = []
        for hunk in re.split(r"^@@.*$", body, flags=re.MULTILINE):
            lines = hunk.split("\n")
            old, new = ("\n".join(line[1:] for line in lines if line.startswith((" ", sign))) for sign in "-+")
            if old != new:
                hunks.append((old, new))
        yield Write(path.strip(), tuple(hunks) if action == "Update" and "*** Move to" not in body else None)
