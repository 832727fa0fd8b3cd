"""What `fit` remembers from one call to the next, only to be faster."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")

_MOST_BYTES = 16 << 20
# What an entry takes besides its text.
_BYTES_AN_ENTRY = 400


class Memo(Generic[_Value]):
    """It starts afresh once it is full. Threads may share it: a race costs no more than some work done again."""

    def __init__(self) -> None:
        self._values: dict[Hashable, _Value] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> _Value | None:
        return self._values.get(key)

    def put(self, key: Hashable, value: _Value, text_bytes: int = 0) -> None:
        if self._bytes > _MOST_BYTES:
            self._values = {}
            self._bytes = 0
        self._values[key] = value
        self._bytes += _BYTES_AN_ENTRY + text_bytes
