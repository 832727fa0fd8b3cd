"""What a block shows about files: a read, a write, or word of a change. Readers find these; R2 judges them.

A tool's events sit on its result, with full paths. They refer to the text of the call and the result and hold no copy,
so whatever is long is behind a method.
"""

import re
from typing import Protocol

from msgspec import Struct

from inspector.model.file_text import LINE_LIMIT, Excerpt, FileText, Hunk, same_but_for_spacing, tidy

# Front matter and comments, which a client may leave out of a file that it pastes.
_NOT_PASTED = re.compile(r"\A---\n.*?\n---\n|<!--.*?-->", re.DOTALL)
# What a client may put between the user's own instructions and the project's file.
_JOINT = "--- project-doc ---\n\n"


class Edits(Protocol):
    def hunks(self) -> tuple[Hunk, ...]:
        """What a write replaced, in order."""


class SideEffects(Protocol):
    def may_change(self, name: str) -> bool:
        """Whether a command may have changed a file of this name, although it shows no edit."""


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
    """The part of the new version that the client showed."""


FileEvent = FileRead | FileWrite | UnchangedRead | RefusedEdit | ShellCommand | PastedFile | ChangeNotice
