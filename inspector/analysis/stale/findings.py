"""R2's findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from inspector.analysis.finding import Finding, Severity
from inspector.analysis.stale.harm import CitationCheck, stale_uses
from inspector.analysis.stale.states import SourceState
from inspector.analysis.stale.tracker import SourceTracker
from inspector.model.names import name_of, relative
from inspector.model.trace import Turn
from inspector.text import one_line, plural, short

ACTIONS = {
    "expired": "Fetch it again when it is used, or drop it when it expires.",
    "superseded": "Replace the old version when a new one arrives; never keep both.",
    "file-changed": "Read the file again, and take the old copy out of the window.",
    "file-deleted": "Take it out of the window and out of the index.",
    "behind-head": "Refresh the index for the files that later commits changed.",
    "own-edit": "Usually harmless. Clearing the old reads would free their room.",
}
_HEADLINES = {
    "expired": "expired",
    "superseded": "superseded",
    "file-changed": "changed",
    "file-deleted": "deleted",
    "behind-head": "behind HEAD",
}
_LISTED_SINGLY = 3


def _turns_of(states: Sequence[SourceState]) -> list[Turn]:
    """Every turn on which any of them was stale in the window."""
    spans = sorted((state.first_turn.index, state.copy.last.index) for state in states)
    turns, at, reach = [], 0, -1
    for turn in states[0].copy.first.thread.turns:
        while at < len(spans) and spans[at][0] <= turn.index:
            reach, at = max(reach, spans[at][1]), at + 1
        if turn.index <= reach:
            turns.append(turn)
    return turns


def _names(states: Sequence[SourceState], cwd: str) -> str:
    names = list(dict.fromkeys(one_line(relative(state.name, cwd), 60) for state in states))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def source_findings(states: Sequence[SourceState], tracker: SourceTracker) -> Iterator[Finding]:
    groups: dict[object, list[SourceState]] = {}
    for state in states:
        if state.reason and state.state == "stale":
            groups.setdefault((state.copy.first.thread, state.reason, state.since is None), []).append(state)
    for group in groups.values():
        by_name: dict[str, list[SourceState]] = {}
        for state in group:
            by_name.setdefault(state.name, []).append(state)
        singly = len(by_name) <= _LISTED_SINGLY and group[0].fails
        yield from (_finding(part, tracker.cwd) for part in (by_name.values() if singly else [group]))
    for use in stale_uses(states):
        lacks = "the current version" if use.state.since else "today's version"
        message = (
            f"The model used `{use.name}`, which is only in the stale copy of "
            f"{_names([use.state], tracker.cwd)}; {lacks} lacks it."
        )
        severity: Severity = "error" if use.state.since or not use.state.copy.read else "warning"
        yield Finding(
            "stale-name-used",
            "R2",
            severity,
            use.turns,
            message,
            ACTIONS[use.state.reason or ""],
            block=use.state.copy.block,
        )
    for turn, stub, earlier in tracker.dangling:
        message = (
            f'A read of {relative(earlier.name, tracker.cwd)} only answered "unchanged", but the earlier '
            "read had left the window."
        )
        yield Finding(
            "dangling-read",
            "R2",
            "warning",
            [turn],
            message,
            "Reset read tracking when content is evicted.",
            block=stub,
        )


def _finding(states: list[SourceState], cwd: str) -> Finding:
    first, names = states[0], _names(states, cwd)
    tokens, reason = sum(state.copy.tokens for state in states), first.reason or ""
    if not first.fails:
        message = (
            f"{plural(len(states), 'read')} ({short(tokens)} tokens) went out of date by the agent's own "
            f"edits: {names}."
        )
        return Finding(
            "own-edit", "R2", "info", _turns_of(states), message, ACTIONS[reason], tokens, block=first.copy.block
        )
    single = len({state.name for state in states}) == 1
    message = (
        f"{names} is stale ({_HEADLINES[reason]}): {first.note}."
        if single
        else f"{len(states)} sources are stale ({_HEADLINES[reason]}): {names}."
    )
    # A file that the agent read again, or that changed only after the session, has not misled it for certain.
    mild = all(state.copy.read and (state.since is None or state.copy.newer) for state in states)
    diff = first.versions(from_disk=False)
    return Finding(
        "stale-source",
        "R2",
        "warning" if mild else "error",
        _turns_of(states),
        message,
        ACTIONS[reason],
        tokens,
        block=first.copy.block,
        diff=diff,
    )


def citation_findings(turns: Sequence[Turn], citations: CitationCheck) -> Iterator[Finding]:
    absent: dict[tuple[object, bool], tuple[dict[Turn, None], dict[str, None]]] = {}
    for turn in turns:
        for label, was_there in found.absent if (found := citations.of(turn)) else ():
            where, labels = absent.setdefault((turn.thread.own_file and turn.thread, was_there), ({}, {}))
            where[turn] = labels[label] = None
    for (_, was_there), (where, labels) in absent.items():
        message = (
            f"An answer cites {', '.join(list(labels)[:3])}, which "
            f"{'had been evicted' if was_there else 'was never in the window'}."
        )
        yield Finding(
            "absent-source-cited",
            "R2",
            "warning",
            list(where),
            message,
            "Keep a source in the window while answers rely on it, and check citations against the window.",
        )


def unconditioned_findings(turns: Sequence[Turn], tracker: SourceTracker) -> Iterator[Finding]:
    covered = {copy.block for copy in tracker.copies if copy.source and copy.source.has_condition}
    bare = [
        (turn, placed)
        for turn in turns
        for placed in turn.change.added
        if placed.block.lane == "retrieval" and placed.block not in covered
    ]
    if bare:
        names = list(dict.fromkeys(name_of(placed.block) for _, placed in bare[:50]))
        message = (
            f"{plural(len(bare), 'retrieved source')} with no invalidation condition, such as {', '.join(names[:3])}."
        )
        fix = "Give each source a ttl, a version, a sha256 or a commit."
        yield Finding(
            "no-invalidation",
            "R2",
            "info",
            list(dict.fromkeys(turn for turn, _ in bare)),
            message,
            fix,
            block=bare[0][1].block,
        )
