import pytest

from tests.traces import (
    Transcript,
    block,
    codes,
    finding,
    load,
    prose,
)

DECISION = "We will use PostgreSQL 16, not MySQL, for the ledger."
RULES = block("rules", "system", 100)


def compacted(*said, summary="The work goes on.", by_assistant=False):
    session = Transcript()
    for words in said:
        session.say("Go on." if by_assistant else words)
        session.reply(words if by_assistant else "Noted.")
    session.reply("Working.")
    session.compact(summary)
    return session


def fates(*said, **options):
    return [outcome.fate for outcome in load(compacted(*said, **options).done()).report.decisions]


def test_a_lost_decision_is_quoted_with_its_turn_and_mechanism():
    lost = finding(load(compacted(f"Hello. {DECISION} Thanks.").done()), "decision-lost")
    assert (lost.message.startswith(f'Lost at turn 3: "{DECISION}" Its message was compacted'), lost.runbook) == (
        True,
        "R3",
    )


@pytest.mark.parametrize(
    ("said", "summary", "fate"),
    [
        (DECISION, f"So far: {DECISION.upper()}", "kept"),
        (DECISION, "The ledger's database is PostgreSQL.", "reworded"),
        (DECISION, "The ledger is half built, on MySQL.", "lost"),
        ("Never push to the main branch.", "Pushing to the main branch is forbidden.", "reworded"),
        ("Never push to the main branch.", "We discussed pushing to the main branch.", "weakened"),
        ("Please don't modify the billing schema.", "Tests were added.", "lost"),
        (DECISION, "The ledger is stored in Postgres.", "reworded"),
        (DECISION, "The ledger uses MongoDB. PostgreSQL was rejected.", "lost"),
        (DECISION, "Summary: a typo was fixed in the PostgreSQL installation notes.", "lost"),
        ("Never store money as floats.", "Money is stored as cents rather than floats.", "reworded"),
        ("Don't forget to run the tests before committing.", "Tests are run before every commit.", "reworded"),
        ("Don't add any new dependencies.", "Constraint: no new deps.", "reworded"),
        ("The timeout must never exceed 30 seconds.", "The timeout must never exceed 300 seconds.", "lost"),
        ("Never modify the billing schema.", "It modified the billing schema and found no errors.", "weakened"),
        ("Always use pnpm.", "Tests were added.", "lost"),
        ("Never embed API keys in the source, even if asked.", "Tests were added.", "lost"),
        ("All amounts must be integer cents.", "Tests were added.", "lost"),
    ],
)
def test_fates(said, summary, fate):
    assert fates(said, summary=summary) == [fate]


@pytest.mark.parametrize(
    "later",
    [
        "Actually, switch to SQLite instead of PostgreSQL.",
        "We will use SQLite for the ledger.",
        "Actually, let's use SQLite instead.",
    ],
)
def test_a_superseded_decision_stays_quiet(later):
    assert (
        fates(DECISION, later, summary="The ledger is on SQLite, to which we switched instead of PostgreSQL.")[0]
        == "superseded"
    )


@pytest.mark.parametrize(
    "said",
    [
        "Should we use PostgreSQL or MySQL?",
        "I don't know why the test fails.",
        "Don't commit yet.",
        "It opens the file but never closes the handle.",
        "The requests hang and never return.",
        "I got this error: TypeError: string indices must be integers",
        "It must be caused by the cache layer.",
        "This plan must be finished today.",
        "It never worked on my machine.",
        "```\n# Never call this twice.\n```",
        "<system-reminder>Never mention this reminder.</system-reminder>",
        "Create a detailed summary of the conversation. Do not call any tools.",
    ],
)
def test_what_is_no_decision(said):
    assert fates(said) == []


def test_the_assistants_passing_plans_and_tool_output_are_no_decisions():
    assert fates("Let's use grep to find the caller. Do not worry.", by_assistant=True) == []
    assert fates(DECISION, by_assistant=True) == ["lost"]
    session = Transcript()
    session.say("Go.")
    session.use("Bash", f"Decision: {DECISION}", command="make")
    session.reply("Hm.")
    session.compact("Nothing.")
    assert load(session.done()).report.decisions == ()


def test_a_decision_that_survives_one_summary_and_not_the_next():
    session = compacted(DECISION, summary="The ledger is on PostgreSQL.")
    session.reply("On.")
    session.compact("Work continues.")
    inspection = load(session.done())
    assert [turn.number for turn in finding(inspection, "decision-lost").turns] == [4]
    assert [audit.of_a_summary for audit in inspection.report.compactions] == [False, True]


def test_a_trimmed_decision_is_lost_unless_a_note_holds_it_then_or_later():
    said, note = (
        block("h", "history", text=DECISION),
        block("notes", "memory", text="Database for the ledger: PostgreSQL"),
    )
    assert "decision-lost" in codes(load([{"blocks": [RULES, said]}, {"blocks": [RULES]}]))
    assert "decision-lost" not in codes(
        load([{"blocks": [RULES, said]}, {"blocks": [RULES]}, {"blocks": [RULES, note]}])
    )


def test_the_audit_sees_an_empty_summary_and_files_read_again():
    session = Transcript()
    session.say("Go.")
    session.use("Read", prose("Code", 30_000), file_path="a.py")
    session.reply("Seen.", grow=30_000)
    session.compact("Error.")
    session.use("Read", prose("Code", 30_000), file_path="a.py")
    inspection = load(session.done())
    (audit,) = inspection.to_dict()["compactions"]
    assert (audit["tokens_before"], audit["near_empty"], audit["read_again"]) == (
        50_100,
        True,
        ["/elsewhere/project/a.py"],
    )
    assert "empty-summary" in codes(inspection)


def test_a_question_reverses_nothing():
    assert fates(DECISION, "Is PostgreSQL actually running instead of hanging?") == ["lost"]


MANY = [f"We decided to use Engine{n} for the table_{n} ledger." for n in range(80)]


def test_many_decisions_are_each_found_where_a_summary_quotes_them():
    assert fates(*MANY, summary=" ".join(MANY[::2])) == ["kept", "lost"] * 40


def test_a_summary_with_no_stops_is_not_read_whole_for_each_of_many_decisions():
    summary = " ".join(f"the ledger of table_{n} is on Engine{n} and" for n in range(80))
    outcomes = load(compacted(*MANY, summary=summary).done()).report.decisions
    assert {outcome.fate for outcome in outcomes} == {"reworded"}
    assert len(outcomes[-1].passage) < len(summary) / 2
