"""The words about many sessions that the commands and the home screen share. They import none of the analyses."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from inspector.index.totals import Counted, Sums, Totals
from inspector.ingest.discovery import SessionFile
from inspector.present.figures import UNKNOWN, about, dollars, listed, plural
from inspector.present.forecast import phrases
from inspector.present.safe_text import visible

API_PRICES = "These are API prices. A subscriber pays no such bill."

_SHORTEST_ID = 8
# An id that is longer than this was made by a program.
_LONGEST_NAME = 24
_FILES_NAMED = 10


def project_names(folders: Collection[str]) -> dict[str, str]:
    """Each folder's last parts, as few as tell it from the others."""
    parts = {folder: folder.replace("\\", "/").rstrip("/").split("/") for folder in folders}
    uses = Counter(tuple(whole[start:]) for whole in parts.values() for start in range(len(whole)))
    names = {}
    for folder, whole in parts.items():
        starts = (start for start in reversed(range(len(whole))) if uses[tuple(whole[start:])] == 1)
        names[folder] = "/".join(whole[next(starts, 0) :]) or folder
    return names


def cost_of(sums: Sums, is_estimated: bool = False) -> str:
    """With a + if calls that have no price are left out of it."""
    is_partial = sums.cost_usd is not None and sums.unpriced_turns > 0
    return about(dollars(sums.cost_usd), is_estimated) + ("+" if is_partial else "")


def live_warnings(session: Counted, now: float) -> list[str]:
    forecast = session.record.forecast
    if forecast is None or not session.is_live(now):
        return []
    return [phrase.text for phrase in phrases(forecast, now) if phrase.is_warning]


def short_ids(files: Collection[SessionFile]) -> dict[Path, str]:
    """The start of each long id, enough to tell it from the others. A name that several files have gains its folder."""
    ids = {file.path: file.id for file in files}
    lengths = {whole: _SHORTEST_ID if len(whole) > _LONGEST_NAME else _LONGEST_NAME for whole in ids.values()}
    for pair in pairwise(sorted(lengths)):
        needed = len(os.path.commonprefix(pair)) + 1  # noqa: RUF071 (they are no paths)
        for each in pair:
            lengths[each] = max(lengths[each], needed)
    shown = {path: whole[: lengths[whole]] for path, whole in ids.items()}
    namesakes: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        if not file.agent and len(ids[file.path]) <= _LONGEST_NAME:
            namesakes[ids[file.path]].append(file.path)
    for name, paths in namesakes.items():
        folders = project_names({str(path.parent) for path in paths})
        if len(folders) > 1:
            shown |= {path: f"{folders[str(path.parent)]}/{name}" for path in paths}
    return {path: visible(name) for path, name in shown.items()}


def notes(totals: Totals) -> list[str]:
    """What the total leaves out. They are safe to print."""
    told = []
    if models := totals.unpriced_models():
        calls = plural(totals.sums.unpriced_turns, "call")
        named = listed(["an unnamed model" if model == UNKNOWN else model for model in models])
        told.append(f"No price is known for {named} ({calls}, not in the total). Set one in inspector.toml.")
    told += [
        f"Could not read {visible(str(file.path))}: {why.reason}" for file, why in totals.unreadable[:_FILES_NAMED]
    ]
    if unnamed := totals.unreadable[_FILES_NAMED:]:
        told.append(f"Could not read {plural(len(unnamed), 'more file')}. `inspector sessions --json` lists them all.")
    damaged = [session for session in totals.sessions if session.record.skipped_lines]
    for session in damaged[:_FILES_NAMED]:
        lines = plural(session.record.skipped_lines, "line")
        told.append(f"Could not read {lines} of {visible(str(session.file.path))}")
    if len(damaged) > _FILES_NAMED:
        told.append(f"Could not read lines of {plural(len(damaged) - _FILES_NAMED, 'more file')}.")
    if totals.repeated_turns:
        told.append(f"Counted once: {plural(totals.repeated_turns, 'call')} that resumes, forks or copies repeat.")
    if with_gaps := sum(
        bool(session.record.cost_gaps) and session.sums.cost_usd is not None for session in totals.sessions
    ):
        told.append(f"The true cost of {plural(with_gaps, 'session')} is somewhat higher. `inspector report` says why.")
    return told
