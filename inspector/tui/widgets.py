"""Three widgets that build only the lines that are in sight."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from inspector.model.names import one_line
from inspector.present.safe_text import visible

_LINES_A_NOTCH = 3
_THUMB = Style(color="#7d8590")
_TITLE_WIDTH = 120
# A pane has no size before it is laid out, and text must still have a width to wrap to.
_NARROWEST = 8


def _strip(widget: Widget, text: Text | None, width: int, style: str = "") -> Strip:
    """A line as Textual draws it, cut or padded to the width."""
    base = widget.rich_style
    if text is None:
        return Strip.blank(width, base)
    console = widget.app.console
    if text.cell_len > width:
        text = text.copy()
        text.truncate(width, overflow="ellipsis")
    if style:
        base += console.get_style(style)
    return Strip(Segment.apply_style(text.render(console), base)).adjust_cell_length(width, base)


def row_within(index: int, count: int) -> int:
    """The nearest row that a list of this length has. An empty list has row 0."""
    return clamp(index, 0, max(count - 1, 0))


class Clicked(Message):
    """`x` and `y` count from the start of the widget's content, wherever it is scrolled to."""

    def __init__(self, widget: Widget, *, x: int, y: int, double: bool = False) -> None:
        super().__init__()
        self.widget = widget
        self.x = x
        self.y = y
        self.double = double


class Wheeled(Message):
    def __init__(self, widget: Widget, *, is_up: bool) -> None:
        super().__init__()
        self.widget = widget
        self.is_up = is_up


class Lines(Widget):
    """As tall as the lines that it is given."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Lines { height: 0; }"

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.lines: Sequence[Text] = ()

    def show(self, lines: Sequence[Text]) -> None:
        if len(lines) != len(self.lines):
            self.styles.height = len(lines)
        changed = [y for y, text in enumerate(lines) if y >= len(self.lines) or text != self.lines[y]]
        self.lines = lines
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        text = self.lines[y] if y < len(self.lines) else None
        return _strip(self, text, self.size.width)

    def on_click(self, event: events.Click) -> None:
        self.post_message(Clicked(self, x=event.x - self.gutter.left, y=event.y, double=event.chain > 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(Wheeled(self, is_up=True))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(Wheeled(self, is_up=False))


class _Pane(Widget):
    """Scrolls by itself. A ScrollView lays the screen out again whenever its length changes, which costs two frames."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    _Pane { border: round $foreground 22%; border-title-color: $foreground; border-title-style: bold; }
    """

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.count = 0
        self.top = 0
        self._title = ""

    @property
    def width(self) -> int:
        """One column is kept for the scroll bar."""
        return max(self.size.width - 1, _NARROWEST)

    @property
    def page(self) -> int:
        """How many of its lines are in sight."""
        return self.size.height

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(visible(one_line(title, _TITLE_WIDTH)))

    def move(self, lines: int) -> None:
        """Scroll down, or up if `lines` is negative."""
        self.top = max(min(self.top + lines, self.count - self.page), 0)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.move(_LINES_A_NOTCH)

    def on_mouse_scroll_up(self) -> None:
        self.move(-_LINES_A_NOTCH)

    def _thumb_covers(self, y: int) -> bool:
        height = self.page
        if self.count <= height:
            return False
        length = max(height * height // self.count, 1)
        start = self.top * (height - length) // (self.count - height)
        return start <= y < start + length

    def _with_scroll_bar(self, y: int, text: Text | None, style: str = "") -> Strip:
        bar = Segment("▐" if self._thumb_covers(y) else " ", self.rich_style + _THUMB)
        return Strip([*_strip(self, text, self.width, style), bar], self.width + 1)


class Rows(_Pane):
    """A list of any length, with one row selected."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.selected = 0
        self._row: Callable[[int, int], Text] = lambda _index, _width: Text()
        self._selected_style = ""
        self.heading: Callable[[int], Text | None] = lambda _width: None
        """Makes the line that stays above the rows, for a width. A click on it has a `y` of -1."""

    @property
    def page(self) -> int:
        return max(self.size.height - self._heading_lines, 0)

    @property
    def _heading_lines(self) -> int:
        return 0 if self.heading(self.width) is None else 1

    def show(self, count: int, row: Callable[[int, int], Text], selected: int, selected_style: str) -> None:
        """`row` makes the line for an index and a width."""
        has_moved = selected != self.selected
        self.count = count
        self.selected = selected
        self._row = row
        self._selected_style = selected_style
        self.move(self._lines_to_selected() if has_moved else 0)

    def rewind(self) -> None:
        """For another list, which must not start where the last one was scrolled to."""
        self.top = 0
        self.selected = 0

    def _lines_to_selected(self) -> int:
        """One row at a time past an edge; after a jump, to the middle."""
        offset = self.selected - self.top
        height = self.page
        if 0 <= offset < height:
            return 0
        if offset == -1:
            return -1
        if offset == height:
            return 1
        return offset - height // 2

    def on_resize(self) -> None:
        self.move(self._lines_to_selected())

    def render_line(self, y: int) -> Strip:
        y -= self._heading_lines
        if y < 0:
            return _strip(self, self.heading(self.width), self.width + 1)
        index = y + self.top
        text = self._row(index, self.width) if index < self.count else None
        style = self._selected_style if index == self.selected else ""
        return self._with_scroll_bar(y, text, style)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None:
            return
        y = offset.y - self._heading_lines
        if y < 0:
            self.post_message(Clicked(self, x=offset.x, y=y))
        elif y + self.top < self.count:
            self.post_message(Clicked(self, x=offset.x, y=y + self.top, double=event.chain > 1))


class Prose(_Pane):
    """Text of any length, wrapped only as far as it has been scrolled."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._source: Callable[[int], Iterable[Text]] = lambda _width: ()
        self._unwrapped: Iterator[Text] = iter(())
        self._lines: list[Text] = []

    def show(self, source: Callable[[int], Iterable[Text]], keep_place: bool = False) -> None:
        """`source` makes the lines for a width."""
        self._source = source
        self._unwrapped = iter(source(self.width))
        self._lines = []
        self.move(0 if keep_place else -self.top)

    def move(self, lines: int) -> None:
        # A page beyond the one in sight, so that the scroll bar shows that there is more.
        wanted = self.top + lines + self.size.height * 2
        width = self.width
        while len(self._lines) < wanted and (text := next(self._unwrapped, None)) is not None:
            if text.cell_len <= width:
                self._lines.append(text)
            else:
                self._lines += text.wrap(self.app.console, width, no_wrap=False)
        self.count = len(self._lines)
        super().move(lines)

    def on_resize(self) -> None:
        self.show(self._source, keep_place=True)

    def render_line(self, y: int) -> Strip:
        index = y + self.top
        text = self._lines[index] if index < self.count else None
        return self._with_scroll_bar(y, text)
