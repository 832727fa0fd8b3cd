"""One prefix that the provider is thought to hold. Entries change, so none leaves the cache model."""

from msgspec import Struct

from inspector.analysis.cache.prediction import Prediction
from inspector.model.turns import Turn


class Entry:
    __slots__ = ("_readable_at", "_thread", "_ttl", "_used_at", "exact", "tokens")

    def __init__(self, turn: Turn, tokens: int, ttl: float | None) -> None:
        self.tokens = tokens
        self.exact = False
        """Whether `tokens` was reported by the provider."""
        self._thread = turn.thread
        self._ttl = ttl
        self._used_at = turn.time
        self._readable_at = (turn.time or 0) + (turn.latency or 0)

    def serves(self, turn: Turn) -> bool:
        """Whether it is there when this turn is sent. Other threads must wait for the call that writes it."""
        if turn.time is None or self._used_at is None:
            return True
        if turn.thread is not self._thread and turn.time < self._readable_at:
            return False
        return self._ttl is None or turn.idle_since(self._used_at) <= self._ttl

    def refresh(self, turn: Turn) -> None:
        """Every use starts the lifetime again."""
        if turn.time is not None and (self._used_at is None or turn.time > self._used_at):
            self._used_at = turn.time

    def write_again(self, turn: Turn, ttl: float | None) -> None:
        if turn.time is None:
            return
        self.refresh(turn)
        self._ttl = ttl
        self._readable_at = min(self._readable_at, turn.time + (turn.latency or 0))

    def learn_size(self, reported: int) -> None:
        self.tokens = reported
        self.exact = True


class Lookup(Struct, frozen=True, kw_only=True, gc=False):
    """A prediction, and the entry that it expects to be read."""

    prediction: Prediction
    hit: Entry | None = None
