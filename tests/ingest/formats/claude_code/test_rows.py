from tests.ingest.reading import recorded
from tests.traces import Transcript, evicted, load, texts, tool_result, tool_use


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
    assert (inspection.summary.peak_tokens, inspection.report.budgets.of(inspection.turns[0])) == (160_000, 200_000)


def test_a_cycle_and_a_missing_parent_lose_no_call():
    session = Transcript()
    session.say("One.", parent="u2")
    session.reply("Two.")
    session.say("Three.", parent="gone")
    assert texts(load(session.done()).turns[1]) == ["One.", "Two.", "Three."]


def test_a_preserved_segment_is_the_rows_between_its_ends():
    session = Transcript()
    session.say("Old.")
    (first,) = session.reply("First kept.")
    last = session.say("Last kept.")
    session.reply("Not kept.")
    session.compact("In short.", preservedSegment={"headUuid": first, "tailUuid": last})
    assert texts(recorded(session.done()).turns[-1]) == ["In short.", "First kept.", "Last kept."]


def test_history_that_is_written_again_counts_once():
    session = Transcript()
    session.say("Go.")
    assert [texts(turn) for turn in recorded(session.done() * 2).turns] == [["Go."]]


def test_sidechain_rows_in_the_sessions_own_file_are_another_thread():
    session = Transcript()
    asked = session.say("Main.")
    session.say("Help.", parent=None, isSidechain=True, agentId="x")
    session.reply("Helped.", isSidechain=True)
    session.last = asked
    turns = recorded(session.done()).turns
    assert [(turn.thread.name, texts(turn)) for turn in turns] == [("agent-x", ["Help."]), ("main", ["Main."])]
