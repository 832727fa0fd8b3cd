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
    assert [(line, type(value)) for line, value in source.entries()] == [(1, RecordError)]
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
