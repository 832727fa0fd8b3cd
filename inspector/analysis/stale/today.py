"""A copy beside today's disk and git."""

from __future__ import annotations

from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.stale.copies import Copy
from inspector.analysis.stale.notes import ChangedSinceCommit, Note, Reason
from inspector.analysis.stale.project import Project
from inspector.analysis.stale.states import State, text_on_disk
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.blocks import Source
from inspector.model.file_events import PastedFile
from inspector.model.file_text import same_but_for_spacing, tidy
from inspector.model.paths import full_path

# Files that are shown to a model in another form than they have on disk.
CONVERTED = (".ipynb", ".pdf")


class Judgement(Struct, frozen=True, kw_only=True):
    state: State
    note: Note
    reason: Reason | None = None
    on_disk: bytes | None = None
    path: str | None = None
    """The file under the root, where it had to be looked for."""
    expected: str | None = None
    """For a read that differs from the disk: lines that the file must hold to match it again."""


_MATCHES = Judgement(state="fresh", note="matches-disk")
_CHANGED = Judgement(state="stale", note="differs-on-disk", reason="file-changed")


def file_of(copy: Copy) -> str | None:
    """The file to compare it with, if there is one."""
    if copy.is_read:
        return copy.location
    source = copy.source
    if source is None or not (source.sha256 or source.commit):
        return None
    if source.path:
        return full_path(source.path)
    uri = source.uri or ""
    if "://" in uri and not uri.startswith("file://"):
        return None
    path = unquote(uri.removeprefix("file://"))
    return full_path(path) if path else None


def judge_today(copy: Copy, path: str | None, project: Project, tracker: SourceTracker) -> Judgement:
    """`path` is under the root, or None if the file is outside it. The project must have looked up any commit."""
    source = copy.source or Source()
    content = project.read(path)
    on_disk = content if isinstance(content, bytes) else None
    if source.commit and path:
        by_git = _by_git(source.commit, path, project)
        if by_git.state == "stale" or not source.sha256:
            return replace(by_git, on_disk=on_disk)
    if not isinstance(content, bytes):
        if content == "no-such-file" and copy.stale is None:
            return Judgement(state="stale", note="gone-from-disk", reason="file-deleted")
        return Judgement(state="unchecked", note=content)
    if source.sha256:
        return replace(_by_hash(source.sha256, content), on_disk=content)
    if copy.excerpt is None or b"\0" in content or copy.location.endswith(CONVERTED):
        return Judgement(state="unchecked", note="cut-or-converted")
    return replace(_by_text(copy, text_on_disk(content), tracker), on_disk=content)


def _by_git(commit: str, path: str, project: Project) -> Judgement:
    if not project.has_commit(commit):
        return Judgement(state="unchecked", note="unknown-commit")
    then = project.blob(commit, path)
    now = project.blob("HEAD", path)
    if then is None:
        return Judgement(state="unchecked", note="not-in-commit")
    if then == now:
        return Judgement(state="fresh", note="same-at-head")
    note = ChangedSinceCommit(commit=commit, deleted=now is None)
    return Judgement(state="stale", note=note, reason="file-deleted" if note.deleted else "behind-head")


def _by_hash(sha256: str, content: bytes) -> Judgement:
    """The start of a hash will do."""
    import hashlib

    declared = sha256.lower().removeprefix("sha256:")
    return _MATCHES if hashlib.sha256(content).hexdigest().startswith(declared) else _CHANGED


def _by_text(copy: Copy, text: str, tracker: SourceTracker) -> Judgement:
    if _matches(copy, text):
        return _MATCHES
    expected = copy.expected()
    # A client may paste more than the file's own lines.
    lines = expected.excerpt.text if expected and not isinstance(copy.file_text, PastedFile) else None
    if (expected and not expected.is_exact) or tracker.may_be_own_doing(copy):
        return Judgement(state="stale", note="differs-after-own-command", reason="own-edit", expected=lines)
    return replace(_CHANGED, expected=lines)


def _matches(copy: Copy, text: str) -> bool:
    held = copy.excerpt
    if held is None or copy.file_text is None:
        return False
    if copy.own_writes and (expected := copy.expected()):
        if expected.excerpt.whole:
            return same_but_for_spacing(expected.excerpt.text, text)
        return "".join(expected.excerpt.text.split()) in "".join(text.split())
    if tidy(copy.file_text.shown()).strip() == text.strip():
        return True  # What looked like line numbers or wrapping is the file's own text.
    if not held.whole:
        return held.text in text
    if isinstance(copy.file_text, PastedFile):
        return copy.file_text.is_pasted_from(text)
    return held.text.strip() == text.strip()
