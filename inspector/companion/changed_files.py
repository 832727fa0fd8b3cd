"""The files in the model's window that someone else has changed, each change once.

Most calls only compare times and sizes. The session is read when those show a change that is not the agent's.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from inspector.analysis.stale.project import Project
from inspector.companion import state
from inspector.companion.state import Signature, signature
from inspector.ingest.tools.calls import intent_of
from inspector.ingest.tools.intent import Read
from inspector.ingest.tools.side_effects import CommandEffects
from inspector.model.blocks import Block
from inspector.model.paths import full_path

# A session of up to this many bytes is quick enough to read at each prompt, for the reads that no tool hook saw.
_QUICK_TO_READ = 6 << 20


class Change(Struct, frozen=True, kw_only=True):
    path: str
    """From the working folder."""
    is_deleted: bool


class _Watch(Struct, frozen=True, kw_only=True):
    transcript: Signature = None
    """As it was when it was last read."""
    files: dict[str, Signature] = {}
    known: dict[str, str] = {}
    """For each changed file, the version that the model was told of or wrote itself."""


def new_changes(transcript: Path, cwd: Path, just_ran: Sequence[Block]) -> list[Change]:
    """`just_ran` are the tool calls that the file may not show yet. With none, the person has sent a prompt."""
    state_file = state.state_file("watch", transcript)
    watch = state.load(state_file, _Watch) or _Watch()
    project = Project(cwd, named=True)
    watched = [path for path in (*watch.files, *_files_read(just_ran, cwd)) if Path(path).is_relative_to(cwd)]
    files = {path: signature(path) for path in watched}
    moved = [path for path in files if path in watch.files and files[path] != watch.files[path]]
    own = {path: _version(path, project) for path in moved if _may_have_changed(just_ran, path, cwd)}
    updated = _Watch(transcript=watch.transcript, files=files, known=watch.known | own)
    changes: list[Change] = []
    if len(own) < len(moved) or _is_reading_due(watch, transcript, at_prompt=not just_ran):
        updated, changes = _read_session(updated, transcript, project, cwd, just_ran)
    if updated != watch:
        # If this fails, nothing is told: it would be told again on every turn.
        state.save(state_file, updated)
    return changes


def _is_reading_due(watch: _Watch, transcript: Path, *, at_prompt: bool) -> bool:
    seen = signature(transcript)
    if watch.transcript is None or seen is None:
        return True
    return at_prompt and seen != watch.transcript and seen[1] <= _QUICK_TO_READ


def _read_session(
    watch: _Watch, transcript: Path, project: Project, cwd: Path, just_ran: Sequence[Block]
) -> tuple[_Watch, list[Change]]:
    from inspector.companion.held_files import held_files

    seen = signature(transcript)
    held = held_files(transcript, project)
    watched = [path for path in (*held.paths, *_files_read(just_ran, cwd)) if Path(path).is_relative_to(cwd)]
    versions = {path: _version(path, project) for path in watched if path in held.changed}
    changes = [
        Change(path=Path(path).relative_to(cwd).as_posix(), is_deleted=version == "no-such-file")
        for path, version in versions.items()
        if version != watch.known.get(path) and not _may_have_changed([*held.running, *just_ran], path, cwd)
    ]
    return _Watch(transcript=seen, files={path: signature(path) for path in watched}, known=versions), changes


def _version(path: str, project: Project) -> str:
    content = project.read(path)
    return xxh3_64_hexdigest(content) if isinstance(content, bytes) else content


def _files_read(calls: Sequence[Block], cwd: Path) -> list[str]:
    return [
        full_path(access.path, intent.folder, str(cwd))
        for intent in filter(None, map(intent_of, calls))
        for access in intent.accesses
        if isinstance(access, Read)
    ]


def _may_have_changed(calls: Sequence[Block], path: str, cwd: Path) -> bool:
    for call in calls:
        if CommandEffects(call=call, folder=str(cwd)).may_change(path):
            return True
        # Nothing is known of this tool, such as an MCP server's, but that it was given the file's name.
        if intent_of(call) is None and Path(path).name in call.text:
            return True
    return False
