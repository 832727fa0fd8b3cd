import pytest

from tests.ingest.reading import recorded, skipped
from tests.traces import RULES, START, causes, data, load, pi_entry, pi_session, run, texts, write


def test_pi_branches_and_compacts():
    compaction = {"type": "compaction", "id": "g", "parentId": "f", "summary": "In short.", "firstKeptEntryId": "e"}
    records = [
        *pi_session(),
        pi_entry("e", "b", "user", "other question"),
        pi_entry("f", "e", "assistant", "other answer", 1020),
        compaction,
    ]
    turns = load([*records, pi_entry("h", "g", "assistant", "after", 1015)]).turns
    assert texts(turns[2]) == ["first question", "first answer", "other question"]
    assert (texts(turns[3]), turns[3].compacted) == (["In short.", "other question", "other answer"], True)


def test_every_block_leads_back_to_its_entry():
    assert [block.line for block in recorded(pi_session()).turns[1].window.blocks()] == [None, 2, 3, 4]


def test_an_aborted_call_is_a_failed_turn_whose_reply_is_not_sent_again():
    aborted = pi_entry("e", "d", "assistant", "half an ans", stopReason="aborted")
    *_, failed, last = recorded([*pi_session(), aborted, pi_entry("f", "e", "assistant", "again", 1040)]).turns
    assert (failed.failed, failed.usage, texts(last)[-1]) == (True, None, "second answer")


def test_an_older_file_counts_its_entries_even_the_broken_ones():
    def said(role, words):
        return {"type": "message", "message": {"role": role, "content": words}}

    compaction = {"type": "compaction", "summary": "In short.", "firstKeptEntryIndex": 2}
    records = [said("user", "old"), {"type": "message"}, said("user", "kept"), compaction, said("assistant", "yes")]
    trace = recorded(records)
    assert (texts(trace.turns[0]), skipped(trace)) == (["In short.", "kept"], [(2, "a message entry has no message")])


def context_edit(name, parent, target, content=None):
    replacement = None if content is None else {"content": content}
    return {"type": "context_edit", "id": name, "parentId": parent, "targetId": target, "replacement": replacement}


@pytest.mark.parametrize(("content", "sent"), [(None, []), ("asked", ["asked"])])
def test_an_edit_holds_from_there_on_and_only_on_its_branch(content, sent):
    records = [
        *pi_session(),
        context_edit("x", "d", "c", "overruled"),
        context_edit("e", "x", "c", content),
        pi_entry("f", "e", "assistant", "third answer", 1030),
        pi_entry("g", "f", "assistant", "fourth answer", 1040),
    ]
    *_, edited, later, branched = load([*records, pi_entry("h", "d", "assistant", "other", 1040)]).turns
    assert texts(edited) == texts(later)[:-1] == ["first question", "first answer", *sent, "second answer"]
    assert "second question" in texts(branched)
    assert run("check", write(records), "--keep", "second question").exit_code == 1


def test_an_edited_result_still_answers_its_call():
    records = [
        pi_entry("a", None, "toolResult", "long output", toolCallId="c1", toolName="read"),
        context_edit("b", "a", "a", [{"type": "text", "text": "short"}]),
        pi_entry("c", "b", "assistant", "yes", 1000),
    ]
    result = recorded(records).turns[0].window[1].block
    assert (result.text, result.call_id, result.line) == ("short", "c1", 2)


def test_an_edit_of_an_unknown_entry_is_listed():
    assert [line for line, _ in skipped(recorded([*pi_session(), context_edit("e", "d", "nobody")]))] == [6]


def _paid(records):
    return load(records).summary.cost_usd - load(pi_session()).summary.cost_usd


def test_calls_that_warm_the_cache_are_billed_at_their_model_also_after_the_last_turn():
    counts = {"input": 0, "cacheRead": 100_000, "cacheWrite": 0, "output": 0}
    warm = {"type": "usage", "kind": "cache_warm", "model": "claude-haiku-4-5", "usage": counts, "parentId": "d"}
    assert _paid([*pi_session(), warm, warm]) == pytest.approx(0.02)


def test_the_call_that_wrote_a_summary_is_billed_and_is_no_gap():
    counts = {"input": 1000, "output": 200}
    compaction = {"type": "compaction", "id": "e", "parentId": "d", "summary": "In short.", "usage": counts}
    assert _paid([*pi_session(), compaction]) == pytest.approx(0.01)
    assert load([*pi_session(), compaction, pi_entry("f", "e", "assistant", "on", 900)]).summary.cost_gaps == []


def _with_system_change(read, **change):
    tools = [{"name": "read", "parameters": {}}, {"name": "write", "parameters": {}}]
    records = [
        pi_session()[0],
        pi_entry("s", None, "system", RULES, sections={"style": "Be brief."}, toolsAdded=tools),
        pi_entry("a", "s", "user", "first question"),
        pi_entry("b", "a", "assistant", "first answer", 1),
        pi_entry("t", "b", "system", "", **change),
        pi_entry("c", "t", "user", "second question"),
        pi_entry("d", "c", "assistant", "second answer", 1),
    ]
    records[3]["message"]["usage"]["cacheWrite"] = 5000
    records[6]["message"]["usage"].update(cacheRead=read, cacheWrite=5010 - read)
    return records


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"toolsRemoved": [{"name": "write"}]}, "tools-changed"),
        ({"sections": {"style": "Be formal."}}, "system-changed"),
    ],
)
def test_system_messages_give_the_top_of_the_prompt_and_its_changes(change, cause):
    records = _with_system_change(0, **change)
    assert data(records)["turns"][0]["lanes"]["unrecorded"] == 0
    assert causes(records) == [None, cause]


def test_a_system_message_that_kept_the_cache_was_sent_in_place():
    trace = load(_with_system_change(5000, sections={"style": "Be thorough."}))
    assert texts(trace.turns[1])[-2:] == ["Be thorough.", "second question"]
    trace.check(stable_prefix=True)


def test_the_calls_that_a_fork_copied_are_history():
    header, *entries = pi_session()
    records = [header | {"timestamp": 1000, "parentSession": "first.jsonl"}]
    records += [entry | {"timestamp": time} for entry, time in zip(entries, (10, 20, 1010, 1020), strict=True)]
    assert [texts(turn) for turn in load(records).turns] == [["first question", "first answer", "second question"]]


def test_a_fork_knows_what_a_copied_compaction_lost():
    copied = [
        pi_entry("a", None, "user", "Never store prices as floats."),
        pi_entry("b", "a", "assistant", "Noted.", 1000),
        {"type": "compaction", "id": "c", "parentId": "b", "summary": "We met.", "firstKeptEntryId": "c"},
    ]
    records = [pi_session()[0] | {"timestamp": 1000, "parentSession": "first.jsonl"}]
    records += [entry | {"timestamp": 10} for entry in copied]
    records += [pi_entry("d", "c", "user", "Go on."), pi_entry("e", "d", "assistant", "Yes.", 900)]
    assert data(records)["runbooks"]["R3"]["status"] == "problem"


def test_a_skill_and_an_extensions_message_are_not_the_users_words():
    skill = '<skill name="db" location="SKILL.md">\nNever drop a table.\n</skill>\n\nAdd a column.'
    records = [pi_entry("a", None, "user", skill), pi_entry("b", "a", "custom", "Always be brief.")]
    window = load([*records, pi_entry("c", "b", "assistant", "yes", 1000)]).turns[0].window
    assert [block.text.strip() for block in window.blocks() if block.kind == "prompt"] == ["Add a column."]


@pytest.mark.parametrize(
    ("warmed", "read", "cause", "predicted"),
    [(1100, 50_000, None, True), (1100, 0, "unexplained", True), (270, 0, "expired", False)],
)
def test_a_cache_that_was_kept_warm_has_not_expired(warmed, read, cause, predicted):
    records = pi_session()
    records[2]["message"] |= {"timestamp": START, "usage": {"input": 3, "cacheRead": 0, "cacheWrite": 50_000}}
    counts = {"input": 3, "cacheRead": read, "cacheWrite": 50_020 - read}
    records[4]["message"] |= {"timestamp": START + 1200, "usage": counts}
    records.insert(3, {"type": "usage", "kind": "cache_warm", "id": "w", "parentId": "b", "timestamp": START + warmed})
    cache = data(records)["turns"][1]["cache"]
    assert (cache["cause"], cache["predicted_read"] > 49_000) == (cause, predicted)
