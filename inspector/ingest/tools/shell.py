"""The files that a shell command plainly reads or changes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from inspector.ingest.tools.intent import Intent, Read, Write
from inspector.ingest.tools.patches import PATCH_START, patch_writes
from inspector.model.file_text import Hunk
from inspector.model.paths import full_path
from inspector.model.patterns import lazy_pattern

_PATH = r"""(?P<path>'[^']+'|"[^"$`]+"|[^\s'"|;&<>*?$`(){}-][^\s'"|;&<>*?$`(){}]*)"""
# The digits are bounded because `int` refuses thousands of them.
_LINES = r"""sed -n ['"]?(?P<first>\d{1,18})(?:,(?P<last>\d{1,18}|\$))?p['"]?"""
_READS = (
    rf"(?:cat(?: -n)?|nl -ba) {_PATH}",
    rf"(?:cat(?: -n)?|nl -ba) {_PATH} \| {_LINES}",
    rf"{_LINES} {_PATH}",
    rf"(?P<end>head|tail) (?:-n ?|-)?(?P<last>\d{{1,18}} )?{_PATH}",
)
_READ_STARTS = ("cat ", "nl ", "sed -n", "head ", "tail ")
_CHANGE_FOLDER = lazy_pattern(r"""cd ("[^"]+"|'[^']+'|\S+) *(?:&&|;) *""")
# It looks back only after the ">", because a pattern that starts with a literal is found much faster.
_REDIRECTS_OUTPUT = lazy_pattern(r">(?<![2&=-]>)(?! ?/dev/|&)")
_WRITERS = ("sed", "perl", "tee", "rm", "mv", "cp")
_RUNS_A_WRITER = lazy_pattern(rf"\b(?:{'|'.join(_WRITERS)})\s")
_HERE_DOCUMENT = lazy_pattern(r"""<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?\n\s*\1(?=\n|$)""", re.DOTALL)
_QUOTED_OPERATOR = lazy_pattern(r"""(['"])[<>|&;]+\1""")
_IN_PLACE_OPTION = lazy_pattern(r"-[a-zA-Z0]{0,3}i|--in-place")
_PLAIN_SUBSTITUTION = lazy_pattern(r"s/([^/.*\[^$\\]+)/[^/]*/g?")
_LEAD_IN = lazy_pattern(r"\w+=.*|[({]|then|do|else|time|sudo|env")
_SEPARATORS = (";", "&&", "||", "|", "&")
_REDIRECTIONS = ("<", ">", "&>")
_STREAM_NUMBERS = ("1", "2")
_OVERWRITES = (">", ">|", "&>")

# An addition at the end, which changes no line that was read.
_APPENDED = (Hunk("", ""),)

# The lexer is slow. Here-documents are taken out of this many characters, and it gets this many of what remains.
_SEARCHED = 100_000
_LEXED = 4000


def shell_intent(command: str) -> Intent:
    rest = command.strip()
    folder = ""
    if moved := _CHANGE_FOLDER.match(rest):
        rest = rest[moved.end() :]
        folder = moved[1].strip("'\"")
    if PATCH_START in rest:
        return Intent(accesses=patch_writes(rest), folder=folder, command=command)
    if read := _read(rest):
        return Intent(accesses=[read], folder=folder, command=command)
    writes = list(_writes(rest)) if _may_write(rest) else []
    return Intent(accesses=writes, folder=folder, command=command)


def _may_write(command: str) -> bool:
    """Spares most commands the lexer."""
    if _REDIRECTS_OUTPUT.search(command):
        return True
    return any(map(command.__contains__, _WRITERS)) and _RUNS_A_WRITER.search(command) is not None


def _read(command: str) -> Read | None:
    """Only a read that is the whole command counts, since nothing else may be in its output."""
    if not command.startswith(_READ_STARTS):
        return None
    for pattern in _READS:
        if found := re.fullmatch(pattern, command):
            given = found.groupdict()
            return Read(
                path=found["path"].strip("'\""),
                partial="end" in given or "first" in given,
                first_line=None if given.get("end") == "tail" else int(given.get("first", 1)),
                numbered=command.startswith(("cat -n", "nl ")),
                in_shell=True,
                line_count=_line_count(given.get("first"), given.get("last")),
            )
    return None


def _line_count(first: str | None, last: str | None) -> int | None:
    if last is None:
        return 1 if first else None
    if last == "$":
        return None
    return max(int(last) - int(first or 1) + 1, 1)


class _SimpleCommand(NamedTuple):
    words: list[str]
    """Without the variables that it sets."""
    redirections: list[tuple[str, str]]
    """Each operator, and the word after it."""


def simple_commands(command: str, folder: str) -> Iterator[tuple[list[str], str]]:
    """The words of each, and the folder that it runs in."""
    for words, _ in _split(command):
        if words[:1] == ["cd"]:
            folder = full_path(words[-1], folder)
        elif words:
            yield words, folder


def _writes(command: str) -> Iterator[Write]:
    for words, redirections in _split(command):
        for operator, path in redirections:
            if path.startswith("/dev/"):
                continue
            if operator in _OVERWRITES:
                yield Write(path=path, overwrites=True)
            elif operator == ">>":
                yield Write(path=path, hunks=_APPENDED)
        if words[:1] == ["cd"]:
            return  # Later paths start somewhere else.
        for path in _targets(words):
            yield Write(path=path, replaced=_replaced(words))


def _split(command: str) -> Iterator[_SimpleCommand]:
    current = _SimpleCommand([], [])
    before = ""
    for word in [*_words(command), ";"]:
        if word in _SEPARATORS:
            yield current
            current = _SimpleCommand([], [])
        elif before.startswith(_REDIRECTIONS):
            current.redirections.append((before, word))
        elif word.startswith(_REDIRECTIONS):
            if before in _STREAM_NUMBERS and current.words[-1:] == [before]:
                current.words.pop()
        elif word and (current.words or not _LEAD_IN.fullmatch(word)):
            current.words.append(word)
        before = word


@lru_cache(maxsize=1024)
def _words(command: str) -> tuple[str, ...]:
    """Empty if its quotes do not pair up. A command is split for its writes, and again for its side effects."""
    text = _HERE_DOCUMENT.sub(r"\2", command[:_SEARCHED])[:_LEXED]
    text = _QUOTED_OPERATOR.sub("_", text)  # The lexer would take a quoted ">" for a redirection.
    lexer = shlex.shlex(text.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return tuple(lexer)
    except ValueError:
        return ()


def _targets(words: list[str]) -> list[str]:
    """The paths that one simple command changes."""
    if words[:1] == ["git"]:
        words = words[1:]
    if not words:
        return []
    program, *rest = words
    operands = [word for word in rest if not word.startswith("-")]
    if program in ("sed", "perl") and any(map(_IN_PLACE_OPTION.match, rest)):
        return operands[1:]
    if program == "cp":
        return operands[-1:]
    if program in ("tee", "rm", "mv") and "--cached" not in rest:
        return operands
    return []


def _replaced(words: list[str]) -> str | None:
    """What `sed -i s/this/that/` looks for, if that is plain text."""
    if words[:2] != ["sed", "-i"] or any(word.startswith("-") for word in words[2:]):
        return None
    found = _PLAIN_SUBSTITUTION.fullmatch(words[2])
    return found[1] if found else None
