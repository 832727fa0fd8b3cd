"""Finding the sightings that are of one call, although neither span is below the other."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable

from inspector.ingest.formats.otel.sightings import Sighting, merged

# Limits on the search, which keep the work for one call from growing with the file.
_CALLS_PER_ID = 8
_CALLS_AT_ONCE = 256
# With nothing but their times to go by, the inner of two spans must fill this much of the outer.
_LEAST_SHARED_TIME = 0.5


def joined(sightings: Iterable[Sighting]) -> list[Sighting]:
    """One sighting for each call, in the order that they started."""
    by_id = _joined_by_id(_in_order(sightings))
    return _in_order(_joined_by_time(_in_order(by_id)))


def _in_order(sightings: Iterable[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda sighting: (sighting.start or 0, sighting.line or 0))


def _joined_by_id(sightings: list[Sighting]) -> list[Sighting]:
    calls: list[Sighting] = []
    places: dict[str | None, deque[int]] = defaultdict(lambda: deque(maxlen=_CALLS_PER_ID))
    for sighting in sightings:
        earlier = places[sighting.response_id] if sighting.response_id else deque()
        twin = next((place for place in reversed(earlier) if not _reuses_id(calls[place], sighting)), None)
        if twin is None:
            earlier.append(len(calls))
            calls.append(sighting)
        else:
            calls[twin] = merged(calls[twin], sighting)
    return calls


def _reuses_id(earlier: Sighting, later: Sighting) -> bool:
    """Some local servers and mocks give many responses one id."""
    if share_an_emitter(earlier, later):
        return counts_agree(earlier, later) is False or questions_agree(earlier, later) is False
    return counts_agree(earlier, later) is False and not _overlap(earlier, later)


def _joined_by_time(sightings: list[Sighting]) -> list[Sighting]:
    if len({sighting.emitters for sighting in sightings}) <= 1:
        return sightings
    calls: list[Sighting] = []
    running: list[int] = []
    for sighting in sightings:
        running = [place for place in running[-_CALLS_AT_ONCE:] if _overlap(calls[place], sighting)]
        twins = [place for place in running if _are_twins(calls[place], sighting)]
        if twins:
            _, twin = min((_distance(calls[place], sighting), place) for place in twins)
            calls[twin] = merged(calls[twin], sighting)
        else:
            running.append(len(calls))
            calls.append(sighting)
    return calls


def _overlap(earlier: Sighting, later: Sighting) -> bool:
    if earlier.start is None or later.start is None:
        return False
    return later.start == earlier.start or later.start < (earlier.end or 0)


def _are_twins(earlier: Sighting, later: Sighting) -> bool:
    """For two that ran at the same time. An instrumentation sees each call once, so its equal calls stay two."""
    if share_an_emitter(earlier, later) or earlier.failed != later.failed:
        return False
    if any(later.ids.get(kind, value) != value for kind, value in earlier.ids.items() if kind == "user"):
        return False
    evidence = [ids_agree(earlier, later), counts_agree(earlier, later), questions_agree(earlier, later)]
    if False in evidence:
        return False
    if counts_agree(earlier, later):
        return True  # A gateway may know the model by another name.
    return models_agree(earlier, later) is not False and (True in evidence or _fills(later, earlier))


def _fills(inner: Sighting, outer: Sighting) -> bool:
    if not (inner.start and inner.end and outer.start and outer.end):
        return False
    shared = min(inner.end, outer.end) - inner.start
    return shared >= (max(inner.end, outer.end) - outer.start) * _LEAST_SHARED_TIME


def _distance(one: Sighting, other: Sighting) -> float:
    return abs((one.start or 0) - (other.start or 0)) + abs((one.end or 0) - (other.end or 0))


def share_an_emitter(one: Sighting, other: Sighting) -> bool:
    return not one.emitters.isdisjoint(other.emitters)


# Each of these is None where one of the two does not say.


def ids_agree(one: Sighting, other: Sighting) -> bool | None:
    if one.response_id is None or other.response_id is None:
        return None
    return one.response_id == other.response_id


def counts_agree(one: Sighting, other: Sighting) -> bool | None:
    if not one.counts or not other.counts:
        return None
    return one.counts[0].agrees_with(other.counts[0])


def questions_agree(one: Sighting, other: Sighting) -> bool | None:
    first = one.content.question
    second = other.content.question
    if first is None or second is None:
        return None
    return first == second


def models_agree(one: Sighting, other: Sighting) -> bool | None:
    """A name may have a gateway's prefix, or a snapshot's date."""
    if one.model is None or other.model is None:
        return None
    return one.model in other.model or other.model in one.model
