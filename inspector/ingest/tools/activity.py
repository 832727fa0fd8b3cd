"""What one thread's tool calls did to files."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.tools.batches import BATCH_TOOLS, plain_calls
from inspector.ingest.tools.calls import intent_of
from inspector.ingest.tools.git import git_events, may_change_files
from inspector.ingest.tools.intent import Intent, Read, Write
from inspector.ingest.tools.listings import Listing, is_first_page
from inspector.ingest.tools.results import (
    Output,
    attached_output,
    failure_text,
    is_unchanged_stub,
    output_of,
    says_file_changed,
)
from inspector.ingest.tools.side_effects import CommandEffects
from inspector.model.blocks import Block
from inspector.model.file_events import FileEvent, FileRead, FileWrite, RefusedEdit, ShellCommand, UnchangedRead
from inspector.model.file_text import Hunk, tidy
from inspector.model.paths import full_path
from inspector.model.patterns import lazy_pattern

_STATED_FOLDER = lazy_pattern(r"[wW]orking directory: ([/A-Z][^\n]*)|<cwd>([^<\n]+)</cwd>")
_CD = lazy_pattern(r"(?:^|[;&|] *)cd ")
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
        if call.tool not in BATCH_TOOLS:
            return self._events_of(call, result, cwd, shell_folder)
        return tuple(event for pair in plain_calls(call, result) for event in self._events_of(*pair, cwd, shell_folder))

    def _events_of(
        self, call: Block, result: Block, cwd: str | None, shell_folder: str | None
    ) -> tuple[FileEvent, ...]:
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
                events.append(_write_event(path, access, call, place))
            elif event := _read_event(path, access, output):
                events.append(event)
        if _is_more_than_a_read(intent):
            events += _command_events(intent, call, result, folder or "")
        return tuple(events)


def _command_events(intent: Intent, call: Block, result: Block, folder: str) -> list[FileEvent]:
    events: list[FileEvent] = [ShellCommand(effects=CommandEffects(call=call, folder=folder))]
    if may_change_files(intent.command):
        output = output_of(result)
        printed = output.text() if output else failure_text(result)
        start = full_path(intent.start, folder)
        events += git_events(intent.command, printed, folder=start, succeeded=output is not None)
    return events


def _write_event(path: str, write: Write, call: Block, place: int) -> FileWrite:
    is_shown = write.hunks is not None or write.content is not None
    return FileWrite(
        path=path,
        tool=call.tool or "",
        edits=_EditsInCall(call=call, place=place) if is_shown else None,
        replaced=write.replaced,
        overwrites=write.overwrites,
    )


def _read_event(path: str, read: Read, output: Output) -> FileEvent | None:
    printed = output.text()
    if not printed:
        return None
    if is_unchanged_stub(printed):
        return UnchangedRead(path=path)
    if output.inside and output.inside.is_part:
        read = replace(read, partial=True, first_line=output.inside.first_line)
    return FileRead(path=path, text=Listing(read=read, output=output), partial=read.partial or is_first_page(printed))


def attached_file(path: str, text: str, *, partial: bool = False, is_plain: bool = False) -> tuple[FileEvent, ...]:
    """For a file that the person mentioned, and that the client read for them."""
    output = attached_output(text)
    read = Read(path=path, partial=partial, first_line=None if partial else 1, numbered=False if is_plain else None)
    event = _read_event(path, read, output) if path and output else None
    return (event,) if event else ()


def _is_more_than_a_read(intent: Intent) -> bool:
    if intent.accesses and isinstance(intent.accesses[0], Read):
        return False
    return bool(intent.command)


class _EditsInCall(Struct, frozen=True, kw_only=True, gc=False):
    """The `Edits` of one of a call's writes."""

    call: Block
    place: int

    def hunks(self) -> tuple[Hunk, ...] | None:
        return _writes_by_place(self.call)[self.place].hunks

    def content(self) -> str | None:
        content = _writes_by_place(self.call)[self.place].content
        return None if content is None else tidy(content)


@lru_cache(maxsize=64)
def _writes_by_place(call: Block) -> dict[int, Write]:
    """A write is asked about once for each read of its file, and a patch for each of its files."""
    intent = intent_of(call)
    accesses = intent.accesses if intent else ()
    return {place: access for place, access in enumerate(accesses) if isinstance(access, Write)}


def stated_folder(first_window: Sequence[Block]) -> str | None:
    """A request log has no field for the working folder, but coding agents tell the model where they are."""
    head_end = 0
    for block in first_window:
        if not block.may_be_in_head:
            break
        head_end += 1
    for block in first_window[: head_end + _OPENING_BLOCKS]:
        if (block.lane == "system" or block.kind == "note") and (folder := _folder_in(block.text)) is not None:
            return folder
    return None


@lru_cache(maxsize=16)
def _folder_in(text: str) -> str | None:
    """Every thread's first window is searched until one states it, and many have the same system text."""
    found = _STATED_FOLDER.search(text) if "orking directory: " in text or "<cwd>" in text else None
    return (found[1] or found[2]).strip() if found else None
