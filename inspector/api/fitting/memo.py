"""What `fit` remembers from one call to the next, only to be faster."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")

_BYTES_AN_ENTRY = 400


class Memo(Generic[_Value]):
    """It starts afresh at about `limit` bytes. Threads may share it: a race costs no more than some work done again."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[Hashable, _Value] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> _Value | None:
        return self._values.get(key)

    def put(self, key: Hashable, value: _Value, text_bytes: int = 0) -> None:
        if self._bytes > self._limit:
            self._values = {}
            self._bytes = 0
        self._values[key] = value
        self._bytes += _BYTES_AN_ENTRY + text_bytes
