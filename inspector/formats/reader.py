"""What every format module provides."""

from abc import ABC, abstractmethod
from typing import ClassVar

from inspector.formats.values import Json
from inspector.model.builder import Builder


class Reader(ABC):
    """Folds one file's records into the builder, forwards only."""

    name: ClassVar[str]

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.trace = builder.trace

    @staticmethod
    @abstractmethod
    def claims(record: Json) -> bool:
        """Whether this record shows that the file is in this format."""

    @abstractmethod
    def feed(self, record: Json, line: int | None) -> None:
        """Take one record. Raises `RecordError` if it cannot be used."""

    def gather(self, records: list[Json]) -> list[Json]:
        """The records of a file that is one document, in the order to feed them."""
        return records

    def finish(self) -> None:  # noqa: B027
        """No more records will come: add a call that was waiting for its usage."""
