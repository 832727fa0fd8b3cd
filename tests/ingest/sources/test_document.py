from pathlib import Path

import pytest

import inspector
from inspector.ingest.sources.document import WholeDocument
from inspector.ingest.sources.files import DiskFile
from tests.ingest.reading import append


def document_of(content):
    Path("file.json").write_bytes(content)
    return WholeDocument(DiskFile(Path("file.json")))


@pytest.mark.parametrize("content", [b'{\n "a": 1\n}', b'[{"a": 1}]', '[{"a": 1}]'.encode("utf-8-sig")])
def test_a_document_is_one_entry_without_a_line_and_is_read_once(content):
    source = document_of(content)
    assert list(source.entries()) == [(None, [{"a": 1}])]
    assert (list(source.entries()), source.offset) == ([], len(content))


def test_a_document_that_is_not_all_there_is_waited_for():
    source = document_of(b"[\n {}")
    assert (list(source.entries()), source.unfinished) == ([], True)
    append(Path("file.json"), b"\n]")
    assert not source.was_replaced()
    assert (list(source.entries()), source.unfinished) == ([(None, [{}])], False)


def test_a_document_that_grows_is_another_one():
    source = document_of(b"[{}]")
    list(source.entries())
    assert not source.was_replaced()
    append(Path("file.json"), b"\n")
    assert source.was_replaced()


def test_a_document_over_the_limit_is_refused():
    source = document_of(b"[{}]")
    source.file.max_document_bytes = 3
    with pytest.raises(inspector.InspectorError, match="one record a line"):
        list(source.entries())
