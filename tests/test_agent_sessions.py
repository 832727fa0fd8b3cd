import hashlib
import json

import inspector
from tests.traces import (
    Transcript,
    assistant,
    codex,
    codex_count,
    codex_says,
    data,
    evicted,
    export,
    genai,
    load,
    pi_entry,
    pi_session,
    rollout,
    run_json,
    span,
    text,
    texts,
    tool,
    tool_result,
    tool_use,
    user,
    write,
)


def test_claude_code_rows_of_one_reply_are_one_call_and_the_rest_is_unrecorded():
    session = Transcript()
    session.rows.append({"type": "something-new"})
    session.say("x" * 40)
    session.reply({"type": "thinking", "thinking": "Hm."}, "Yes.")
    session.row("assistant", message={"id": "s", "model": "<synthetic>", "content": [text("API error")]})
    report = data(session.rows)
    (turn,) = report["turns"]
    assert (turn["lanes"]["task"], turn["lanes"]["unrecorded"], turn["usage"]["output"], report["skipped"]) == (
        10,
        20_090,
        20,
        [],
    )


def test_parallel_results_on_side_branches_are_in_the_window():
    session = Transcript()
    session.say("Go.")
    first, second = session.reply(tool_use("a"), tool_use("b"))
    session.say([tool_result("b", "B")], parent=second)
    session.say([tool_result("a", "A")], parent=first)
    session.row("progress", data={"message": {"usage": {"input_tokens": 9}}})
    assert texts(load(session.done()).turns[1]) == ["Go.", "{}", "{}", "B", "A"]


def test_a_rewind_leaves_the_abandoned_branch_out_and_is_no_loss():
    session = Transcript()
    session.say("Start.")
    (fork,) = session.reply("Ready.")
    session.say("We will use MongoDB for the ledger.")
    session.reply("Fine.")
    session.say("Try again.", parent=fork)
    inspection = load(session.done())
    assert texts(inspection.turns[2]) == ["Start.", "Ready.", "Try again."]
    assert (inspection.summary.decisions_lost, inspection.summary.overflow_turns) == (0, 0)
    assert texts(inspection.simulate(budget=10**6).turns[2]) == ["Start.", "Ready.", "Try again."]


def test_compaction_keeps_preserved_messages_and_the_peak_is_the_real_one():
    session = Transcript()
    session.say("Old.")
    (kept,) = session.reply("Kept.", grow=140_000)
    session.compact("In short.", trigger="auto", preTokens=160_000, preservedMessages={"uuids": [kept]})
    inspection = load(session.done())
    assert (texts(inspection.turns[1]), evicted(inspection.turns[1])) == (
        ["In short.", "Kept."],
        [("Old.", "compacted")],
    )
    assert (inspection.summary.peak_tokens, inspection.report.budget_of(inspection.turns[0])) == (160_000, 200_000)


def test_micro_compaction_clears_results_whose_text_stays_in_the_file():
    session = Transcript()
    session.say("Go.")
    session.use("Bash", "secret output " * 50, command="ls")
    session.reply("Seen.")
    session.row("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["toolu_1"]})
    inspection = load(session.done())
    assert [how for _, how in evicted(inspection.turns[2])] == ["cleared"]
    assert inspection.find("secret output").present[0].left_by == "cleared"


def test_attachments_count_only_where_they_were_sent():
    session = Transcript()
    session.say("Go.")
    session.row("attachment", attachment={"type": "skill_listing", "content": "- a skill"})
    session.row("attachment", attachment={"type": "hook_system_message", "content": "only shown"})
    session.row(
        "attachment", attachment={"type": "date"}, rendered=[{"content": "It is Monday."}], renderedRole="system"
    )
    assert texts(load(session.done()).turns[0]) == ["Go.", "- a skill", "It is Monday."]


def test_a_cycle_and_a_missing_parent_lose_no_call():
    session = Transcript()
    session.say("One.", parent="u2")
    session.reply("Two.")
    session.say("Three.", parent="gone")
    assert texts(load(session.done()).turns[1]) == ["One.", "Two.", "Three."]


def test_a_file_that_describes_its_requests_gives_system_tools_and_marks():
    def digest(message):
        return hashlib.sha256(json.dumps(message, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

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
    assert (list(first.marks), second.lanes["unrecorded"]) == ([(3, 3600)], 0)
    assert texts(second)[1:] == ["Rules.", "Go, as sent.", "Yes.", "More."]


def test_a_sub_agents_file_is_a_thread_that_counts_by_itself():
    main, helper = Transcript(), Transcript(isSidechain=True)
    main.say("Main.")
    main.reply("One.")
    helper.say("Help.")
    path = write(main.done(), "session.jsonl")
    write(helper.done(), "session/subagents/agent-abc.jsonl")
    assert [(turn.thread.name, turn.number) for turn in inspector.load(path).turns] == [
        ("main", 1),
        ("main", 2),
        ("agent-abc", 1),
    ]
    assert run_json("show", path, "--thread", "agent-abc", "--turn", 1)["blocks"][1]["text"] == "Help."
    assert run_json("show", path, "--turn", 1)["blocks"][1]["text"] == "Main."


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


def test_a_codex_forks_replayed_calls_are_history_and_not_turns():
    fork = codex("session_meta", id="two", forked_from_id="one")
    own = [
        codex_says("user", "Review it.", 5),
        codex_count(5050, 10_070, 5),
        codex_says("assistant", "Good.", 9),
        codex_count(5100, 15_200, 9),
    ]
    (turn,) = load([fork, *rollout(), *own]).turns
    assert texts(turn)[-2:] == ["There is one file.", "Review it."]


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


def test_a_call_on_nested_spans_is_one_turn_and_an_agents_sum_is_none():
    wrapper = {"gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 100}
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 220}
    spans = [
        span("c", 0, genai("hi"), "b"),
        span("b", 0, wrapper, "a"),
        span("d", 5, genai("hi", "yes", "more", tokens=120), "a"),
        span("a", 0, agent),
    ]
    for records in ([export(*reversed(spans))], [export(each) for each in spans]):
        assert [(turn.thread.name, turn.tokens) for turn in load(records).turns] == [("t1", 100), ("t1", 120)]


def test_a_laid_out_document_is_sorted_and_indexed_keys_are_numbers():
    said = {
        f"llm.input_messages.{n}.message.{key}": value
        for n in range(12)
        for key, value in (("role", "user"), ("content", f"m{n}"))
    }
    path = write([])
    path.write_text(
        json.dumps(
            [
                export(span("b", 9, {"openinference.span.kind": "LLM"} | dict(sorted(said.items())))),
                export(span("a", 0, genai("hi"))),
            ],
            indent=2,
        )
    )
    assert [texts(turn) for turn in inspector.load(path).turns] == [["hi"], [f"m{n}" for n in range(12)]]


def test_a_span_without_content_is_all_unrecorded():
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 700}
    report = data(
        [export(span("a", 0, attributes)), export(span("b", 1, attributes | {"gen_ai.usage.input_tokens": 900}))]
    )
    assert [(turn["lanes"]["unrecorded"], turn["evicted"]) for turn in report["turns"]] == [(700, []), (900, [])]
    assert report["findings"] == []


def test_a_summary_row_is_a_compaction_even_if_its_boundary_row_is_lost():
    session = Transcript()
    session.say("Old.")
    session.reply("Yes.")
    session.compact("In short.")
    turn = load([row for row in session.done() if row["type"] != "system"]).turns[1]
    assert (texts(turn), turn.compacted) == (["In short."], True)


def test_a_model_that_was_not_known_at_first_is_no_model_change():
    records = rollout()
    records.insert(-2, records.pop(1))
    assert [turn["cache"]["cause"] for turn in data(records)["turns"]] == [None, None]


def test_an_encrypted_summary_that_usage_leaves_no_room_for_has_an_unknown_size():
    history = [codex_says("user", "Go on. " * 400)["payload"], {"type": "compaction", "encrypted_content": "abc"}]
    records = [*rollout(), codex("compacted", replacement_history=history), codex_says("assistant", "Yes.")]
    (audit,) = data([*records, codex_count(5020, 15_100)])["compactions"]
    assert audit["summary_tokens"] is None
