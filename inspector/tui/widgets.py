"""Three widgets that build only the lines that are in sight."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget

from inspector.text import one_line, visible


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


class _Pane(ScrollView, can_focus=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    _Pane {
        border: round $foreground 22%;
        border-title-color: $foreground;
        border-title-style: bold;
        overflow: hidden scroll;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $foreground 25%;
    }
    """

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._title = ""

    @property
    def width(self) -> int:
        return max(self.scrollable_content_region.width, 8)

    def entitle(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(visible(one_line(title, 120)))


class Rows(_Pane):
    """A list of any length, with one row selected."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.count = self.selected = 0
        self._row: Callable[[int, int], Text] = lambda _index, _width: Text()
        self._selected_style = ""

    def show(self, count: int, row: Callable[[int, int], Text], selected: int, selected_style: str) -> None:
        self.count, self._row, self.selected, self._selected_style = count, row, selected, selected_style
        self.virtual_size = Size(0, count)
        self._reveal()
        self.refresh()

    def _reveal(self) -> None:
        height, top = self.size.height, self.scroll_offset.y
        if not top <= self.selected < top + height:
            near = self.selected in (top - 1, top + height)
            top = self.selected - (height // 2 if not near else 0 if self.selected < top else height - 1)
        self.set_scroll(0, max(min(top, self.count - height), 0))
        self.vertical_scrollbar.position = self.scroll_y

    def on_resize(self) -> None:
        self._reveal()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        text = self._row(index, self.width) if index < self.count else None
        return _strip(self, text, self.width, self._selected_style if index == self.selected else "")

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y + self.scroll_offset.y < self.count:
            self.post_message(Clicked(self, offset.x, offset.y + self.scroll_offset.y, event.chain > 1))


class Prose(_Pane):
    """Text of any length, wrapped only as far as it has been scrolled."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._source: Callable[[int], Iterable[Text]] = lambda _width: ()
        self._rest: Iterator[Text] = iter(())
        self.lines: list[Text] = []

    def show(self, source: Callable[[int], Iterable[Text]], keep_place: bool = False) -> None:
        self._source = source
        self._rest, self.lines = iter(source(self.width)), []
        if not keep_place:
            self.set_scroll(0, 0)
            self.vertical_scrollbar.position = 0
        self._fill()
        self.refresh()

    def _fill(self) -> None:
        wanted, width = self.scroll_offset.y + self.size.height * 2 + 2, self.width
        while len(self.lines) < wanted and (text := next(self._rest, None)) is not None:
            self.lines += [text] if text.cell_len <= width else text.wrap(self.app.console, width, no_wrap=False)
        self.virtual_size = Size(0, len(self.lines))

    def on_resize(self) -> None:
        self.show(self._source, keep_place=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fill()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return _strip(self, self.lines[index] if index < len(self.lines) else None, self.width)
