"""The block that stands for compacted history. No model is called, so it has a size and no readable content."""

from collections.abc import Iterator

from inspector.assembly.candidates import Candidate, Portion
from inspector.assembly.kept_blocks import KeptBlocks
from inspector.model.blocks import Block
from inspector.model.content import Content, content_key

PLACEHOLDER = "Simulated summary"

# A summary takes at most an eighth of the room, so that a small budget is not spent on it alone.
ROOM_PER_SUMMARY_TOKEN = 8


def placeholder(number: int, size: int) -> Block:
    """`number` sets it apart from every other summary, as a cache would."""
    text = f"[{PLACEHOLDER} {number}: stands for the turns that were compacted. No model was called.]"
    content = Content(text=text, key=content_key("user", None, None, text), opaque=True)
    return Block(content=content, lane="history", kind="summary", role="user", name=PLACEHOLDER, tokens=size)


class SimulatedSummary:
    """A window has one summary at most. Each compaction replaces it, as a real one would, and so breaks the cache."""

    def __init__(self, kept: KeptBlocks, max_tokens: int, numbers: Iterator[int]) -> None:
        self._kept = kept
        self._max_tokens = max_tokens
        self._numbers = numbers
        self._current: Candidate | None = None

    def size_for(self, room: int, *, protected: int, is_full: bool) -> int:
        """The tokens to set aside in this fit. None are needed before the first compaction."""
        if not (self._current or is_full or self._newly_compacted()):
            return 0
        size = min(self._max_tokens, room // ROOM_PER_SUMMARY_TOKEN, room - protected)
        return max(size, 0)

    def place(self, size: int) -> None:
        """Put a new summary in the window, if this fit compacted something or changed the summary's size."""
        old = self._current
        compacted = self._newly_compacted()
        if old and (compacted or old.size != size):
            old.withdrawn = True
            old.granted = None
            self._kept.touched[old] = None
            self._add(size, old.order)
        elif compacted:
            self._add(size, min(candidate.order for candidate in compacted))

    def _add(self, size: int, order: float) -> None:
        block = placeholder(next(self._numbers), size)
        # A summary that finds no room is no loss to report.
        summary = Candidate(block=block, size=size, order=order, group="history", known_to_be_out=True)
        if size:
            summary.granted = Portion(block=block, size=size)
        self._kept.touched[summary] = None
        self._current = summary

    def _newly_compacted(self) -> list[Candidate]:
        found = []
        for candidate in self._kept.touched:
            if candidate.discarded and candidate.action == "compact" and not candidate.known_to_be_out:
                found.append(candidate)
        return found
