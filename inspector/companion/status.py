"""`inspector status`: a saved note, brought up to date from the end of the file and from what the client says."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.forecast import Forecast
from inspector.companion.client_figures import with_clients_call, with_clients_limits
from inspector.companion.note import Note, Subject, renew, renew_in_background, saved_note
from inspector.companion.state import signature
from inspector.errors import InspectorError
from inspector.ingest.json_values import Json, RecordError, as_dict, as_name, decode
from inspector.ingest.last_calls import LastCalls, last_calls
from inspector.ingest.sources.files import disk_file, is_sqlite
from inspector.present.figures import clock
from inspector.present.forecast import joined, phrases

# A file of up to this many bytes is analysed in less time than the analyses take to import.
_SMALL_FILE = 2 << 20
# While an agent works, the note is always a call or two behind. Past this many seconds, the line tells its age.
_WORTH_DATING = 15


class Status(Struct, frozen=True, kw_only=True):
    forecast: Forecast | None
    """None before the first call."""
    now: float
    analysed_at: float | None = None
    """When what is stale and lost was last worked out."""
    is_current: bool = True
    """Nothing has changed since then."""


def status_of_file(path: Path, now: float) -> Status:
    if is_sqlite(disk_file(path)):
        # A write to a database need not change its file, so no saved note can be trusted.
        note = renew(Subject(transcript=path))
        return Status(forecast=note.forecast, now=now, analysed_at=note.made_at)
    if not path.is_file():
        raise InspectorError(f"{path} is not a file")
    return _status(Subject(transcript=path), last_calls(path), now)


def status_for_client(given: bytes, now: float) -> Status:
    """`given` is the JSON that Claude Code hands its status line."""
    try:
        payload = as_dict(decode(given))
    except RecordError:
        payload = {}
    transcript = as_name(payload.get("transcript_path"))
    if transcript is None:
        raise InspectorError("status needs a PATH, or Claude Code's status line JSON on standard input")
    path = Path(transcript)
    last = with_clients_call(last_calls(path) if path.is_file() else None, payload, now)
    if last is None:
        return Status(forecast=None, now=now)
    status = _status(Subject(transcript=path, root=_project_of(payload)), last, now)
    if status.forecast is None:
        return status
    return replace(status, forecast=with_clients_limits(status.forecast, payload, now))


def _project_of(payload: Json) -> Path | None:
    folder = as_name(as_dict(payload.get("workspace")).get("project_dir")) or as_name(payload.get("cwd"))
    return Path(folder) if folder and Path(folder).is_dir() else None


def _status(subject: Subject, last: LastCalls | None, now: float) -> Status:
    note = saved_note(subject)
    seen = signature(subject.transcript)
    if note and note.transcript == seen and not note.have_files_changed():
        return Status(forecast=_forecast(subject, note, last), now=now, analysed_at=note.made_at)
    can_stand_in = note is not None and _can_stand_in(note, last)
    is_small = seen is not None and seen[1] <= _SMALL_FILE
    if (is_small and not can_stand_in) or (note is None and last is None):
        try:
            note = renew(subject)
            return Status(forecast=_forecast(subject, note, last), now=now, analysed_at=note.made_at)
        except InspectorError:
            # The last calls are still of use, as in a fork that has made none of its own.
            if last is None:
                raise
    if seen:
        renew_in_background(subject, note)
    forecast = _forecast(subject, note, last)
    if forecast and last and not can_stand_in:
        forecast = replace(forecast, stale=None, lost=None)
    return Status(forecast=forecast, now=now, analysed_at=note.made_at if note else None, is_current=False)


def _can_stand_in(note: Note, last: LastCalls | None) -> bool:
    """Whether the session has only gone on in the ordinary way: no compaction, and no file of the window changed."""
    noted = note.forecast
    if noted is None or last is None or note.have_files_changed():
        return False
    return _size_of(last) >= noted.room.tokens


def _forecast(subject: Subject, note: Note | None, last: LastCalls | None) -> Forecast | None:
    noted = note.forecast if note else None
    if last is None:
        return noted
    call = last.calls[-1]
    if noted is None or call.model not in (None, noted.model):
        if call.model is None:
            last = last_calls(subject.transcript, needs_model=True) or last
        first = forecast_without_analysis(last)
        return replace(first, stale=noted.stale, lost=noted.lost) if noted else first
    room = replace(noted.room, tokens=_size_of(last))
    return replace(noted, room=room, called_at=call.time, just_compacted=last.just_compacted)


def forecast_without_analysis(last: LastCalls) -> Forecast:
    from inspector.analysis.forecasting import first_forecast
    from inspector.config import load_config

    return replace(first_forecast(last.calls, last.agent, load_config()), just_compacted=last.just_compacted)


def _size_of(last: LastCalls) -> int:
    usage = last.calls[-1].usage
    return usage.input if usage else 0


def status_line(status: Status, width: int | None) -> str:
    if status.forecast is None:
        return "no model call yet"
    remark = ""
    if status.forecast.stale is None:
        remark = "checking…"
    elif not status.is_current and status.analysed_at:
        is_old = status.now - status.analysed_at > _WORTH_DATING
        remark = f"checked {clock(status.analysed_at)}" if is_old else "…"
    return joined(phrases(status.forecast, status.now, width, remark))


def status_data(status: Status) -> Json:
    data: Json = {"schema": 1, "line": status_line(status, None), "forecast": None}
    if forecast := status.forecast:
        has_expiry = forecast.expires_at is not None
        data["forecast"] = {
            "model": forecast.model,
            "tokens": None if forecast.just_compacted else forecast.room.tokens,
            "next_turn_usd": forecast.next_usd(status.now),
            "cache_warm": not forecast.is_cold(status.now) if has_expiry else None,
            "cache_expires_at": forecast.expires_at,
            "resume_usd": forecast.cold_usd,
            "limit_tokens": forecast.room.limit,
            "compacts": forecast.room.compacts,
            "turns_left": forecast.turns_left,
            "stale": None if forecast.just_compacted else forecast.stale,
            "lost": None if forecast.just_compacted else forecast.lost,
        }
    return data | {"analysed_at": status.analysed_at, "current": status.is_current}
