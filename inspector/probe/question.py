"""What is to be asked, and in which of the four ways."""

from __future__ import annotations

import re
from functools import lru_cache
from math import inf
from typing import Literal

from msgspec import Struct

from inspector.analysis.search import phrase_pattern
from inspector.errors import InspectorError

Kind = Literal["once", "over-turns", "positions", "blame"]

# Room for a short answer after some reasoning.
USUAL_MAX_TOKENS = 1024
# A local model may take minutes to read a long window.
USUAL_TIMEOUT = 300.0
_LONGEST_TIMEOUT = 86_400
# The first and the last.
_FEWEST_POSITIONS = 2
_SURROGATE = re.compile("[\ud800-\udfff]")


class Question(Struct, frozen=True, kw_only=True):
    """Raises `InspectorError` if its fields do not go together."""

    ask: str
    expect: str
    fact: str | None = None
    """The words in the window that the answer rests on, where they are not the expected ones."""
    over_turns: bool = False
    positions: int | None = None
    plant: str | None = None
    blame: bool = False
    control: bool = False
    repeat: int = 1
    max_tokens: int = USUAL_MAX_TOKENS
    temperature: float | None = None
    timeout: float = USUAL_TIMEOUT

    def __post_init__(self) -> None:
        texts = (self.ask, self.expect, self.fact, self.plant)
        if any(text is not None and not text.strip() for text in texts):
            raise InspectorError("the question, the expected text, the fact and the plant cannot be empty")
        if _SURROGATE.search("".join(filter(None, texts))):
            raise InspectorError("the question, the expected text, the fact and the plant must be valid UTF-8")
        if [self.over_turns, self.positions is not None, self.blame].count(True) > 1:
            raise InspectorError("choose one of --over-turns, --positions and --blame")
        if (self.positions is None) != (self.plant is None):
            raise InspectorError("--positions and --plant go together")
        if self.positions is not None and self.positions < _FEWEST_POSITIONS:
            raise InspectorError(f"--positions must be at least {_FEWEST_POSITIONS}: the first and the last")
        if self.temperature is not None and not 0 <= self.temperature < inf:
            raise InspectorError("--temperature must be a number, and at least 0")
        if not self.timeout < _LONGEST_TIMEOUT:
            raise InspectorError("--timeout must be less than a day")
        if min(self.repeat, self.max_tokens, self.timeout) <= 0:
            raise InspectorError("--repeat, --max-tokens and --timeout must be above 0")

    @property
    def kind(self) -> Kind:
        if self.over_turns:
            return "over-turns"
        if self.positions:
            return "positions"
        return "blame" if self.blame else "once"

    @property
    def evidence(self) -> str:
        """What to look for in a window."""
        return self.fact or self.expect


def holds(text: str, phrase: str) -> bool:
    """Case and spacing are ignored, but 42 is not in 1420."""
    return _pattern(phrase).search(text.lower()) is not None


@lru_cache(maxsize=4)
def _pattern(phrase: str) -> re.Pattern[str]:
    pattern = phrase_pattern(phrase).pattern
    bare = phrase.strip()
    if bare[0].isdigit():
        pattern = rf"(?<!\d){pattern}"
    if bare[-1].isdigit():
        pattern = rf"{pattern}(?!\d)"
    return re.compile(pattern)
