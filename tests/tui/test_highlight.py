import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.tui.highlight import _ALSO_CALLED, _LANGUAGES, coloured_code, coloured_diff, coloured_prose, language_of
from inspector.tui.palette import _DARK_PALETTE as PALETTE
from inspector.tui.text import line


def styled(text, style):
    return [text.plain[span.start : span.end] for span in text.spans if span.style == style]


def test_code_is_coloured_after_its_line_numbers():
    first, second = coloured_code(["    12\tdef total():", "    13→    pass  # soon"], language_of("a/b.PY"), PALETTE)
    assert (styled(first, PALETTE.what_if), styled(first, PALETTE.quiet)) == (["def"], ["    12 "])
    assert styled(second, PALETTE.quiet) == ["    13→", "# soon"]


def test_only_fenced_code_is_coloured_in_prose():
    lines = list(coloured_prose(["if you like:", "```python", "if x: y", "```", "if not, no"], PALETTE))
    assert [styled(text, PALETTE.what_if) for text in lines] == [[], [], ["if"], [], []]


def test_a_diffs_headings_are_not_taken_for_changes():
    lines = coloured_diff(["--- a/x", "+++ b/x", "-old", "+new", " same"], PALETTE)
    assert [[span.style for span in text.spans] for text in lines] == [
        ["bold"],
        ["bold"],
        [PALETTE.bad],
        [PALETTE.good],
        [],
    ]


@pytest.mark.parametrize("language", sorted(_LANGUAGES | set(_ALSO_CALLED.values())))
def test_colouring_changes_no_text(language):
    code = ['x = "[b]a" # c', "", "```py", "<a href='\x1b[0m'>\r", "  /* open", "é ${y}", "```", "end"]
    assert [text.plain for text in coloured_code(code, language, PALETTE)] == [line(text).plain for text in code]


@given(st.lists(st.text("`ab \"'#py", max_size=8), max_size=12))
def test_prose_keeps_every_line(lines):
    assert [text.plain for text in coloured_prose(lines, PALETTE)] == lines
