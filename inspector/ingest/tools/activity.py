"""What one thread's tool calls did to files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from inspector.ingest.tools.calls import intent_of
from inspector.ingest.tools.intent import Intent, Read, Write
from inspector.ingest.tools.listings import Listing
from inspector.ingest.tools.results import Output, is_unchanged_stub, output_of, says_file_changed
from inspector.ingest.tools.side_effects import CommandEffects
from inspector.model.blocks import Block
from inspector.model.file_events import FileEvent, FileRead, FileWrite, RefusedEdit, ShellCommand, UnchangedRead
from inspector.model.file_text import Hunk
from inspector.model.paths import full_path

_STATED_FOLDER = re.compile(r"[wW]orking directory: ([/A-Z][^\n]*)|<cwd>([^<\n]+)</cwd>")
_CD = re.compile(r"(?:^|[;&|] *)cd ")
# Claude Code's shell, which stays where `cd` left it. Other agents start each command afresh.
_LASTING_SHELL = "Bash"
# An agent says where it is in its system text, or within this many blocks after it.
_OPENING_BLOCKS = 12


class FileActivity:
    def __init__(self) -> None:
        self._shell_moved = False

    def events_of(
        self, call: Block, result: Block, *, cwd: str | None, shell_folder: str | None
    ) -> tuple[FileEvent, ...]:
        """`shell_folder` is where the shell stood. A session file says that, and a request log does not."""
        intent = intent_of(call)
        if intent is None:
            return ()
        folder = shell_folder if intent.command and shell_folder else cwd
        is_lost = False
        if call.tool == _LASTING_SHELL:
            is_lost = self._shell_moved and not shell_folder
            if "cd " in intent.command and _CD.search(intent.command):
                self._shell_moved = True
        events: list[FileEvent] = []
        output = output_of(result) if intent.accesses else None
        for place, access in enumerate(intent.accesses):
            path = full_path(access.path, intent.folder, folder)
            if is_lost and path != full_path(access.path, intent.folder):
                continue
            if output is None:
                if says_file_changed(result):
                    events.append(RefusedEdit(path=path))
            elif isinstance(access, Write):
                edits = None if access.hunks is None else _EditsInCall(call=call, place=place)
                events.append(FileWrite(path=path, tool=call.tool or "", edits=edits, replaced=access.replaced))
            elif event := _read_event(path, access, output):
                events.append(event)
        if _is_more_than_a_read(intent):
            events.append(ShellCommand(effects=CommandEffects(call=call)))
        return tuple(events)


def _read_event(path: str, read: Read, output: Output) -> FileEvent | None:
    printed = output.text()
    if not printed:
        return None
    if is_unchanged_stub(printed):
        return UnchangedRead(path=path)
    return FileRead(path=path, text=Listing(read=read, output=output), partial=read.partial)


def _is_more_than_a_read(intent: Intent) -> bool:
    if intent.accesses and isinstance(intent.accesses[0], Read):
        return False
    return bool(intent.command)


class _EditsInCall(Struct, frozen=True, kw_only=True, gc=False):
    """The `Edits` of one of a call's writes."""

    call: Block
    place: int

    def hunks(self) -> tuple[Hunk, ...]:
        return _hunks_by_place(self.call)[self.place]


@lru_cache(maxsize=1)
def _hunks_by_place(call: Block) -> dict[int, tuple[Hunk, ...]]:
    """A patch is asked about once for each of its files, one after the other."""
    intent = intent_of(call)
    accesses = intent.accesses if intent else ()
    return {place: access.hunks or () for place, access in enumerate(accesses) if isinstance(access, Write)}


def stated_folder(first_window: Sequence[Block]) -> str | None:
    """A request log has no field for the working folder, but coding agents tell the model where they are."""
    head_end = 0
    for block in first_window:
        if block.lane not in ("tools", "system") and block.role != "system":
            break
        head_end += 1
    for block in first_window[: head_end + _OPENING_BLOCKS]:
        if (block.lane == "system" or block.kind == "note") and (found := _STATED_FOLDER.search(block.text)):
            return (found[1] or found[2]).strip()
    return None
