from pathlib import Path

import pytest

import inspector
from inspector.ingest.sources import document
from inspector.ingest.sources.document import WholeDocument
from tests.ingest.reading import append


def document_of(content):
    Path("file.json").write_bytes(content)
    return WholeDocument(Path("file.json"))


@pytest.mark.parametrize("content", [b'{\n "a": 1\n}', b'[{"a": 1}]', '[{"a": 1}]'.encode("utf-16")])
def test_a_document_is_one_entry_without_a_line_and_is_read_once(content):
    source = document_of(content)
    assert list(source.entries()) == [(None, [{"a": 1}])]
    assert (list(source.entries()), source.offset) == ([], len(content))


@pytest.mark.parametrize("content", [b"{}\r{}\r\r{}", "{}\r\n{}\n\n{}".encode("utf-16")])
def test_lines_that_are_not_plain_keep_their_numbers(content):
    assert list(document_of(content).entries()) == [(1, {}), (2, {}), (4, {})]


def test_a_document_that_is_not_all_there_is_waited_for():
    source = document_of(b"[\n {}")
    assert (list(source.entries()), source.unfinished) == ([], True)
    append(source.path, b"\n]")
    assert not source.was_replaced()
    assert (list(source.entries()), source.unfinished) == ([(None, [{}])], False)


def test_a_document_that_grows_is_another_one():
    source = document_of(b"[{}]")
    list(source.entries())
    assert not source.was_replaced()
    append(source.path, b"\n")
    assert source.was_replaced()


def test_a_document_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(document, "MAX_DOCUMENT_BYTES", 3)
    with pytest.raises(inspector.InspectorError, match="one record a line"):
        list(document_of(b"[{}]").entries())
