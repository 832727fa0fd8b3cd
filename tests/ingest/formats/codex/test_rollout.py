import pytest

from tests.ingest.reading import recorded, skipped
from tests.traces import codex, codex_count, codex_says, data, load, rollout, texts


def test_codex_counts_once_whichever_side_of_the_tool_output_the_count_is():
    records = rollout()
    swapped = [*records[:5], records[6], records[5], *records[7:]]
    for order in (records, swapped):
        first, second = load(order).turns
        assert (first.tokens, second.tokens, first.budget) == (5000, 5050, 258_400)
        assert texts(first) == ["You are an agent.", "We will use PostgreSQL for the ledger."]
        assert texts(second)[2:] == ['{"cmd":"ls"}', "a.py"]


def test_codex_replacement_history_hides_what_is_stored_but_not_sent():
    history = [codex_says("user", "Go on.")["payload"], {"type": "compaction", "encrypted_content": "abc"}]
    compacted = codex("compacted", message="", replacement_history=history, retained_context="PostgreSQL")
    inspection = load(
        [*rollout(), compacted, codex_count(0, 10_070), codex_says("assistant", "Yes."), codex_count(5020, 15_100)]
    )
    (presence,) = inspection.find("postgresql").present
    assert (len(inspection.turns), presence.last.number, presence.left_by, presence.cannot_tell) == (
        3,
        2,
        "compacted",
        True,
    )
    assert (inspection.summary.decisions_lost, inspection.summary.decisions_unknown) == (0, 1)


def test_a_model_that_was_not_known_at_first_is_no_model_change():
    records = rollout()
    records.insert(-2, records.pop(1))
    assert [turn["cache"]["cause"] for turn in data(records)["turns"]] == [None, None]


def test_an_encrypted_summary_that_usage_leaves_no_room_for_has_an_unknown_size():
    history = [codex_says("user", "Go on. " * 400)["payload"], {"type": "compaction", "encrypted_content": "abc"}]
    records = [*rollout(), codex("compacted", replacement_history=history), codex_says("assistant", "Yes.")]
    (audit,) = data([*records, codex_count(5020, 15_100)])["compactions"]
    assert audit["summary_tokens"] is None


def test_every_block_leads_back_to_its_record():
    history = [codex_says("user", "Go on.")["payload"], codex_says("user", "We got this far.")["payload"]]
    compacted = codex("compacted", message="got this far", replacement_history=history)
    _, second, third = recorded(
        [*rollout(), compacted, codex_says("assistant", "Yes."), codex_count(4000, 14_000)]
    ).turns
    assert [block.line for block in second.window.blocks()] == [None, 1, 3, 5, 6]
    found = [(block.kind, block.line, block.message) for block in third.window.blocks()]
    assert found[2:] == [("prompt", 11, 0), ("summary", 11, 1)]


def test_an_older_compaction_keeps_what_the_user_said():
    after = [codex("compacted", message="In short."), codex_says("assistant", "Yes."), codex_count(4000, 14_000)]
    turn = recorded([*rollout(), *after]).turns[-1]
    assert (turn.compacted, texts(turn)[1:]) == (True, ["We will use PostgreSQL for the ledger.", "In short."])


@pytest.mark.parametrize(("undone", "said"), [(0, ["One.", "Two."]), (1, ["One."]), (2, []), (9, [])])
def test_a_rollback_takes_back_the_last_prompts(undone, said):
    records = [
        codex_says("user", "One."),
        codex_says("user", "Two."),
        codex("event_msg", type="thread_rolled_back", num_turns=undone),
        codex_says("assistant", "Yes."),
    ]
    assert texts(recorded(records).turns[0]) == said


def test_output_without_a_count_is_a_turn_only_in_a_file_that_has_no_counts():
    cut_off = [codex_says("user", "More."), codex_says("assistant", "Hm"), codex_says("user", "Stop.")]
    assert [len(recorded(records).turns) for records in (cut_off, [*rollout(), *cut_off])] == [1, 2]


def test_a_record_without_a_payload_is_skipped():
    assert skipped(recorded([*rollout(), {"type": "compacted"}])) == [(11, "a compacted record has no payload")]
