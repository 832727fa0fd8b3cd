"""Three widgets that build only the lines that are in sight, and repaint only those that have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Span, Text
from textual import events
from textual.content import Content
from textual.geometry import Region, Size, clamp
from textual.message import Message
from textual.reactive import Reactive
from textual.strip import Strip
from textual.widget import Widget

from inspector.model.names import one_line
from inspector.present.safe_text import visible
from inspector.tui.text import wrapped

_LINES_A_NOTCH = 3
_THUMB = Style(color="#7d8590")
_TITLE_WIDTH = 120
# A pane has no size before it is laid out, and text must still have a width to wrap to.
_NARROWEST = 8
# Several screens of lines.
_STRIPS_KEPT = 1000


class _Look(NamedTuple):
    """All that decides how a line looks, as a value that can be compared and looked up."""

    plain: str
    spans: tuple[Span, ...]
    style: str
    edge: str
    """The scroll bar's cell, where there is one."""


def _look(text: Text | None, style: str = "", edge: str = "") -> _Look:
    if text is None:
        return _Look("", (), "", edge)
    return _Look(text.plain, tuple(text.spans), style, edge)


@lru_cache(maxsize=_STRIPS_KEPT)
def _strip(look: _Look, width: int, base: Style, console: Console) -> Strip:
    """A line as Textual draws it, cut or padded to the width."""
    text = Text(look.plain, spans=list(look.spans), end="")
    text.truncate(max(width - len(look.edge), 0), overflow="ellipsis", pad=True)
    style = base + console.get_style(look.style) if look.style else base
    segments = list(Segment.apply_style(text.render(console), style))
    if look.edge:
        segments.append(Segment(look.edge, base + _THUMB))
    return Strip(segments, width)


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


class Box(Widget):
    """Its size does not depend on what it holds."""

    ALLOW_SELECT = False
    # Textual would lay the screen out a second time after each change of size, and that costs a frame.
    virtual_size = Reactive(Size(0, 0), repaint=False)


class _LineBox(Box):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._looks: list[_Look] = []
        self._fitted_to = Size(0, 0)
        self._base_style = Style()

    def _looks_in_sight(self) -> list[_Look]:
        raise NotImplementedError

    def _repaint_changes(self) -> None:
        earlier = self._looks
        self._looks = self._looks_in_sight()
        changed = [y for y, look in enumerate(self._looks) if y >= len(earlier) or look != earlier[y]]
        if changed:
            self.refresh(*(Region(0, y, self._fitted_to.width, 1) for y in changed))

    def _fit(self, earlier: Size) -> None:
        """Take up a new size."""

    def render_lines(self, crop: Region) -> list[Strip]:
        """A new size is taken up here, because Textual tells of it only after it has drawn a frame."""
        if self.size != self._fitted_to:
            earlier = self._fitted_to
            self._fitted_to = self.size
            self._fit(earlier)
            self._looks = self._looks_in_sight()
        self._base_style = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        look = self._looks[y] if y < len(self._looks) else _look(None)
        return _strip(look, self._fitted_to.width, self._base_style, self.app.console)


class Lines(_LineBox):
    """As tall as the lines that it is given."""

    DEFAULT_CSS = "Lines { height: 0; }"

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.lines: Sequence[Text] = ()

    def show(self, lines: Sequence[Text]) -> None:
        if len(lines) != len(self.lines):
            self.styles.height = len(lines)
        self.lines = lines
        self._repaint_changes()

    def _looks_in_sight(self) -> list[_Look]:
        return list(map(_look, self.lines))

    def on_click(self, event: events.Click) -> None:
        self.post_message(Clicked(self, x=event.x - self.gutter.left, y=event.y, double=event.chain > 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(Wheeled(self, is_up=True))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(Wheeled(self, is_up=False))


class _Pane(_LineBox):
    """Scrolls by itself. A ScrollView lays the screen out again whenever its length changes, which costs two frames."""

    DEFAULT_CSS = """
    _Pane { border: round $foreground 22%; border-title-color: $foreground; border-title-style: bold; }
    _Pane { border-subtitle-color: $foreground 60%; }
    """

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.count = 0
        self.top = 0
        self._title = ""
        self._subtitle = ""

    @property
    def width(self) -> int:
        """One column is kept for the scroll bar."""
        return max(self._fitted_to.width - 1, _NARROWEST)

    @property
    def page(self) -> int:
        """How many of its lines are in sight."""
        return self._fitted_to.height

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(visible(one_line(title, _TITLE_WIDTH)))

    def set_subtitle(self, subtitle: str) -> None:
        if subtitle != self._subtitle:
            self._subtitle = subtitle
            self.border_subtitle = subtitle

    def move(self, lines: int) -> None:
        """Scroll down, or up if `lines` is negative."""
        self._scroll(lines)
        self._repaint_changes()

    def _scroll(self, lines: int) -> None:
        self.top = max(min(self.top + lines, self.count - self.page), 0)

    def on_mouse_scroll_down(self) -> None:
        self.move(_LINES_A_NOTCH)

    def on_mouse_scroll_up(self) -> None:
        self.move(-_LINES_A_NOTCH)

    def _scroll_bar(self) -> str:
        """A cell for each line in sight."""
        height = self.page
        if self.count <= height or not height:
            return " " * height
        length = max(height * height // self.count, 1)
        start = self.top * (height - length) // (self.count - height)
        return (" " * start + "▐" * length).ljust(height)


class Rows(_Pane):
    """A list of any length, with one row selected."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.selected = 0
        self._row: Callable[[int, int], Text] = lambda _index, _width: Text()
        self._selected_style = ""
        self.heading: Callable[[int], Text | None] = lambda _width: None
        """Makes the line that stays above the rows, for a width. A click on it has a `y` of -1."""
        self.below: Callable[[int, int], Sequence[Text]] = lambda _width, _lines: ()
        """Makes lines that cannot be selected, for a width and the number that the rows leave empty."""

    @property
    def page(self) -> int:
        return max(self._fitted_to.height - self._heading_lines, 0)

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

    def _fit(self, earlier: Size) -> None:
        self._scroll(self._lines_to_selected())

    def _looks_in_sight(self) -> list[_Look]:
        width = self.width
        heading = self.heading(width)
        looks = [] if heading is None else [_look(heading)]
        below = iter(self.below(width, self.page - self.count))
        for index, edge in enumerate(self._scroll_bar(), self.top):
            text = self._row(index, width) if index < self.count else next(below, None)
            looks.append(_look(text, self._selected_style if index == self.selected else "", edge))
        return looks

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
        self._start_over()
        self.move(0 if keep_place else -self.top)

    def _start_over(self) -> None:
        self._unwrapped = iter(self._source(self.width))
        self._lines = []

    def _scroll(self, lines: int) -> None:
        # A page beyond the one in sight, so that the scroll bar shows that there is more.
        wanted = self.top + lines + self.page * 2
        width = self.width
        while len(self._lines) < wanted and (text := next(self._unwrapped, None)) is not None:
            self._lines += wrapped(text, width, self.app.console)
        self.count = len(self._lines)
        super()._scroll(lines)

    def _fit(self, earlier: Size) -> None:
        if earlier.width != self._fitted_to.width:
            self._start_over()
        self._scroll(0)

    def _looks_in_sight(self) -> list[_Look]:
        in_sight = self._lines[self.top : self.top + self.page]
        return [_look(text, edge=edge) for text, edge in zip_longest(in_sight, self._scroll_bar())]
