"""Names from a fixed list, as people type them."""

from collections.abc import Sequence
from typing import Any

_SEPARATORS = str.maketrans("", "", " _-")


def respelled(given: Any, names: Sequence[str]) -> Any:
    """The name that `given` is in another case, such as "Tool-Output" or "toolOutput"; or else `given` itself."""
    if given in names or not isinstance(given, str):
        return given
    return next((name for name in names if _letters(name) == _letters(given)), given)


def _letters(name: str) -> str:
    return name.translate(_SEPARATORS).casefold()
