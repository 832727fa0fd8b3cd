from tests.simulation.blocks import HEAD, TASK, ids
from tests.traces import Transcript, block, codes, load, prose, texts


def last_window(*records):
    """With room for everything."""
    return load(records).simulate(budget=10**6).turns[-1].window


def test_a_larger_budget_brings_back_originals_in_place_of_their_summary():
    session = Transcript()
    session.say("We will use PostgreSQL for the ledger.")
    session.reply("Noted.")
    session.say("Next.")
    session.reply("Yes.")
    session.compact("Nothing much.")
    session.say("And now?")
    what_if = load(session.done()).simulate(budget=10**6, policy="priority")
    assert texts(what_if.turns[-1]) == ["We will use PostgreSQL for the ledger.", "Noted.", "Next.", "And now?"]
    assert "decision-lost" not in codes(what_if)


def test_declared_evictions_return_and_replaced_versions_and_old_chunks_do_not():
    first = {
        "blocks": [block("rules", "system", text="One."), block("h", "history"), block("old", "retrieval"), TASK],
        "evicted": [block("spare", "retrieval")],
    }
    second = {"blocks": [block("rules", "system", text="Two."), block("new", "retrieval"), block("q2", "task")]}
    turns = load([first, second]).simulate(budget=9000).turns
    assert "spare" in ids(turns[0].window.blocks())
    assert (sorted(ids(turns[1].window.blocks())), texts(turns[1])[0]) == (["h", "new", "q2", "rules"], "Two.")


def test_system_rules_that_the_client_trimmed_away_come_back():
    said = [block(f"h{n}", "history") for n in range(3)]
    what_if = load([{"blocks": [HEAD, *said[:2]]}, {"blocks": said}]).simulate(budget=9000)
    assert (ids(what_if.turns[1].window.blocks()), codes(what_if)) == (["system", "h0", "h1", "h2"], [])


def test_a_block_that_was_cut_for_space_stays_whole():
    whole = block("h", "history", 500, text="A long story. " * 100)
    cut = block("h", "history", 50, text="A long story. " * 10)
    window = last_window({"blocks": [HEAD, whole, TASK]}, {"blocks": [HEAD, cut, TASK]})
    assert (window[1].block.text, window[1].tokens) == (whole["text"], 500)


def test_old_conversation_that_no_window_held_goes_ahead_and_a_refused_chunk_behind():
    record = {
        "blocks": [HEAD, block("recent", "history")],
        "evicted": [block("spare", "retrieval"), block("early", "history")],
    }
    assert ids(last_window(record).blocks()) == ["system", "early", "recent", "spare"]


def test_inserted_blocks_keep_their_place_and_order():
    said = [block("h1", "history"), block("h2", "history")]
    notes = [block(name, "memory") for name in ("m1", "m2", "m3")]
    later = [HEAD, notes[0], notes[1], said[0], notes[2], said[1]]
    window = last_window({"blocks": [HEAD, *said]}, {"blocks": later})
    assert ids(window.blocks()) == ["system", "m1", "m2", "h1", "m3", "h2"]


def test_a_chunk_that_is_retrieved_again_is_there_once():
    chunk = block("chunk", "retrieval")
    window = last_window({"blocks": [HEAD, chunk]}, {"blocks": [HEAD], "evicted": [chunk]}, {"blocks": [HEAD, chunk]})
    assert ids(window.blocks()) == ["system", "chunk"]


def test_words_that_were_trimmed_and_are_said_again_are_two_messages():
    again = {"lane": "history", "text": "Go on."}
    other = block("other", "history")
    window = last_window({"blocks": [again, other]}, {"blocks": [other]}, {"blocks": [other, again]})
    assert [(each.text, each.line) for each in window.blocks()] == [("Go on.", 1), (other["text"], 1), ("Go on.", 3)]


def test_no_budget_brings_back_what_a_resume_lost_unseen():
    session = Transcript()
    session.say("Go on.", version="1")
    session.reply("Reading.", version="1")
    session.say(prose("The log", 100_000), version="1")
    session.reply("Yes.", grow=100_000, version="1")
    session.say("More.", version="2")
    session.reply("Yes.", grow=-60_000, version="2")
    session.say("And more.")
    recording = load(session.done())
    assert [each.for_space for each in recording.turns[2].evicted] == [False]
    what_if = recording.simulate(budget=10**6, policy="priority")
    assert [turn.tokens for turn in what_if.turns] == [turn.tokens for turn in recording.turns]
