"""What a tool call asks for, as far as the call alone shows. Paths are as it gave them."""

from collections.abc import Sequence

from msgspec import Struct

from inspector.model.file_text import Hunk


class Read(Struct, frozen=True, kw_only=True, gc=False):
    path: str
    partial: bool = False
    first_line: int | None = 1
    numbered: bool | None = None
    """Whether the lines come with numbers. None if only the output can tell."""
    in_shell: bool = False
    """The shell's own warnings may be mixed in."""
    line_count: int | None = None
    """The most lines that the command can print."""


class Write(Struct, frozen=True, kw_only=True, gc=False):
    path: str
    hunks: tuple[Hunk, ...] | None = None
    """None where the call does not show them."""
    replaced: str | None = None
    """The plain text that a `sed` substitution looks for, wherever it is."""
    overwrites: bool = False
    content: str | None = None


class Intent(Struct, frozen=True, kw_only=True, gc=False):
    accesses: Sequence[Read | Write]
    folder: str = ""
    """Where the call itself says that its paths start."""
    command: str = ""
    """A shell command, which may do more than its accesses show."""
    start: str = ""
    """Where the call says that the command starts, before any `cd` in it."""
