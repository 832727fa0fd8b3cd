import pytest

from tests.ingest.reading import recorded
from tests.traces import codex, codex_count, codex_says, texts

REQUEST = codex("turn_context", model="gpt-5")


def command(name):
    return [
        codex("response_item", type="function_call", name="shell", arguments=name, call_id=name),
        codex("response_item", type="function_call_output", call_id=name, output=f"ran {name}"),
    ]


def count_first(tokens, *items):
    return [REQUEST, codex_count(tokens, tokens), *items]


def calls(records):
    turns = recorded([codex_says("user", "Go."), *records]).turns
    return [(turn.tokens, texts(turn)[-1], [block.text for block in turn.reply]) for turn in turns]


@pytest.mark.parametrize("has_contexts", [True, False])
def test_a_count_before_its_items_belongs_to_them(has_contexts):
    records = [
        *count_first(100, codex_says("assistant", "Looking."), *command("a")),
        *count_first(200, *command("b"), *command("c")),
        *count_first(300, codex_says("assistant", "Done.")),
    ]
    found = calls([record for record in records if has_contexts or record is not REQUEST])
    assert found == [(100, "Go.", ["Looking.", "a"]), (200, "ran a", ["b"]), (300, "ran c", ["Done."])]


def test_a_lost_count_does_not_shift_the_later_ones():
    records = [*count_first(100, *command("a")), REQUEST, *command("b"), *count_first(300, *command("c"))]
    assert calls(records) == [(100, "Go.", ["a"]), (300, "ran b", ["c"])]


def test_a_session_may_be_resumed_by_a_version_that_counts_afterwards():
    later = [REQUEST, *command("b"), codex_count(200, 200), *command("c"), codex_count(300, 300)]
    found = calls([*count_first(100, *command("a")), *later])
    assert found == [(100, "Go.", ["a"]), (200, "ran a", ["b"]), (300, "ran b", ["c"])]


def test_a_newer_file_that_opens_with_an_old_count_is_not_taken_for_an_older_one():
    task = codex("event_msg", type="task_started")
    assert calls([task, codex_count(90, 90), *command("a"), codex_count(100, 190)]) == [(100, "Go.", ["a"])]


def test_a_count_with_no_output_is_a_call():
    found = calls([*count_first(100, *command("a")), *count_first(200), codex_says("user", "Well?")])
    assert found == [(100, "Go.", ["a"]), (200, "ran a", [])]


def test_an_unreadable_count_is_listed_and_the_next_keeps_its_own_call():
    first = [*command("a"), codex_count(100, 100)]
    trace = recorded([*first, *command("b"), codex_count("n/a", 300), *command("c"), codex_count(300, 600)])
    assert [(turn.tokens, turn.reply[0].text) for turn in trace.turns] == [(100, "a"), (300, "c")]
    assert [skip.line for skip in trace.skipped] == [6]
