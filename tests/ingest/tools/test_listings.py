import json

import pytest

from inspector.model.file_text import Excerpt
from tests.ingest.tools.use import events

LINES = "x = 1\n\ny = 2"


def excerpt(output, path="a.py", **given):
    (read,) = events("read", {"path": path, **given}, output)
    return read.text.excerpt()


@pytest.mark.parametrize(
    "output",
    [
        "x = 1  \r\n\r\ny = 2\r\n",
        "     1→x = 1\n     2→\n     3→y = 2",
        "1\tx = 1\n2\n3\ty = 2",
        "<file>\n00001| x = 1\n00002| \n00003| y = 2\n</file>",
        f"File: a.py\n```python\n{LINES}\n```",
        json.dumps({"content": LINES}),
    ],
)
def test_wrappers_and_line_numbers_are_no_part_of_the_file(output):
    assert excerpt(output) == Excerpt(text=LINES, first_line=1, whole=True)


@pytest.mark.parametrize(
    ("path", "output"),
    [
        ("a.txt", "1: one\n3: three"),
        ("a.txt", "1: one\nand\n3: three"),
        ("a.json", json.dumps({"content": LINES})),
        ("a.md", f"```python\n{LINES}\n```"),
        pytest.param("pi.txt", "31415" * 1000, id="5,000 digits"),
    ],
)
def test_a_files_own_text_may_look_like_them(path, output):
    assert excerpt(output, path).text == output


def test_part_of_a_file():
    assert excerpt("7\tx = 1", offset=7) == Excerpt(text="x = 1", first_line=7, whole=False)
    assert excerpt("x = 1", offset=7) == Excerpt(text="x = 1", first_line=None, whole=False)
    assert excerpt("x = 1\n\n[Showing lines 1-1 of 9]") == Excerpt(text="x = 1", first_line=1, whole=False)
    assert not excerpt("x = 1\n" * 2000).whole


@pytest.mark.parametrize("output", ["x = 1\n…9 tokens truncated…\ny = 2", pytest.param("x" * 2000, id="a cut line")])
def test_cut_text_has_no_excerpt(output):
    assert excerpt(output) is None
