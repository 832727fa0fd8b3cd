"""Three widgets that build only the lines that are in sight."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from inspector.text import one_line, visible

_WHEEL = 3
_THUMB = Style(color="#7d8590")


def _strip(widget: Widget, text: Text | None, width: int, style: str = "") -> Strip:
    base = widget.rich_style
    if text is None:
        return Strip.blank(width, base)
    console = widget.app.console
    if text.cell_len > width:
        text = text.copy()
        text.truncate(width, overflow="ellipsis")
    base = base + console.get_style(style) if style else base
    return Strip(Segment.apply_style(text.render(console), base)).adjust_cell_length(width, base)


class Clicked(Message):
    def __init__(self, widget: Widget, x: int, y: int, double: bool = False) -> None:
        super().__init__()
        self.widget, self.x, self.y, self.double = widget, x, y, double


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
        return _strip(self, self.lines[y] if y < len(self.lines) else None, self.size.width)

    def on_click(self, event: events.Click) -> None:
        self.post_message(Clicked(self, event.x - self.gutter.left, event.y))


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
        """One column is kept for the scroll mark."""
        return max(self.size.width - 1, 8)

    def entitle(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(visible(one_line(title, 120)))

    def move(self, lines: int) -> None:
        self.top = max(min(self.top + lines, self.count - self.size.height), 0)
        self.refresh()

    def on_mouse_scroll_down(self) -> None:
        self.move(_WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self.move(-_WHEEL)

    def _with_mark(self, y: int, text: Text | None, style: str = "") -> Strip:
        height, mark = self.size.height, " "
        if self.count > height:
            length = max(height * height // self.count, 1)
            start = self.top * (height - length) // (self.count - height)
            mark = "▐" if start <= y < start + length else " "
        thumb = Segment(mark, self.rich_style + _THUMB)
        return Strip([*_strip(self, text, self.width, style), thumb], self.width + 1)


class Rows(_Pane):
    """A list of any length, with one row selected."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.selected = 0
        self._row: Callable[[int, int], Text] = lambda _index, _width: Text()
        self._selected_style = ""

    def show(self, count: int, row: Callable[[int, int], Text], selected: int, selected_style: str) -> None:
        moved = selected != self.selected
        self.count, self._row, self.selected, self._selected_style = count, row, selected, selected_style
        self.move(self._to_selected() if moved else 0)

    def _to_selected(self) -> int:
        """One row at a time past an edge; after a jump, to the middle."""
        offset, height = self.selected - self.top, self.size.height
        return 0 if 0 <= offset < height else {-1: -1, height: 1}.get(offset, offset - height // 2)

    def on_resize(self) -> None:
        self.move(self._to_selected())

    def render_line(self, y: int) -> Strip:
        index = y + self.top
        text = self._row(index, self.width) if index < self.count else None
        return self._with_mark(y, text, self._selected_style if index == self.selected else "")

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y + self.top < self.count:
            self.post_message(Clicked(self, offset.x, offset.y + self.top, event.chain > 1))


class Prose(_Pane):
    """Text of any length, wrapped only as far as it has been scrolled."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._source: Callable[[int], Iterable[Text]] = lambda _width: ()
        self._rest: Iterator[Text] = iter(())
        self._lines: list[Text] = []

    def show(self, source: Callable[[int], Iterable[Text]], keep_place: bool = False) -> None:
        self._source, self._rest, self._lines = source, iter(source(self.width)), []
        self.move(0 if keep_place else -self.top)

    def move(self, lines: int) -> None:
        wanted, width = self.top + lines + self.size.height * 2, self.width
        while len(self._lines) < wanted and (text := next(self._rest, None)) is not None:
            self._lines += [text] if text.cell_len <= width else text.wrap(self.app.console, width, no_wrap=False)
        self.count = len(self._lines)
        super().move(lines)

    def on_resize(self) -> None:
        self.show(self._source, keep_place=True)

    def render_line(self, y: int) -> Strip:
        return self._with_mark(y, self._lines[y + self.top] if y + self.top < self.count else None)
