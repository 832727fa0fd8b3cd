import pytest

from inspector.ingest.formats.dataset import DatasetReader
from inspector.ingest.formats.reader import Preview, Score
from inspector.ingest.formats.request_log import RequestLogReader
from tests.ingest.providers.wire import fed
from tests.traces import assistant, data, load, one_of_each, texts, tool, user

TALK = [user("hi"), assistant("yes"), user("hi"), assistant("no")]


def test_a_data_set_is_replayed_turn_by_turn():
    turns = load(one_of_each()["conversations"]).turns
    assert [(turn.thread.name, texts(turn), turn.answer) for turn in turns[:3]] == [
        ("t1", ["hi"], "yes"),
        ("t1", ["hi", "yes", "more"], "no"),
        ("t2", ["hi"], "yes"),
    ]


def test_each_block_knows_its_line_and_message():
    turn = fed(DatasetReader, [{"messages": TALK}, {"system": "Rules.", "tools": [tool("a")], "messages": TALK}]).turns[
        -1
    ]
    blocks = [*turn.window.blocks(), *turn.reply]
    assert [(block.line, block.message) for block in blocks] == [(2, None), (2, None), (2, 0), (2, 1), (2, 2), (2, 3)]


@pytest.mark.parametrize("record", [{"messages": TALK}, {"messages": TALK[:3], "reward": 1}])
def test_a_conversation_outscores_a_request(record):
    assert DatasetReader.score([{"note": 1}, record]) > RequestLogReader.score([record]) > Score.NO


@pytest.mark.parametrize(
    "records",
    [
        [{"messages": TALK[:3]}],
        [{"messages": TALK[:3], "model": "m", "user": "u"}],
        [{"messages": TALK, "max_tokens": 9}],
        [{"messages": TALK[:1]}, {"messages": TALK[:2]}],
    ],
)
def test_requests_are_no_data_set(records):
    assert DatasetReader.score(records) == Score.NO


def test_a_preview_is_the_first_question():
    assert DatasetReader.preview([{"messages": TALK}]) == Preview(prompt="hi")


def test_a_line_with_a_bad_message_adds_no_turn():
    report = data([{"messages": TALK}, {"messages": [*TALK, "bye"]}, {"text": "hi"}])
    assert [turn["line"] for turn in report["turns"]] == [1, 1]
    assert [each["reason"] for each in report["skipped"]] == [
        "a message is not a JSON object",
        "not a conversation: it has no list of messages",
    ]
