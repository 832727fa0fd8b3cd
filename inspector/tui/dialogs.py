"""Small screens on top of the main one: a question, the choice of a thread, and the help."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from inspector.model.blocks import LANES
from inspector.model.names import title_of
from inspector.model.trace import TraceSnapshot
from inspector.present.figures import plural
from inspector.present.lanes import LABELS, MEANINGS
from inspector.tui.actions import GROUPS, Action
from inspector.tui.palette import Palette
from inspector.tui.text import line
from inspector.tui.widgets import Clicked, Prose, Rows, row_within

_HELP_COLUMN = 46
_BORDER_LINES = 2
_WORD_WIDTH = 19
_WORDS = {
    "turn": "one call to the model",
    "window": "all that the model was sent in a turn",
    "block": "one piece of a window: a message, a tool's result, a chunk",
    "cache miss": "text that the provider had cached, and that was paid for in full again",
    "stale": "in the window, but no longer true of its file or source",
    "evicted": "taken out of the window to make room",
    "compaction": "the history was replaced by a summary",
    "what-if": "the session replayed with one thing changed",
    "R1, R2, R3": "the three checks: the cache, stale sources, lost decisions",
    "~ before a figure": "an estimate or a prediction",
}


class Question(ModalScreen[str]):
    """Gives what was typed, or None."""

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


class ThreadChoice(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("escape,q", "dismiss"),
        ("down,j,t", "move(1)"),
        ("up,k", "move(-1)"),
        ("pagedown", "move(10)"),
        ("pageup", "move(-10)"),
        ("enter", "choose"),
    ]
    DEFAULT_CSS = """
    ThreadChoice { align: center middle; }
    ThreadChoice Rows { width: 90%; max-width: 110; max-height: 80%; border: round $primary; background: $background; }
    """

    def __init__(
        self, trace: TraceSnapshot, current: str | None, palette: Palette, pick: Callable[[str | None], None]
    ) -> None:
        """`current`, and what `pick` is called with, is a thread's name or None for all threads."""
        super().__init__()
        self._palette = palette
        self._pick = pick
        self._names = [None, *(thread.name for thread in trace.threads)]
        self._selected = self._names.index(current) if current in self._names else 0
        self._lines = [line(" All threads")]
        name_width = max((len(thread.name) for thread in trace.threads), default=0)
        for thread, history in trace.threads.items():
            count = (f"{plural(len(history.turns), 'turn'):>11}  ", palette.quiet)
            self._lines.append(line(f" {thread.name:<{name_width}} ", count, title_of(history.turns[0])))
        self._rows = Rows("choices")
        self._rows.set_title("Threads")
        self._rows.styles.height = len(self._lines) + _BORDER_LINES

    def compose(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, step: int) -> None:
        count = len(self._lines)
        self._selected = row_within(self._selected + step, count)
        self._rows.show(count, lambda index, _width: self._lines[index], self._selected, self._palette.selected)

    def action_choose(self) -> None:
        self._pick(self._names[self._selected])
        self.dismiss()

    def on_clicked(self, event: Clicked) -> None:
        self._selected = event.y
        self.action_choose()


class Help(ModalScreen[None]):
    GROUPS: ClassVar[dict[str, list[Action]]] = GROUPS
    SECOND_COLUMN_FROM = "Lists and text"
    """In two columns, this group starts the second, which makes them about equally long."""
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

    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self._palette = palette
        self._prose = Prose("help")

    def compose(self) -> ComposeResult:
        yield self._prose

    def on_mount(self) -> None:
        self._prose.set_title("Help · ↑↓ scroll · esc close")
        self._prose.show(self._lines)

    def action_scroll(self, lines: int) -> None:
        self._prose.move(lines)

    def _lines(self, width: int) -> Iterator[Text]:
        titles = list(self.GROUPS)
        if width < _HELP_COLUMN * 2:
            yield from self._keys(titles)
        else:
            split = titles.index(self.SECOND_COLUMN_FROM)
            yield from _side_by_side(self._keys(titles[:split]), self._keys(titles[split:]))
        yield from self.legend()

    def legend(self) -> Iterator[Text]:
        yield line(("Words", "bold"))
        for word, meaning in _WORDS.items():
            yield line((word.ljust(_WORD_WIDTH), self._palette.accent), meaning)
        yield line()
        yield line(("Lanes", "bold"), (" (in brackets: the name in policies and JSON)", self._palette.quiet))
        for lane in LANES:
            label = f" {LABELS[lane]}".ljust(_WORD_WIDTH - 1)
            yield line(self._palette.swatch(lane), label, MEANINGS[lane], (f" ({lane})", self._palette.quiet))
        yield line()
        yield line(("Marks", "bold"))
        yield line("✗ cache miss  ! stale source  ▼ evicted  ◆ compaction  • another finding  ┸ prompt  ┊ idle")
        yield line("+ new in this turn  ~ changed  ← the model's answer  ▸ a group, which enter opens")
        yield line("• after a view's name: its check found a problem")

    def _keys(self, titles: Sequence[str]) -> Iterator[Text]:
        for title in titles:
            yield line((title, "bold"))
            for action in self.GROUPS[title]:
                yield line((f"{action.shown_as:<8}", self._palette.accent), action.description)
            yield line()


def _side_by_side(left_column: Iterable[Text], right_column: Iterable[Text]) -> Iterator[Text]:
    for left, right in zip_longest(left_column, right_column):
        both = line() if left is None else left
        if right is not None:
            both.truncate(_HELP_COLUMN, pad=True)
            both.append_text(right)
        yield both
