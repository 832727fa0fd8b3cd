"""What the cache model expects of one turn."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cache.rules import Rule
from inspector.model.calls import CacheBreakpoint


class CacheScope(Struct, frozen=True, kw_only=True):
    """What must be equal, besides content, for two requests to share a prefix."""

    rule: Rule
    settings: Mapping[str, str]
    """Those of the request's settings that matter to the cache."""

    # Each is a hash of the model and of the settings that spoil that part of the prompt or an earlier one.
    tools_key: int
    system_key: int
    messages_key: int


class Prediction(Struct, frozen=True, kw_only=True, gc=False):
    read: int
    write: int
    scope: CacheScope
    breakpoints: Sequence[CacheBreakpoint] = ()
    """Those that were in force, whether the trace shows them or they were assumed."""
    ttl: float | None = None
    """The lifetime of what the turn writes."""

    def with_read(self, read: int) -> "Prediction":
        """What more is read is not written."""
        write = max(self.write - max(read - self.read, 0), 0)
        return replace(self, read=read, write=write)
