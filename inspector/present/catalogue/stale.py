"""R2 in words: its findings, and the note and condition of each source."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.analysis.finding import Finding
from inspector.analysis.stale.citations import AbsentSources
from inspector.analysis.stale.findings import StaleSources, StaleWrite, Unconditioned
from inspector.analysis.stale.notes import (
    ChangedByGit,
    ChangedSinceCommit,
    NewerVersion,
    Note,
    PastExpiry,
    PlainNote,
    Unreadable,
    WrittenByAgent,
    WrittenByOtherThread,
)
from inspector.analysis.stale.project import MAX_FILE_MIB
from inspector.analysis.stale.stale_names import StaleUse
from inspector.analysis.stale.states import SourceState
from inspector.analysis.stale.tracker import DanglingRead
from inspector.model.blocks import Source
from inspector.model.names import one_line
from inspector.present.figures import duration, listed, plural
from inspector.present.remedies.advice import Advice, as_text, worded
from inspector.present.remedies.stale import REMEDIES
from inspector.present.wording import Entry, Quoter, Wording

_REASONS = {
    "expired": "expired",
    "superseded": "superseded",
    "file-changed": "changed",
    "file-deleted": "deleted",
    "behind-head": "behind HEAD",
    "own-edit": "agent edited",
}
_NOTES: dict[PlainNote | Unreadable, str] = {
    "change-noticed": "the client noticed a change",
    "notice-differs": "the client noticed a change in the lines that were read",
    "written-after-thread": "another thread changed the file, but only after the last turn of this one",
    "edit-refused": "an edit was refused because the file had changed",
    "later-read-differs": "a later read shows other content",
    "another-text": "the same passage was retrieved again with other words",
    "in-its-file": "its text is in the file on disk",
    "not-in-its-file": "its text is no longer in the file on disk",
    "within-lifetime": "within its lifetime on every turn",
    "no-newer-version": "no newer version appears in the trace",
    "matches-disk": "matches the file on disk",
    "differs-on-disk": "differs on disk today",
    "differs-after-own-command": "differs on disk today, after a command of the agent's own",
    "gone-from-disk": "the file is gone from the disk today",
    "same-at-head": "no later commit changed the file",
    "root-unconfirmed": "nothing confirms that the root is this trace's project; pass --root",
    "no-times": "the turns have no times",
    "left-the-window": "it left the window, and the trace shows no change before that",
    "names-no-file": "it names no file",
    "no-condition": "it has no invalidation condition",
    "no-source": "the prompt names no source for it; pass --root with the documents' folder, or use `record --otlp`",
    "in-no-file": "the prompt names no source for it, and no document under the root is like it",
    "end-in-doubt": "its last paragraph is not in the file, and may belong to the prompt's template",
    "cut-or-converted": "the tool cut or converted the text",
    "unknown-commit": "git is missing, or knows no such commit under the root",
    "not-in-commit": "the file is not in that commit",
    "no-such-file": "there is no such file under the root",
    "outside-root": "outside the root",
    "not-a-file": "not a regular file",
    "too-large": f"larger than {MAX_FILE_MIB} MiB",
    "cannot-read": "cannot be read",
}

# What fits a sentence: how many names, and how many characters of a name, a commit and a condition's value.
_NAMES_LISTED = 3
_NAME_WIDTH = 60
_COMMIT_WIDTH = 8
_VALUE_WIDTH = 12


def reason_of(state: SourceState) -> str:
    """In a word or two."""
    return _REASONS[state.reason] if state.reason else state.state


def note_of(state: SourceState, quoter: Quoter) -> str:
    """Why it is fresh, stale or unchecked."""
    note = _words_for(state.note, quoter)
    if state.read_again_at:
        return f"{note}; a fresh re-read is beside it from turn {state.read_again_at.number}"
    return note


def _words_for(note: Note, quoter: Quoter) -> str:
    if isinstance(note, NewerVersion):
        return (
            f"version {quoter.version(note.held)}; {quoter.version(note.newer)} appeared at turn {note.appeared.number}"
        )
    if isinstance(note, PastExpiry):
        return f"already {duration(note.seconds)} past its expiry at turn {note.at.number}"
    if isinstance(note, WrittenByAgent):
        return f"the agent changed the file with {note.tool}"
    if isinstance(note, WrittenByOtherThread):
        return f"another thread changed the file with {note.tool} at its turn {note.turn.number}"
    if isinstance(note, ChangedByGit):
        return f"git {note.operation} changed the file"
    if isinstance(note, ChangedSinceCommit):
        fate = "deleted" if note.deleted else "changed"
        return f"{fate} between {note.commit[:_COMMIT_WIDTH]} and HEAD"
    return _NOTES[note]


def condition_of(state: SourceState) -> str:
    """What would make it stale."""
    source = state.source or Source()
    conditions = []
    if state.is_read:
        conditions.append("the file changes")
    elif state.note in ("in-its-file", "not-in-its-file", "another-text"):
        conditions.append("its text changes")
    if source.ttl is not None:
        conditions.append(f"ttl {duration(source.ttl)}")
    if source.expires_at is not None:
        conditions.append("expiry time")
    for label, value in (("version", source.version), ("sha256", source.sha256), ("commit", source.commit)):
        if value:
            conditions.append(f"{label} {value[:_VALUE_WIDTH]}")
    return ", ".join(conditions) or "none"


def source_name(state: SourceState, quoter: Quoter) -> str:
    return one_line(_whole_name(state, quoter), _NAME_WIDTH)


def _whole_name(state: SourceState, quoter: Quoter) -> str:
    if not state.location:
        return quoter.name(state.block)
    return quoter.path(state.location) if state.is_read else quoter.source(state.location, state.block)


def _names_to_paste(states: Sequence[SourceState], quoter: Quoter) -> str:
    """All of them, and uncut, since the agent is to find each."""
    return listed(list(dict.fromkeys(as_text(_whole_name(state, quoter)) for state in states)))


def _names(states: Sequence[SourceState], quoter: Quoter) -> str:
    names = list(dict.fromkeys(source_name(state, quoter) for state in states))
    first = ", ".join(names[:_NAMES_LISTED])
    if len(names) > _NAMES_LISTED:
        return f"{first} and {len(names) - _NAMES_LISTED} more"
    return first


def _stale_source(finding: Finding[StaleSources], quoter: Quoter) -> Wording:
    states = finding.evidence.states
    reason = finding.evidence.reason
    names = _names(states, quoter)
    count = len({state.name for state in states})
    if count == 1:
        message = f"{names} is stale ({_REASONS[reason]}): {note_of(states[0], quoter)}."
    else:
        message = f"{count} sources are stale ({_REASONS[reason]}): {names}."
    held = [state for state in states if state.left_at is None and not state.first.thread.own_file]
    advice = _advice_on_stale(finding.evidence, is_held=bool(held))
    return worded(message, advice, quoter, names=_names_to_paste(held or states, quoter))


def _advice_on_stale(sources: StaleSources, *, is_held: bool) -> Advice:
    """It is no use to tell an agent of a read that has left its window, or that only a sub-agent had."""
    if not is_held and sources.states[0].is_read:
        return REMEDIES["stale-source/gone-by"]
    if sources.states[0].note == "not-in-its-file":
        return REMEDIES["stale-source/outdated-index"]
    return REMEDIES.get(f"stale-source/{sources.reason}", REMEDIES["stale-source"])


def _stale_write(finding: Finding[StaleWrite], quoter: Quoter) -> Wording:
    overwrite = finding.evidence.overwrite
    result = "That change is lost" if overwrite.is_loss_proved else "That change may be lost"
    message = (
        f"The agent overwrote {source_name(finding.evidence.state, quoter)} from a stale copy: "
        f"{_words_for(overwrite.change.note, quoter)}. {result}."
    )
    return worded(message, REMEDIES["stale-write"], quoter, names=_names_to_paste([finding.evidence.state], quoter))


def _stale_name_used(finding: Finding[StaleUse], quoter: Quoter) -> Wording:
    state = finding.evidence.state
    current = "the current version" if state.since else "today's version"
    message = (
        f"The model used `{quoter.text(finding.evidence.name)}`, which is only in the stale copy of "
        f"{source_name(state, quoter)}; {current} lacks it."
    )
    name = as_text(quoter.text(finding.evidence.name))
    return worded(message, REMEDIES["stale-name-used"], quoter, name=name, names=_names_to_paste([state], quoter))


def _dangling_read(finding: Finding[DanglingRead], quoter: Quoter) -> Wording:
    path = quoter.path(finding.evidence.path)
    message = f'A read of {path} only answered "unchanged", but the earlier read had left the window.'
    return worded(message, REMEDIES["dangling-read"], quoter, names=as_text(path))


def _absent_source_cited(finding: Finding[AbsentSources], quoter: Quoter) -> Wording:
    # A label that no source ever had is only the answer's own text.
    quote = quoter.source if finding.evidence.were_evicted else quoter.text
    labels = [quote(label) for label in finding.evidence.labels[:_NAMES_LISTED]]
    fate = "had been evicted" if finding.evidence.were_evicted else "was never in the window"
    message = f"An answer cites {', '.join(labels)}, which {fate}."
    return worded(message, REMEDIES["absent-source-cited"], quoter, names=listed(list(map(as_text, labels))))


def _no_invalidation(finding: Finding[Unconditioned], quoter: Quoter) -> Wording:
    names = list(dict.fromkeys(map(quoter.name, finding.evidence.examples)))
    sources = plural(finding.evidence.count, "retrieved source")
    message = f"{sources} with no invalidation condition, such as {', '.join(names[:_NAMES_LISTED])}."
    return worded(message, REMEDIES["no-invalidation"], quoter)


ENTRIES: dict[str, Entry] = {
    "stale-source": _stale_source,
    "stale-write": _stale_write,
    "stale-name-used": _stale_name_used,
    "dangling-read": _dangling_read,
    "absent-source-cited": _absent_source_cited,
    "no-invalidation": _no_invalidation,
}
