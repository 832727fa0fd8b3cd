"""Pieces are blocks of their own to us, and one block to the provider."""

import pytest

from inspector.ingest import splitting
from tests.rag import KB, QUESTION, tagged
from tests.traces import RULES, assistant, causes, claude, codes, data, gpt, load, prose, run, run_json, user, write

TEMPLATES = [
    "{context}\n\nQuestion: {question}",
    "You must never invent a fact. Use the documents.\n\n{context}\n\n{question}",
    "Use the following pieces of retrieved context to answer.\nQuestion: {question} \nContext: {context} \nAnswer:",
]
NOTES = "\n\n".join(prose(f"Topic {n}", 300) for n in range(3))


def retrieved(turn, count=3, size=150):
    return tagged({f"kb/{n}.md": prose(f"Topic {n}", size) for n in range(turn, turn + count)})


def question(turn):
    return f"We decided to always take boat {turn}. When does it leave?"


def history(turn, size=300):
    return [said for n in range(turn) for said in (user(question(n)), assistant(prose(f"Answer {n}", size)))]


def in_system(turn):
    return claude([*history(turn), user(question(turn))], f"{RULES}\n{retrieved(turn)}", at=turn)


def in_question(turn, template=TEMPLATES[0]):
    asked = template.format(context=retrieved(turn), question=question(turn))
    record = gpt([*history(turn), user(asked)], at=turn)
    return record | {"response": {"choices": [{"message": history(turn + 1)[-1]}]}}


def reads(records):
    turns = data(records, tokenizer="estimate")["turns"]
    return [turn["thread"] for turn in turns], [turn["cache"]["predicted_read"] for turn in turns]


@pytest.mark.parametrize(
    "records",
    [
        [in_system(turn) for turn in range(4)],
        [in_question(turn) for turn in range(4)],
        # More pieces than a breakpoint looks back.
        [claude([user("Hi")]), claude([user("Hi"), assistant("Hello"), user(retrieved(0, count=30) + QUESTION)])],
        # The old block is the start of the new one.
        [claude([user("Hi")], f"{RULES}\n{retrieved(0, count)}") for count in (2, 3)],
        # One text is split, and the other, which starts with all of it, is not.
        [gpt([user(f"Context:\n{NOTES}\n\n{end}")]) for end in ("Question: Why?", "I wrote all that myself.")],
        # Strangers share a template and chunks.
        [gpt([user(f"{asked}\n{tagged()}\nBe brief, and name the source.")]) for asked in ("Why?", "When?", "How?")],
    ],
)
def test_splitting_changes_neither_threads_nor_predicted_reads(records, monkeypatch):
    threads, predicted = reads(records)
    monkeypatch.setattr(splitting, "find_pasted", lambda *_: [])
    threads_unsplit, predicted_unsplit = reads(records)
    assert threads == threads_unsplit
    assert predicted == pytest.approx(predicted_unsplit, rel=0.005)  # Each piece's size is rounded.


def test_chunks_in_the_system_text_are_the_cause_and_can_be_moved():
    records = [in_system(turn) for turn in range(5)]
    assert causes(records) == [None, *["source-changed"] * 4]
    fixed = run_json("simulate", write(records), "--fix", "stable-first")
    assert all(turn["cache"]["predicted_read"] >= 3000 for turn in fixed["turns"][1:])


@pytest.mark.parametrize("template", TEMPLATES)
def test_leaving_the_last_chunks_out_of_the_history_is_no_fault(template):
    records = [in_question(turn, template) for turn in range(4)]
    inspection = load(records)
    assert codes(inspection) == []
    assert inspection.to_dict()["runbooks"]["R3"]["status"] == "ok"
    result = run("check", write(records), "--stable-prefix", "--keep", question(0))
    assert result.exit_code == 0, result.output


def test_a_budget_drops_chunks_and_keeps_the_question():
    trace = write([in_question(0)])
    shown = run_json(
        "show", trace, "--turn", 1, "--budget", 3400, "--reserve", 0, "--policy", "priority", "--tokenizer", "estimate"
    )
    assert [block["lane"] for block in shown["blocks"]] == ["system", "retrieval", "retrieval", "task"]
    assert [block["source"] for block in shown["blocks"][1:3]] == ["kb/0.md", "kb/1.md"]


@pytest.mark.parametrize("policy", ["priority", "history-first", "retrieval-first", "pack"])
def test_a_policy_makes_room_among_the_chunks_of_one_text(policy):
    options = ("--budget", 3400, "--reserve", 0, "--policy", policy, "--tokenizer", "estimate")
    blocks = run_json("show", write([in_question(turn) for turn in range(3)]), "--turn", 3, *options)["blocks"]
    assert sum(block["tokens"] for block in blocks) <= 3400
    assert [block["text"] for block in blocks if block["lane"] == "task"] == [f"Question: {question(2)}"]
    assert sum(block["lane"] == "retrieval" and "</document>" in block["text"] for block in blocks) < 3


def test_another_part_of_a_file_is_no_cut_of_the_last():
    parts = [KB["kb/ferries.md"] * 3, KB["kb/ferries.md"][:50]]
    records = [claude([*history(n), user(question(n))], f"{RULES}\n{tagged({'a.md': parts[n]})}") for n in range(2)]
    assert [each["how"] for each in data(records)["turns"][1]["evicted"]] == ["dropped"]


def test_rewording_each_question_on_the_side_is_no_compaction():
    def answered(record, reply):
        return record | {"response": {"choices": [{"message": reply}]}}

    records = []
    for turn in range(4):
        so_far = "\n".join(said["content"] for said in history(turn))
        side = gpt([], at=turn)
        side["request"]["messages"] = [user(f"Reword the question.\n{so_far}\nQuestion: {question(turn)}\nReworded:")]
        records += [answered(side, assistant(question(turn))), in_question(turn)]
    assert "compaction" not in causes(records)


def test_summarising_the_older_messages_on_the_side_evicts_no_system_text():
    summary = "They decided to always take boat 0, and later to always take boat 1, and asked when each leaves."
    side = gpt([], at=4) | {"response": {"choices": [{"message": assistant(summary)}]}}
    side["request"]["messages"] = [*history(2), user("Summarise this.")]
    after = gpt([user(f"Summary of the earlier conversation:\n{summary}"), *history(4)[4:], user(question(4))], at=5)
    records = [*map(in_question, range(4)), side, after]
    assert reads(records)[0] == ["t1"] * 4 + ["t2", "t1"]
    assert "system-evicted" not in codes(load(records))
