import hashlib
import json

import pytest

from tests.ingest.reading import recorded, skipped
from tests.traces import (
    Transcript,
    assistant,
    load,
    text,
    texts,
    tool,
    user,
)

SHAPE = {"type": "api-request-shape", "shapeHash": "h", "shape": {"system": [text("Rules.")], "tools": [tool("a")]}}


def digest(message):
    return hashlib.sha256(json.dumps(message, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def request(*tail, **fields):
    return {"type": "api-request", "id": "r", "shapeHash": "h", "tail": list(tail), **fields}


def test_a_file_that_describes_its_requests_gives_system_tools_and_marks():
    session = Transcript()
    session.say("Go.")
    marks = [{"path": ["messages", 0, "content", 0], "value": {"ttl": "1h"}}]
    session.rows += [
        {"type": "api-request-shape", "shapeHash": "h", "shape": {"system": [text("Rules.")], "tools": [tool("a")]}},
        {"type": "api-request-blob", "hash": "b", "message": user("Go, as sent.")},
        {"type": "api-request", "id": "r1", "shapeHash": "h", "keep": 0, "tail": ["b"], "cacheControl": marks},
    ]
    session.reply("Yes.", requestRef="r1")
    session.say("More.")
    tail = [digest(assistant([text("Yes.")])), digest(user([text("More.")]))]
    session.rows.append({"type": "api-request", "id": "r2", "shapeHash": "h", "base": "r1", "keep": 1, "tail": tail})
    session.reply("No.", requestRef="r2")
    first, second = load(session.rows).turns
    assert (list(first.breakpoints), second.lanes["unrecorded"]) == ([(3, 3600)], 0)
    assert texts(second)[1:] == ["Rules.", "Go, as sent.", "Yes.", "More."]


@pytest.mark.parametrize("has_blob", [False, True])
def test_a_described_message_keeps_the_kinds_and_lines_of_its_rows(has_blob):
    session = Transcript()
    session.say("From the client.", isMeta=True)
    session.say("Go.")
    sent = user([text("From the client."), text("Go.")])
    session.rows += [SHAPE, {"type": "api-request-blob", "hash": "b", "message": sent}]
    session.rows.append(request("b" if has_blob else digest(sent)))
    session.reply("Yes.", requestRef="r")
    (turn,) = recorded(session.rows).turns
    found = [(block.kind, block.line) for block in turn.window.blocks()]
    assert found == [("tool", 3), ("text", 3), ("note", 1), ("prompt", 2)]


def test_a_request_with_a_message_that_the_file_lacks_is_rebuilt_from_the_rows():
    session = Transcript()
    session.say("Go.")
    session.rows += [SHAPE, request("unknown", digest(user([text("Go.")])))]
    session.reply("Yes.", requestRef="r")
    (turn,) = recorded(session.rows).turns
    assert (turn.rebuilt, texts(turn)) == (True, ["Go."])


@pytest.mark.parametrize(("section", "end"), [("tools", 1), ("system", 2), ("messages", 3)])
def test_a_marker_ends_its_section(section, end):
    session = Transcript()
    session.say("Go.")
    session.rows += [SHAPE, request(digest(user([text("Go.")])), cacheControl=[{"path": [section, 0]}])]
    session.reply("Yes.", requestRef="r")
    assert recorded(session.rows).turns[0].breakpoints == [(end, None)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"type": "api-request-shape", "shapeHash": "h"}, "an api-request-shape row has no shape"),
        ({"type": "api-request-blob", "message": user("Go.")}, "an api-request-blob row has no hash"),
        (request(cacheControl=[{"path": ["tools"]}]), "an api-request row has a cache marker without a path"),
    ],
)
def test_a_row_of_the_wrong_shape_is_skipped_with_its_fault(row, reason):
    session = Transcript()
    session.say("Go.")
    session.rows += [SHAPE, row]
    assert skipped(recorded(session.done())) == [(3, reason)]
