import copy

import pytest

from inspector.ingest.formats.opencode.parts import PRUNED, usage_of
from tests.ingest.formats.opencode.sessions import Conversation, now, short, used, with_everything, words
from tests.ingest.paired import conversation
from tests.ingest.reading import recorded, skipped
from tests.traces import codes, load


def sent(turn):
    return [block.text for block in conversation(turn)]


def test_the_tail_is_sent_after_the_summary_and_the_summarys_call_is_billed():
    session = Conversation()
    session.say("Never store prices as floats.")
    session.reply("Yes.")
    tail = session.say("Go on.")
    session.reply("Going.")
    session.compact("We talked.", tail)
    session.add("user", [words("Continue.", synthetic=True)])
    session.reply("Done.")
    inspection = load([session.export()])
    _, before, after = inspection.turns
    assert sent(after) == ["What did we do so far?", "We talked.", "Go on.", "Going.", "Continue."]
    assert (after.compacted_by, after.said, "decision-lost" in codes(inspection)) == ("agent", (), True)
    assert [usage.input for usage in before.usage.billed] == [5300, 5200]
    assert inspection.to_dict()["summary"]["cost_gaps"] == []


def test_a_rule_counts_inside_the_quotes_that_opencode_run_puts_around_a_prompt():
    session = short(prompt='"Never store prices as floats; always use integer cents. Fix the cart."')
    session.compact("We talked.")
    session.reply("Done.")
    assert "decision-lost" in codes(load([session.export()]))


def test_a_summary_that_failed_replaces_nothing():
    session = short()
    session.compact("We tal")
    session.messages[-1]["info"]["error"] = {"name": "APIError"}
    session.reply("Still here.")
    last = recorded([session.export()]).turns[-1]
    assert (last.compacted, sent(last)[0]) == (False, "Fix the cart.")


def test_a_result_is_sent_whole_until_the_time_that_it_was_pruned():
    session = Conversation()
    session.say("Look.")
    part = used("bash", "many lines", command="ls")
    session.reply(part)
    session.reply("Seen.")
    part["state"]["time"]["compacted"] = now()
    session.reply("Again.")
    _, whole, pruned = recorded([session.export()]).turns
    assert (sent(whole)[2], sent(pruned)[2]) == ("many lines", PRUNED)
    assert [eviction.how for eviction in pruned.evicted] == ["cleared"]


def test_a_forks_copies_are_history_and_not_calls():
    fork = Conversation("ses_fork")
    fork.messages = copy.deepcopy(short().messages)
    fork.info["time"]["created"] = now()
    fork.say("Another way.")
    fork.reply("Yes.")
    for message in fork.messages:
        message["info"]["sessionID"] = "ses_fork"
    (turn,) = recorded([fork.export()]).turns
    assert (sent(turn)[0], sent(turn)[-1]) == ("Fix the cart.", "Another way.")


@pytest.mark.parametrize(("error", "is_sent_again"), [("APIError", False), ("MessageAbortedError", True)])
def test_a_reply_that_broke_off_is_sent_again_only_if_the_person_stopped_it(error, is_sent_again):
    session = short()
    session.reply("Half a", error={"name": error}, tokens={"input": 0})
    session.reply("Whole.")
    *_, broken, last = recorded([session.export()]).turns
    assert (broken.failed, "Half a" in sent(last)) == (True, is_sent_again)


def test_a_command_that_the_person_ran_is_no_call():
    session = short()
    session.add("assistant", [used("bash", "a.py", command="ls")])
    session.reply("Seen.")
    turns = recorded([session.export()]).turns
    assert (len(turns), sent(turns[-1])[-1]) == (3, "a.py")


def test_a_mentioned_file_is_a_read_and_not_the_persons_words():
    turn = recorded([with_everything().export()]).turns[2]
    (read,) = [event for placed in turn.change.added for event in placed.block.file_events]
    assert (read.path, read.text.excerpt().text) == ("/shop/b.py", "z = 3")
    assert [said.text for said in turn.said] == ["And this."]


@pytest.mark.parametrize(
    ("counts", "output"),
    [({"output": 30, "reasoning": 20}, 30), ({"output": 10, "reasoning": 20, "total": 130}, 30)],
    ids=["older", "newer"],
)
def test_reasoning_is_paid_for_once(counts, output):
    usage = usage_of({"input": 10, "cache": {"read": 60, "write": 30}, **counts})
    assert (usage.input, usage.output) == (100, output)


@pytest.mark.parametrize(
    ("provider", "model", "usd"),
    [("anthropic", "claude-sonnet-4-6", 0.0021831), ("opencode", "big-pickle", 0.0), ("ollama", "qwen3", None)],
)
def test_the_price_is_the_lists_unless_opencode_itself_sold_the_call(provider, model, usd):
    session = Conversation()
    session.say("Hello.")
    session.reply("Yes.", providerID=provider, modelID=model, cost=0)
    assert load([session.export()]).summary.cost_usd == pytest.approx(usd)


def test_a_part_of_a_new_type_is_told_of():
    session = short()
    session.say("More.", {"type": "hologram"})
    assert skipped(recorded([session.export()])) == [
        (1, "a message has a part of an unknown type, which is left out of the window")
    ]


def test_the_servers_list_of_messages_gives_the_same_windows():
    session = with_everything()
    assert list(map(sent, recorded([session.messages]).turns)) == list(map(sent, recorded([session.export()]).turns))
