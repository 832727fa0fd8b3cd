from itertools import permutations

import pytest

import inspector
from inspector.ingest import file_reading
from tests.ingest.reading import recorded, skipped
from tests.traces import load, one_of_each, pi_entry, pi_session

FORMATS = one_of_each()
DISTINCT = [
    "inspector",
    "anthropic",
    "claude-code",
    "claude-stream-json",
    "codex",
    "pi",
    "gemini-cli",
    "otel",
]


@pytest.mark.parametrize(
    ("first", "second"), [*permutations(DISTINCT, 2), *(("conversations", each) for each in ("codex", "otel"))]
)
def test_every_line_of_a_second_format_is_listed_and_changes_nothing(first, second):
    own = FORMATS[first]
    other = FORMATS[second]
    trace = recorded([*own, *other])
    assert sorted(line for line, _ in skipped(trace)) == list(range(len(own) + 1, len(own) + len(other) + 1))
    assert [turn.tokens for turn in trace.turns] == [turn.tokens for turn in recorded(own).turns]


@pytest.mark.parametrize("name", FORMATS)
def test_a_line_of_a_refused_format_is_listed_by_name(name):
    ((_, reason),) = skipped(recorded([*FORMATS[name], {"schema_version": "ATIF-v1.5", "messages": []}]))
    assert "ATIF" in reason


@pytest.mark.parametrize("name", ["claude-code", "codex", "pi"])
def test_a_new_record_type_passes_but_a_line_without_a_type_is_listed(name):
    records = [*FORMATS[name], {"type": "new"}, {"level": "info"}]
    assert [line for line, _ in skipped(recorded(records))] == [len(records)]


@pytest.mark.parametrize(
    ("records", "reason"),
    [
        ([pi_session()[0], *[{"type": "utterance", "text": "hi"}] * 30], "no model call could be read from its 31"),
        ([pi_entry(str(n), None, "robot", "hi") for n in range(30)], "no model call could be read"),
        ([*pi_session(), *[{"type": "utterance"}] * 200], "only 5 of its 205 records"),
        ([{"messages": [{"sender": "ann", "body": "hi"}]}], "no text or usage"),
    ],
)
def test_a_file_that_only_looks_like_a_format_is_refused(records, reason):
    with pytest.raises(inspector.InspectorError, match=reason):
        load(records)


def test_a_session_that_has_only_begun_is_not_refused():
    assert load(pi_session()[:2]).turns == []


def test_reading_stops_once_very_many_lines_were_skipped(monkeypatch):
    monkeypatch.setattr(file_reading, "_MAX_SKIPPED", 3)
    trace = recorded([*pi_session(), *[7] * 50])
    assert (len(trace.skipped), trace.skipped[-1].reason.endswith("the rest was not read")) == (5, True)


@pytest.mark.parametrize(("name", "line"), [("claude-code", 1), ("codex", 3), ("pi", 2)])
def test_a_message_is_not_passed_over_for_its_unknown_type(name, line):
    records = list(FORMATS[name])
    records[line - 1] = records[line - 1] | {"type": "new"}
    assert [number for number, _ in skipped(recorded(records))] == [line]
