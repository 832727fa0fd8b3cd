from pathlib import Path

import pytest

import inspector
from inspector.ingest.sources.document import WholeDocument
from inspector.ingest.sources.files import DiskFile
from inspector.ingest.sources.growing_file import GrowingFile
from inspector.ingest.sources.opening import open_source, peek
from tests.traces import write


def file_of(content):
    Path("file").write_bytes(content)
    return Path("file")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        pytest.param(b"", GrowingFile, id="empty"),
        pytest.param(b'{"a": 1}\n{"a": 2}\n', GrowingFile, id="lines"),
        pytest.param(b'{"a": [\n{"a": 2}\n', GrowingFile, id="lines, the first broken"),
        pytest.param(b"[{}]\n[{}]\n", GrowingFile, id="an array a line"),
        pytest.param(b"[{}]\n", WholeDocument, id="one array"),
        pytest.param(b"[\n{},\n{}\n]", WholeDocument, id="laid out with no indent"),
        pytest.param(b'\xef\xbb\xbf\n{\n  "a": [', WholeDocument, id="laid out and half written"),
        pytest.param(b"{}\r{}\r", GrowingFile, id="CR"),
        pytest.param(b'{\n "a": 1\n}\n{\n "a": 2\n}', GrowingFile, id="laid out, in a row"),
        pytest.param(b'{\n "a": [\n],\n "b": 2\n}', WholeDocument, id="laid out unevenly"),
        pytest.param("{}\n{}\n".encode("utf-16"), GrowingFile, id="UTF-16"),
    ],
)
def test_the_content_decides_the_source(content, kind):
    assert type(open_source(DiskFile(file_of(content)))) is kind


@pytest.mark.parametrize(("name", "message"), [("nowhere", "cannot read nowhere"), (".", "is a folder")])
def test_what_cannot_be_read_says_so_when_it_is_read(name, message):
    source = open_source(DiskFile(Path(name)))
    with pytest.raises(inspector.InspectorError, match=message):
        list(source.entries())


@pytest.mark.parametrize("content", [b'title\n{"a": 1}\n7\n{"b"', b'[\n {"a": 1},\n 7\n]', b'{\n "a": 1\n}'])
def test_a_peek_gives_the_objects_of_lines_and_of_documents(content):
    start = peek(file_of(content))
    assert (start.records, start.is_cut) == ([{"a": 1}], False)


def test_a_peek_says_when_the_first_record_is_beyond_it():
    start = peek(write([{"a": "x" * 300_000}]))
    assert (start.records, start.is_cut) == ([], True)
