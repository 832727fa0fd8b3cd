import pytest

from tests.traces import data, load, pi_entry, pi_session, texts

SO_FAR = ["first question", "first answer", "second question", "second answer"]


def last_turn(*records):
    return load([*pi_session(), *records]).turns[-1]


@pytest.mark.parametrize(("fields", "kept"), [({}, []), ({"firstKeptEntryId": "c"}, SO_FAR[2:])])
def test_a_reset_starts_another_conversation_and_loses_nothing(fields, kept):
    reset = {"type": "reset", "id": "r", "parentId": "d", **fields}
    turn = last_turn(reset, pi_entry("e", "r", "user", "anew"), pi_entry("f", "e", "assistant", "yes", 900))
    assert (texts(turn), turn.thread.name) == ([*kept, "anew"], "session-2")
    assert (turn.compacted, turn.rewound, list(turn.evicted)) == (False, False, [])


def test_a_copy_of_a_delivered_message_is_no_call_and_is_not_sent():
    mirror = pi_entry("e", "d", "assistant", "second answer", provider="openclaw", model="delivery-mirror")
    turns = load([*pi_session(), mirror, pi_entry("f", "e", "assistant", "yes", 1040)]).turns
    assert (len(turns), texts(turns[-1])) == (3, SO_FAR)


@pytest.mark.parametrize(("parent", "fields"), [("l", {}), ("b", {}), ("d", {"appendParentId": "d"})])
def test_a_leaf_entry_goes_back_to_its_target(parent, fields):
    leaf = {"type": "leaf", "id": "l", "parentId": "d", "targetId": "b", **fields}
    turn = last_turn(leaf, pi_entry("e", parent, "user", "instead"), pi_entry("f", "e", "assistant", "yes", 1020))
    assert (texts(turn), turn.rewound) == ([*SO_FAR[:2], "instead"], True)


def test_what_is_kept_beside_the_conversation_is_paid_for_but_not_sent():
    aside = pi_entry("s", "a", "assistant", "by the way", 500) | {"appendMode": "side"}
    records = [*pi_session(), aside, pi_entry("f", "s", "assistant", "yes", 1040)]
    turns = load(records).turns
    assert (len(turns), texts(turns[-1])) == (3, SO_FAR)
    assert data(records)["summary"]["cost_usd"] == pytest.approx((3560 * 5 + 20 * 25) / 1e6)


def pruned(listed, mark):
    """A result and then its pruning, under a key that has lost the id's underscore."""
    marks = {listed: [{"key": "tool:toolu1:77", **mark}]}
    return [
        pi_entry("e", "d", "toolResult", "a" * 3000 + "z" * 3000, toolCallId="toolu_1", timestamp=77),
        pi_entry("f", "e", "assistant", "seen", 2500),
        {"type": "custom", "customType": "openclaw.cache-ttl", "id": "p", "parentId": "f", "data": marks},
        pi_entry("g", "p", "assistant", "later", 1800),
    ]


@pytest.mark.parametrize(
    ("listed", "mark", "sent"),
    [
        ("prunedToolResults", {"mode": "hard", "placeholder": "[gone]"}, "[gone]"),
        ("prunedToolResults", {"mode": "soft"}, "a" * 1500 + "\n...\n" + "z" * 1500),
        ("frozenToolResults", {"texts": ["aa", "zz"]}, "aa\nzz"),
        ("frozenToolResults", {}, "a" * 3000 + "z" * 3000),
    ],
    ids=["cleared", "trimmed", "cut", "whole"],
)
def test_a_pruned_result_is_sent_as_it_was_pruned(listed, mark, sent):
    *_, before, after = load([*pi_session(), *pruned(listed, mark)]).turns
    assert (len(texts(before)[-1]), texts(after)[-2]) == (6000, sent)


def test_the_counts_of_another_agents_whole_run_are_not_a_window():
    entry = pi_entry("e", "d", "assistant", "done", 900_000)
    entry["message"]["usage"]["contextUsage"] = {"promptTokens": 1100}
    assert last_turn(entry).tokens < 2000
