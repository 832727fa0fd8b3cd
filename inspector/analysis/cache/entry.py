"""One prefix that the provider is thought to hold. Entries change, so none leaves the cache model."""

from msgspec import Struct

from inspector.analysis.cache.prediction import Prediction
from inspector.model.turns import Thread, Turn


class Entry(Struct, kw_only=True, eq=False, gc=False):
    tokens: int
    thread: Thread
    ttl: float | None
    used_at: float | None
    readable_at: float
    exact: bool = False
    """Whether `tokens` was reported by the provider."""

    def serves(self, turn: Turn) -> bool:
        """Whether it is there when this turn is sent. Other threads must wait for the call that writes it."""
        if turn.time is None or self.used_at is None:
            return True
        if turn.thread is not self.thread and turn.time < self.readable_at:
            return False
        return self.ttl is None or turn.idle_since(self.used_at) <= self.ttl

    def refresh(self, turn: Turn) -> None:
        """Every use starts the lifetime again."""
        if turn.time is not None and (self.used_at is None or turn.time > self.used_at):
            self.used_at = turn.time

    def write_again(self, turn: Turn, ttl: float | None) -> None:
        if turn.time is None:
            return
        self.refresh(turn)
        self.ttl = ttl
        self.readable_at = min(self.readable_at, turn.time + (turn.latency or 0))

    def learn_size(self, reported: int) -> None:
        self.tokens = reported
        self.exact = True


def new_entry(turn: Turn, tokens: int, ttl: float | None) -> Entry:
    readable_at = (turn.time or 0) + (turn.latency or 0)
    return Entry(tokens=tokens, thread=turn.thread, ttl=ttl, used_at=turn.time, readable_at=readable_at)


class Lookup(Struct, frozen=True, kw_only=True, gc=False):
    """A prediction, and the entry that it expects to be read."""

    prediction: Prediction
    hit: Entry | None = None
