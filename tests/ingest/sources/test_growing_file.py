from pathlib import Path

import pytest

from inspector.ingest.json_values import RecordError
from inspector.ingest.sources import growing_file
from inspector.ingest.sources.files import DiskFile
from inspector.ingest.sources.growing_file import GrowingFile
from tests.ingest.reading import append
from tests.traces import write


@pytest.fixture
def path():
    return write([])


def test_each_read_gives_what_is_new_with_its_line_number(path):
    source = GrowingFile(DiskFile(path))
    append(path, b'{"a": 1}\n\n')
    assert list(source.entries()) == [(1, {"a": 1})]
    append(path, b'{"b": 2}\n')
    assert list(source.entries()) == [(3, {"b": 2})]
    assert (list(source.entries()), source.offset) == ([], source.size())


def test_a_read_that_is_dropped_goes_on_where_it_stopped(path):
    append(path, b"1\n2\n3\n")
    source = GrowingFile(DiskFile(path))
    assert next(source.entries()) == (1, 1)
    assert list(source.entries()) == [(2, 2), (3, 3)]


def test_half_a_line_is_waited_for_and_a_whole_one_needs_no_line_end(path):
    source = GrowingFile(DiskFile(path))
    append(path, b'{"a":')
    assert (list(source.entries()), source.unfinished) == ([], True)
    append(path, b" 1}")
    assert (list(source.entries()), source.unfinished) == ([(1, {"a": 1})], False)
    append(path, b"\n{}\n")
    assert list(source.entries()) == [(2, {})]


def test_a_line_that_can_never_be_a_record_is_reported_once(path):
    source = GrowingFile(DiskFile(path))
    append(path, b"Export of")
    assert [(line, isinstance(value, RecordError)) for line, value in source.entries()] == [(1, True)]
    append(path, b" Monday\n{}\n")
    assert list(source.entries()) == [(2, {})]


def test_the_limit_on_a_line_leaves_out_its_end(path, monkeypatch):
    monkeypatch.setattr(growing_file, "MAX_LINE_BYTES", 5)
    append(path, b'"abc"\n"abcd"\n"abcdefghijklmnop"\n{}\n')
    found = [(line, type(value)) for line, value in GrowingFile(DiskFile(path)).entries()]
    assert found == [(1, str), (2, RecordError), (3, RecordError), (4, dict)]


def swap_for_a_copy(path):
    Path("copy").write_bytes(path.read_bytes())
    Path("copy").replace(path)


@pytest.mark.parametrize(
    ("change", "is_replaced"),
    [
        pytest.param(lambda path: append(path, b"{}\n"), False, id="grown"),
        pytest.param(Path.unlink, False, id="gone"),
        pytest.param(lambda path: path.write_bytes(b""), True, id="emptied"),
        pytest.param(lambda path: path.write_bytes(b'{"a": 2}\n{}\n'), True, id="rewritten"),
        pytest.param(swap_for_a_copy, True, id="swapped"),
    ],
)
def test_a_file_is_replaced_when_what_was_read_is_not_its_start(path, change, is_replaced):
    append(path, b'{"a": 1}\n')
    source = GrowingFile(DiskFile(path))
    list(source.entries())
    change(path)
    assert source.was_replaced() == is_replaced


def entries_of(path):
    return [
        (line, "error" if isinstance(value, RecordError) else value)
        for line, value in GrowingFile(DiskFile(path)).entries()
    ]


@pytest.mark.parametrize(
    ("content", "entries"),
    [
        (b'{\n "a": 1\n}\n\n{\n\t"a": 2\n}', [(1, {"a": 1}), (5, {"a": 2})]),
        (b'{\n "a": 1\n}{\n "a": 2\n}{"a": 3}\n', [(1, {"a": 1}), (3, {"a": 2}), (5, {"a": 3})]),
        (b'Starting\n{\n "a": 1\n}\nDone\n', [(1, "error"), (2, {"a": 1}), (5, "error")]),
        (b'{\n "a": [\n{\n "a": 2\n}\n', [(1, "error"), (3, {"a": 2})]),
        (b'{"a": 1}{"a": 2} oops\n{}\n', [(1, [{"a": 1}, {"a": 2}]), (1, "error"), (2, {})]),
        (b'{}\n\xef\xbb\xbf{"a": 1}\n', [(1, {}), (2, {"a": 1})]),
    ],
)
def test_a_record_may_span_lines_or_share_one(path, content, entries):
    append(path, content)
    assert entries_of(path) == entries


def test_an_indented_record_is_waited_for(path):
    source = GrowingFile(DiskFile(path))
    append(path, b'{\n "a": 1\n}\n{\n "a":')
    assert (list(source.entries()), source.unfinished) == ([(1, {"a": 1})], True)
    append(path, b" 2\n}\n")
    assert (list(source.entries()), source.unfinished) == ([(4, {"a": 2})], False)
