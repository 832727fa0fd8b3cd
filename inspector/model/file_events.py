"""What a block shows about files: a read, a write, or word of a change. Readers find these; R2 judges them.

A tool's events sit on its result, with full paths. They refer to the text of the call and the result and hold no copy,
so whatever is long is behind a method.
"""

import re
from typing import Literal, Protocol

from msgspec import Struct

from inspector.model.file_text import LINE_LIMIT, Excerpt, FileText, Hunk, same_but_for_spacing, tidy
from inspector.model.patterns import lazy_pattern

# Front matter and comments, which a client may leave out of a file that it pastes.
_NOT_PASTED = lazy_pattern(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)
# What a client may put between the user's own instructions and the project's file.
_JOINT = "--- project-doc ---\n\n"


class Edits(Protocol):
    def hunks(self) -> tuple[Hunk, ...] | None:
        """What a write replaced, in order. None if it replaced the whole file."""

    def content(self) -> str | None:
        """The whole new file, if the call holds it."""


class SideEffects(Protocol):
    def may_change(self, path: str) -> bool:
        """Whether a command may have changed this file, although it shows no edit."""

    def may_change_any(self) -> bool:
        """False if `may_change` is false for every path."""


class FileRead(Struct, frozen=True, kw_only=True, gc=False):
    path: str
    text: FileText
    partial: bool = False
    """The call asked for only some of the lines."""


class FileWrite(Struct, frozen=True, kw_only=True, gc=False):
    """The agent changed, replaced, moved or removed a file."""

    path: str
    """With no `edits`, it may also be a folder or a pattern."""
    tool: str
    edits: Edits | None = None
    """None where the call does not show them."""
    replaced: str | None = None
    """The plain text that a substitution looks for, wherever it is."""
    overwrites: bool = False
    """Nothing of the old content is kept, unless the agent wrote it again."""

    def hunks(self) -> tuple[Hunk, ...] | None:
        return self.edits.hunks() if self.edits else None

    def content(self) -> str | None:
        return self.edits.content() if self.edits and self.overwrites else None


class GitChange(Struct, frozen=True, kw_only=True, gc=False):
    """A git command, or its output, names a file that it changed in the working tree."""

    name: str
    """A full path, or as git printed it: from the top of the repository, and perhaps shortened."""
    folder: str
    operation: str
    undoes: Literal["stash", "edits"] | None = None
    """It brings back what was stashed, or throws away what was not committed."""


class GitStep(Struct, frozen=True, kw_only=True, gc=False):
    """A git command that may change files which it does not name."""

    step: Literal["stash", "start-merge", "abort-merge", "other"]
    """A pull, a rebase or a cherry-pick is also a merge."""


class UnchangedRead(Struct, frozen=True, kw_only=True, gc=False):
    """A read that was answered with "unchanged" instead of the text."""

    path: str


class RefusedEdit(Struct, frozen=True, kw_only=True, gc=False):
    """The client would not edit a file, because it had changed since the agent read it."""

    path: str


class ShellCommand(Struct, frozen=True, kw_only=True, gc=False):
    """A command that is more than a plain read. It may have done things that no other event shows."""

    effects: SideEffects


class PastedFile(Struct, frozen=True, kw_only=True):
    """A file that the client put into the prompt by itself, such as CLAUDE.md. It is its own `FileText`."""

    path: str
    text: str

    def shown(self) -> str:
        return self.text.strip()

    def was_cut(self) -> bool:
        return False

    def excerpt(self) -> Excerpt:
        shown = self.shown()
        return Excerpt(text=tidy(shown), first_line=1, whole=shown.count("\n") + 1 < LINE_LIMIT)

    def is_pasted_from(self, file_text: str) -> bool:
        pasted = self.excerpt().text
        if pasted.endswith(_JOINT + file_text.strip()):
            return True
        return any(same_but_for_spacing(pasted, text) for text in (file_text, _NOT_PASTED.sub("", file_text)))


class ChangeNotice(Struct, frozen=True, kw_only=True):
    """The client told the model that a file has changed."""

    path: str
    snippet: str = ""
    """The part of the new version that the client showed. If empty, that is in the block's own text, or nowhere."""


FileEvent = (
    FileRead | FileWrite | GitChange | GitStep | UnchangedRead | RefusedEdit | ShellCommand | PastedFile | ChangeNotice
)
