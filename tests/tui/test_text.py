import pytest
from rich.console import Console

from inspector.tui.text import line, wrapped


@pytest.mark.parametrize(
    ("parts", "lines"),
    [
        ([("12 ", "dim"), "  total = first + second"], ["12   total = first +", "     second"]),
        ([("- total = first + second", "red")], ["- total = first +", "  second"]),
        (["12 things that you said are gone"], ["12 things that you", "said are gone"]),
        ([" " * 15 + "far too deep"], [" " * 15 + "far", "too deep"]),
    ],
)
def test_a_long_line_goes_on_under_its_text(parts, lines):
    assert [text.plain.rstrip() for text in wrapped(line(*parts), 20, Console())] == lines
