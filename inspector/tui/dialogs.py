"""Small screens on top of the main one: a question, a choice and the help."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from inspector.model.blocks import LANES
from inspector.tui.actions import GROUPS
from inspector.tui.ink import Ink, line
from inspector.tui.widgets import Clicked, Prose, Rows

_HELP_COLUMN = 46


class Question(ModalScreen[str]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss")]
    DEFAULT_CSS = """
    Question { align: center bottom; background: transparent; }
    Question Input, Question Input:focus { border: round $primary; background: $background; border-title-style: bold; }
    """

    def __init__(self, question: str, suggestion: str = "") -> None:
        super().__init__()
        self._input = Input(suggestion)
        self._input.border_title = question

    def compose(self) -> ComposeResult:
        yield self._input

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())


class Choice(ModalScreen[int]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q", "dismiss"),
        ("down,j,t", "move(1)"),
        ("up,k", "move(-1)"),
        ("pagedown", "move(10)"),
        ("pageup", "move(-10)"),
        ("enter", "choose"),
    ]
    DEFAULT_CSS = """
    Choice { align: center middle; }
    Choice Rows { width: 90%; max-width: 110; max-height: 80%; border: round $primary; background: $background; }
    """

    def __init__(self, title: str, choices: Sequence[Text], selected: int, ink: Ink) -> None:
        super().__init__()
        self._choices, self._selected, self._ink = choices, selected, ink
        self._rows = Rows("choices")
        self._rows.entitle(title)
        self._rows.styles.height = len(choices) + 2

    def compose(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, step: int) -> None:
        self._selected = max(min(self._selected + step, len(self._choices) - 1), 0)
        self._rows.show(len(self._choices), lambda index, _: self._choices[index], self._selected, self._ink.selected)

    def action_choose(self) -> None:
        self.dismiss(self._selected)

    def on_clicked(self, event: Clicked) -> None:
        self.dismiss(event.y)


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q,question_mark", "dismiss"),
        ("down,j", "scroll(1)"),
        ("up,k", "scroll(-1)"),
        ("pagedown,space", "scroll(10)"),
        ("pageup", "scroll(-10)"),
    ]
    DEFAULT_CSS = """
    Help { align: center middle; }
    Help Prose { width: 94%; max-width: 100; height: 92%; max-height: 42; }
    Help Prose { padding-left: 1; border: round $primary; background: $background; }
    """

    def __init__(self, ink: Ink) -> None:
        super().__init__()
        self._ink = ink
        self._prose = Prose("help")

    def compose(self) -> ComposeResult:
        yield self._prose

    def on_mount(self) -> None:
        self._prose.entitle("Help · ↑↓ scroll · esc close")
        self._prose.show(self._lines)

    def action_scroll(self, lines: int) -> None:
        self._prose.move(lines)

    def _lines(self, width: int) -> Iterator[Text]:
        ink = self._ink
        keys: list[Text] = []
        for title, actions in GROUPS.items():
            keys += [
                line((title, "bold")),
                *(line((f"{each.shown_as:<8}", ink.accent), each.description) for each in actions),
                line(),
            ]
        half = (
            next(at for at in range(len(keys) // 2 - 8, len(keys)) if not keys[at].plain) + 1
            if width >= _HELP_COLUMN * 2
            else len(keys)
        )
        for at in range(max(half, len(keys) - half)):
            left = keys[at] if at < half else line()
            if half + at < len(keys):
                left.truncate(_HELP_COLUMN, pad=True)
                left.append_text(keys[half + at])
            yield left
        yield line(("Marks  ", "bold"), "✗ cache miss  ! stale  ▼ evicted  ◆ compaction  + new  ← reply")
        yield line(("Sizes  ", "bold"), "~ is an estimate or a prediction; a plain figure was reported or counted")
        yield line(("Lanes  ", "bold"), *(part for lane in LANES for part in (ink.swatch(lane), f"\u00a0{lane}  ")))
