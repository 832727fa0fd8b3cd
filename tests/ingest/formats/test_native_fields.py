import pytest

from inspector.ingest.formats.native_fields import read_block, write_block
from inspector.ingest.json_values import RecordError
from inspector.model.blocks import Source
from tests.traces import START

PLAIN = {"lane": "history", "text": "Hello."}


@pytest.mark.parametrize(
    ("name", "given", "read"),
    [
        ("tokens", "12", 12),
        ("tokens", " 1e2 ", 100),
        ("tokens", 7.9, 7),
        ("tokens", 0, 0),
        ("tokens", "", None),
        ("priority", "-1.5", -1.5),
        ("score", None, None),
        ("id", 0, "0"),
        ("id", "", None),
        ("call_id", 2.5, "2.5"),
        ("stable", "true", True),
        ("stable", "yes", False),
        ("pinned", 1, True),
        ("pinned", ["true"], False),
        ("source", "kb/1", Source(uri="kb/1")),
        ("source", "", None),
        ("source", {"version": 3, "ttl": "60", "path": "", "unknown": []}, Source(version="3", ttl=60)),
        (
            "source",
            {"fetched_at": START * 1000, "expires_at": "2026-08-29 10:40"},
            Source(fetched_at=START, expires_at=START),
        ),
    ],
)
def test_lenient_spellings(name, given, read):
    assert getattr(read_block(PLAIN | {name: given}), name) == read


def test_keys_that_the_format_lacks_are_ignored():
    block = read_block(PLAIN | {"role": "user", "kind": "summary", "name": "Greeting"})
    assert (block.role, block.kind, block.name) == ("", "text", None)


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"lane": "private"}, "lane"),
        ({"lane": ["private"]}, "lane"),
        ({"text": {"private": 1}}, "text"),
        ({"id": ["private"]}, "id"),
        ({"tokens": True}, "tokens"),
        ({"tokens": 2**32}, "tokens"),
        ({"priority": "private"}, "priority"),
        ({"score": "nan"}, "score"),
        ({"source": ["private"]}, "source"),
        ({"source": {"expires_at": "private"}}, "expires_at"),
    ],
)
def test_an_error_names_the_field_and_quotes_nothing(fields, name):
    with pytest.raises(RecordError, match=f'"{name}"') as raised:
        read_block(PLAIN | fields)
    assert "private" not in str(raised.value)


@pytest.mark.parametrize(
    ("fields", "kind", "tool"),
    [
        ({"lane": "tools", "id": "search"}, "tool", "search"),
        ({"lane": "tools", "id": "t1", "tool": "search"}, "tool", "search"),
        ({"lane": "history", "id": "h", "call_id": "c1"}, "call", None),
        ({"lane": "tool_output", "call_id": "c1"}, "result", None),
        ({"lane": "scratchpad"}, "thinking", None),
    ],
)
def test_kind_and_tool_follow_from_the_other_fields(fields, kind, tool):
    block = read_block(PLAIN | fields)
    assert (block.kind, block.tool) == (kind, tool)


def test_equal_results_of_two_calls_are_different_content():
    first, second = (read_block({"lane": "tool_output", "text": "ok", "call_id": name}) for name in ("c1", "c2"))
    assert first.key != second.key


def test_every_field_is_written_as_it_was_read():
    source = {"uri": "kb/1", "path": "a.md", "sha256": "ab", "commit": "cd", "version": "2", "refreshed_by": "search"}
    source |= {"fetched_at": START, "ttl": 0, "expires_at": START + 60}
    entry = PLAIN | {"id": "h", "tokens": 0, "priority": 0, "score": 0.5, "call_id": "c1", "tool": "search"}
    entry |= {"stable": True, "pinned": True, "source": source}
    assert write_block(read_block(entry)) == entry
    assert write_block(read_block(PLAIN)) == PLAIN
