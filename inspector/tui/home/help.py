"""The home screen's help."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from inspector.tui.dialogs import Help
from inspector.tui.home import actions
from inspector.tui.palette import Palette
from inspector.tui.text import line

_WORDS = {
    "Turn": "One call to the model.",
    "Cost": "Of the calls in the period, each counted once.",
    "Peak": "The most tokens that the model was sent in one turn.",
    "Hit rate": "The share of tokens that came cheaply from the cache.",
    "Compactions": "How often the history was replaced by a summary.",
    "Marks": "● live  » next turn  ✗ error  ! warning  ~ estimate",
}
_WORD_WIDTH = 13


class HomeHelp(Help):
    GROUPS = actions.GROUPS
    SECOND_COLUMN_FROM = "Panes"

    def __init__(self, notes: Sequence[str], palette: Palette) -> None:
        super().__init__(palette)
        self._notes = notes

    def legend(self) -> Iterator[Text]:
        for word, meaning in _WORDS.items():
            yield line((word.ljust(_WORD_WIDTH), "bold"), meaning)
        if self._notes:
            yield line()
            yield line(("About these totals", "bold"))
            yield from map(line, self._notes)
