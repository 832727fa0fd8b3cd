"""The files that a git command says it changed in the working tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from inspector.ingest.tools.shell import simple_commands
from inspector.model.file_events import GitChange, GitStep
from inspector.model.paths import full_path
from inspector.model.patterns import lazy_pattern

_MERGING = ("pull", "merge", "rebase", "cherry-pick", "revert")
_SWITCHING = ("checkout", "switch", "restore", "reset")
_MAY_CHANGE_FILES = lazy_pattern(r"git (?:-\S+ (?:\S+ )?){0,3}(?:" + "|".join((*_MERGING, *_SWITCHING, "stash")) + ")")
# A line of a diffstat. A file whose mode alone changed has a count of 0, as has one that was only moved.
_STAT_LINE = lazy_pattern(r"^ ?(\S[^|\n]*)\| +(?:[1-9]\d*(?: [+-]+)?$|Bin\b)", re.MULTILINE)
_STAT_OF_NO_LINES = lazy_pattern(r"^ ?(\S[^|\n]*)\| +0$", re.MULTILINE)
_STAT_OF_A_MERGE = lazy_pattern(r"^(?:Fast-forward|Merge made by).*\n((?: .*\n?)+)", re.MULTILINE)
_MERGED = lazy_pattern(r"^(?:Auto-merging|CONFLICT \(.*\): Merge conflict in) (.+)$", re.MULTILINE)
_IN_STATUS = lazy_pattern(r"^\s+(?:modified|deleted|both modified): +(.+)$", re.MULTILINE)
_RENAMED_PART = lazy_pattern(r"\{(.*) => .*\}")


class _GitCommand(Struct, frozen=True, kw_only=True):
    operation: str
    arguments: list[str]
    folder: str


def may_change_files(command: str) -> bool:
    """A quick look, which saves lexing most commands."""
    return "git " in command and _MAY_CHANGE_FILES.search(command) is not None


def git_events(command: str, printed: str, *, folder: str, succeeded: bool) -> list[GitChange | GitStep]:
    """A merge that stops at a conflict fails, and has changed files all the same.

    Two lists name files that stay as they are: that of a `reset`, which changes them only in the index, and the `M`
    lines of a checkout.
    """
    printed = printed.replace("\r", "\n")
    events: list[GitChange | GitStep] = []
    for git in _git_commands(command, folder):
        if git.operation in _MERGING:
            events += _merge_events(git, printed, prints_other_stats="--stat" in command)
        elif git.operation == "stash":
            events += _stash_events(git, printed)
        elif git.operation in _SWITCHING:
            events.append(GitStep(step="other"))
            if git.operation in ("checkout", "restore") and succeeded and "Updated 0 paths" not in printed:
                events += _restore_events(git)
    return events


def _git_commands(command: str, folder: str) -> Iterator[_GitCommand]:
    for words, where in simple_commands(command, folder):
        if words[0] != "git":
            continue
        rest = words[1:]
        while rest and rest[0].startswith("-"):
            option = rest.pop(0)
            if option == "-C" and rest:
                where = full_path(rest.pop(0), where)
            elif option == "-c" and rest:
                rest.pop(0)
        if rest:
            yield _GitCommand(operation=rest[0], arguments=rest[1:], folder=where)


def _merge_events(git: _GitCommand, printed: str, *, prints_other_stats: bool) -> list[GitChange | GitStep]:
    if "--abort" in git.arguments:
        return [] if "fatal:" in printed else [GitStep(step="abort-merge")]
    goes_on = "--continue" in git.arguments or "--skip" in git.arguments
    stats = "\n".join(_STAT_OF_A_MERGE.findall(printed)) if prints_other_stats else printed
    moved = [name for name in _STAT_OF_NO_LINES.findall(stats) if " => " in name]
    names = [*map(_name_before_rename, [*_STAT_LINE.findall(stats), *moved]), *_MERGED.findall(printed)]
    changes = [GitChange(name=name, folder=git.folder, operation=git.operation) for name in dict.fromkeys(names)]
    return [GitStep(step="other" if goes_on else "start-merge"), *changes]


def _name_before_rename(name: str) -> str:
    return _RENAMED_PART.sub(r"\1", name).partition(" => ")[0].strip()


def _restore_events(git: _GitCommand) -> list[GitChange]:
    """Each operand is taken for a path. A branch does no harm, as no file that was read has its name."""
    options = {word.partition("=")[0] for word in git.arguments if word.startswith("-")}
    only_the_index = options & {"--staged", "-S"} and not options & {"--worktree", "-W"}
    if only_the_index or options & {"-b", "-B", "--orphan"}:
        return []
    operands = [word for word in git.arguments if not word.startswith("-") and word != "HEAD"]
    takes_another_version = bool(options & {"--source", "-s", "--ours", "--theirs"}) or _names_a_commit(git, operands)
    undoes: Literal["edits"] | None = None if takes_another_version else "edits"
    return [
        GitChange(name=full_path(path, git.folder), folder=git.folder, operation=git.operation, undoes=undoes)
        for path in operands
    ]


def _names_a_commit(git: _GitCommand, operands: list[str]) -> bool:
    if git.operation != "checkout" or not operands:
        return False
    if "--" in git.arguments:
        return git.arguments.index(operands[0]) < git.arguments.index("--")
    return len(operands) > 1 and "." not in operands[0]


def _stash_events(git: _GitCommand, printed: str) -> list[GitChange | GitStep]:
    action = git.arguments[0] if git.arguments else "push"
    if action in ("push", "save") or action.startswith("-"):
        return [GitStep(step="stash")] if "No local changes" not in printed else []
    if action not in ("pop", "apply"):
        return []
    operation = f"stash {action}"
    merged = _MERGED.findall(printed)
    listed = [full_path(name, git.folder) for name in _IN_STATUS.findall(printed)]
    return [
        GitStep(step="other"),
        *(GitChange(name=name, folder=git.folder, operation=operation) for name in merged),
        *(GitChange(name=name, folder=git.folder, operation=operation, undoes="stash") for name in listed),
    ]
