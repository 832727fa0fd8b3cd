"""Chunks that a retriever is known to have returned, found in a prompt by their exact text."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.chunks.finding import find_pasted
from inspector.ingest.chunks.found import Found

# A shorter text could stand in a prompt by chance.
_SHORTEST = 20


class Retrieved(Struct, frozen=True, kw_only=True):
    text: str
    source: str | None = None
    score: float | None = None


def find_retrieved(text: str, documents: Sequence[Retrieved]) -> list[Found]:
    """Those that the text holds, in order and apart. Each takes in its tags or header, where a style shows them."""
    exact: list[Found] = []
    for each in sorted(_occurrences(text, documents), key=attrgetter("start")):
        if not exact or exact[-1].end <= each.start:
            exact.append(each)
    if not exact:
        return []
    guesses = [guess for guess in find_pasted(text) if guess.lane == "retrieval"]
    for guess in guesses:
        met = [at for at, each in enumerate(exact) if each.start < guess.end and guess.start < each.end]
        if len(met) == 1 and exact[met[0]].body in guess.body:
            each = exact[met[0]]
            exact[met[0]] = replace(each, start=guess.start, end=guess.end, source=each.source or guess.source)
        elif not met and guess.source:
            exact.append(guess)
    return sorted(exact, key=attrgetter("start"))


def _occurrences(text: str, documents: Sequence[Retrieved]) -> Iterator[Found]:
    """The longest first, since one chunk may be the start of another."""
    for document in sorted(documents, key=lambda each: -len(each.text)):
        body = document.text.strip()
        if len(body) < _SHORTEST:
            continue
        # In a JSON list or a printed object, the text is escaped.
        for written in (body, json.dumps(body)[1:-1], json.dumps(body, ensure_ascii=False)[1:-1], repr(body)[1:-1]):
            start = text.find(written)
            if start >= 0:
                end = start + len(written)
                yield Found(start=start, end=end, body=body, source=document.source, score=document.score)
                break
