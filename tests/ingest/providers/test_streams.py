import json

import pytest

from inspector.ingest.providers.streams import parse_arguments, stream_events
from tests.traces import (
    gpt,
    load,
    user,
)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_event_may_span_several_data_lines(newline):
    lines = [
        "event: x",
        "data: {",
        'data:   "a": [',
        ": a comment",
        'data:{"b": 1}',
        "data: ]}",
        "",
        'data: {"c": 2}',
        "",
    ]
    assert stream_events(newline.join(lines)) == [{"a": [{"b": 1}]}, {"c": 2}]


def test_usage_in_an_event_of_several_lines_reaches_the_turn():
    event = json.dumps({"choices": [{"delta": {"content": "Yes."}}], "usage": {"prompt_tokens": 70}}, indent=2)
    stream = "".join(f"data: {line}\n" for line in event.split("\n")) + "\n"
    (turn,) = load([gpt([user("hi")]) | {"response": stream}]).turns
    assert (turn.answer, turn.tokens) == ("Yes.", 70)


def test_events_with_no_blank_line_between_them_are_still_read():
    assert stream_events('data: {"a": 1}\ndata: {"a": 2}\ndata: [DONE]\n') == [{"a": 1}, {"a": 2}]


def test_a_stream_that_was_cut_keeps_what_arrived():
    assert stream_events('data: {"a": 1}\n\ndata: [1]\n\ndata: {"a"') == [{"a": 1}]


def test_arguments_that_were_cut_stay_text():
    assert [parse_arguments(given) for given in ("", '{"a": 1}', '{"a"')] == [{}, {"a": 1}, '{"a"']
