import json
import re

import pytest

import inspector
from inspector.ingest.builder import Builder
from inspector.ingest.file_reading import INTERNAL_ERROR
from inspector.ingest.formats.pi.session import PiReader
from tests.ingest.reading import loaded, recorded, skipped
from tests.traces import pi_entry, pi_session, write


def fail(*arguments, **keywords):
    raise KeyError("confidential")


def test_a_bug_in_the_builder_is_not_blamed_on_the_line_and_reading_goes_on(monkeypatch):
    add_appended = Builder.add_appended

    def fail_on_line_5(builder, call, *arguments):
        return fail() if call.line == 5 else add_appended(builder, call, *arguments)

    monkeypatch.setattr(Builder, "add_appended", fail_on_line_5)
    trace = recorded([*pi_session(), pi_entry("e", "d", "assistant", "third answer", 1040)])
    ((line, reason),) = skipped(trace)
    assert (line, [turn.line for turn in trace.turns]) == (5, [3, 6])
    assert re.fullmatch(
        r"an internal error of the inspector, not a fault in the file"
        r" \(KeyError at inspector/ingest/formats/pi/session\.py:\d+\)",
        reason,
    )


@pytest.mark.parametrize("method", ["in_order", "finish"])
def test_a_bug_outside_any_one_record_is_listed_too(method, monkeypatch):
    monkeypatch.setattr(PiReader, method, fail)
    trace = recorded([pi_session()])
    assert (len(trace.turns), [INTERNAL_ERROR in reason for _, reason in trace.skipped]) == (2, [True])


def test_a_bug_in_scoring_one_record_does_not_hide_the_format(monkeypatch):
    score = PiReader.score
    monkeypatch.setattr(PiReader, "score", lambda records: fail() if {"odd": 1} in records else score(records))
    trace = recorded([{"odd": 1}, *pi_session()])
    assert (len(trace.turns), {(line, INTERNAL_ERROR in reason) for line, reason in trace.skipped}) == (2, {(1, True)})


def test_an_error_that_concerns_the_whole_run_ends_it(monkeypatch):
    def refuse(*arguments):
        raise inspector.InspectorError("no vocabulary")

    monkeypatch.setattr(PiReader, "feed", refuse)
    with pytest.raises(inspector.InspectorError, match="no vocabulary"):
        recorded(pi_session())


def test_records_before_the_format_was_known_are_read_and_listed_in_order():
    trace = recorded([{"type": "message"}, 7, *pi_session()])
    assert skipped(trace) == [(1, "a message entry has no message"), (2, "not a JSON object")]


def test_a_long_file_in_no_known_format_is_given_up_on():
    assert len(recorded([{}] * 5000 + pi_session()).turns) == 2
    with pytest.raises(inspector.InspectorError, match="in no known format"):
        recorded([{}] * 5001 + pi_session())


def test_a_file_that_was_empty_may_turn_out_to_be_a_document():
    path = write([])
    loader = loaded(path)
    path.write_text(json.dumps(pi_session(), indent=2))
    assert (loader.read(0), len(loader.trace.turns), loader.trace.skipped) == (False, 2, [])
