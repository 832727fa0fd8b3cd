"""Regular expressions that are compiled when they are first used."""

import re
from typing import Any, cast


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile` at the top of a module.

    A run uses few of the package's patterns, and compiling them all would be a sixth of its start-up.
    """
    return cast(re.Pattern[str], _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Asked once for each method, which is then found on the object itself."""
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)
        return method
