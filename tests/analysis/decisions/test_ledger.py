import pytest

from inspector.analysis.decisions.phrase_index import SCANS_WITHOUT_INDEX
from tests.traces import Transcript, assistant, block, codes, finding, gpt, load, prose, text, tool_result, user

RULE = "Round every refund half up, and only in the billing service."
OTHER = "The banner on the checkout page looks too pale."
REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
RULES = block("rules", "system", 100)


def session_of(*said):
    session = Transcript()
    for words in said:
        session.say(words)
        session.reply("Noted.")
    return session


def summarised(*said, summaries):
    session = session_of(*said)
    for summary in summaries:
        session.compact(summary)
        session.reply("On it.")
    return load(session.rows)


def ledgers(inspection):
    compactions = inspection.to_dict()["compactions"]
    return [[(entry["text"], entry["fate"]) for entry in compaction["said"]] for compaction in compactions]


@pytest.mark.parametrize(
    ("said", "summary", "fate"),
    [
        (RULE, f'The user said: "{RULE.upper()}"', "quoted"),
        (RULE, "Tests pass. In billing, refunds are rounded half up.", "reworded"),
        (RULE, "The service starts again.", "missing"),
        ("Set the upload timeout to 30 seconds", "The upload timeout was set to 300 seconds.", "missing"),
        ("Always use PostgreSQL for the billing ledger.", "The billing ledger uses MySQL.", "missing"),
        ("Always use PostgreSQL for the billing ledger.", "The billing ledger uses Postgres.", "reworded"),
        ("Never change the schema of table_1.", "Never change the schema of table_12.", "missing"),
        ("Write the new checkout page in TypeScript only.", "The new checkout page is written in TS.", "reworded"),
        ("I think B, entries must be in time order.", "Entries are written in time order.", "reworded"),
        ("Look up order 77 for me. I am allergic to peanuts.", "Order 77 was looked up.", "missing"),
        ("Beträge immer in Cent speichern, nie als Float.", "Beträge werden in Cent gespeichert.", "reworded"),
        ("Beträge immer in Cent speichern, nie als Float.", "Die Tests laufen in der Nacht.", "missing"),
        ("金额必须用整数分存储", "用户说：金额必须用整数分存储。", "quoted"),
        ("金额必须用整数分存储", "测试已通过。所有金额以整数分的形式存储。", "reworded"),
        ("记住，金额必须用整数分存储", "测试已通过。所有金额以整数分的形式存储。", "reworded"),
        ("金额必须用整数分存储", "登录页面的测试已通过。", "missing"),
        ("ห้ามลบตารางลูกค้า", "ผู้ใช้ไม่ให้ลบตารางลูกค้า", "reworded"),
        ("do it", 'The user said "do it".', "quoted"),
    ],
)
def test_fates(said, summary, fate):
    assert ledgers(summarised(said, summaries=[summary])) == [[(said, fate)]]


def test_a_summary_that_is_searched_by_its_index_gives_the_same_fates():
    rules = [f"Never drop the table_{n} of Shop{n}." for n in range(3 * SCANS_WITHOUT_INDEX)]
    [entries] = ledgers(summarised(*rules, summaries=[" ".join(rules[::2])]))
    assert [fate for _, fate in entries] == ["quoted", "missing"] * (len(rules) // 2)


def test_words_that_are_all_over_a_summary_prove_nothing():
    summary = " ".join(f"Step {step} touched the invoice parser and its cache." for step in range(40))
    assert ledgers(summarised("Drop the invoice cache", summaries=[summary]))[0][0][1] == "missing"


def test_a_second_summary_is_held_to_what_the_first_kept():
    lost_at_once = "Is the staging cluster reachable?"
    inspection = summarised(RULE, lost_at_once, OTHER, summaries=[f"{RULE} {OTHER}", "Work on exports goes on."])
    assert ledgers(inspection) == [
        [(RULE, "quoted"), (lost_at_once, "missing"), (OTHER, "quoted")],
        [(RULE, "missing"), (OTHER, "missing")],
    ]
    assert inspection.runbooks["R3"].status == "problem"
    message = finding(inspection, "summary-forgot").message
    assert message.startswith("2 things that you said were in summary 1 and are not in summary 2")
    report = inspection.report
    assert [[entry.item for entry in entries] for _, entries in report.ledger.listings()] == [
        [entry.item for entry in report.ledger.listing(cut)] for cut in report.ledger.cuts
    ]


def test_an_entry_gives_its_line_turn_and_nearest_passage():
    inspection = summarised(
        "Hello.", RULE, summaries=["Tests pass. In billing, refunds are rounded half up. Next: docs."]
    )
    entry = inspection.to_dict()["compactions"][0]["said"][1]
    assert (entry["line"], entry["turn"], entry["match"]) == (3, 2, "In billing, refunds are rounded half up.")


def test_words_that_no_call_carried_count_and_those_after_the_summary_do_not():
    session = session_of("Hello.")
    session.rows.append({"type": "queue-operation", "operation": "enqueue", "content": OTHER})
    session.use("Bash", "built", command="make")
    session.say([tool_result("t9", REFUSED + RULE, is_error=True)])
    session.compact("A build ran.")
    session.say("Now the exports.")
    assert ledgers(load(session.done())) == [[("Hello.", "missing"), (OTHER, "missing"), (RULE, "missing")]]


def test_a_bare_pick_is_judged_with_its_question():
    def fate(summary):
        session = session_of("Hello.")
        session.reply("Shall uploads retry at once (A) or back off (B)?")
        session.say("B")
        session.reply("Noted.")
        session.compact(summary)
        return ledgers(load(session.done()))[0][1][1]

    assert (fate("Uploads back off before a retry."), fate("Plan B for the docs.")) == ("reworded", "missing")


def test_what_a_rewind_took_back_is_not_listed():
    session = session_of("Hello.")
    fork = session.last
    session.say(RULE)
    session.reply("Noted.")
    session.say(OTHER, parent=fork)
    session.reply("Noted.")
    session.compact("Nothing.")
    assert [said for said, _ in ledgers(load(session.done()))[0]] == ["Hello.", OTHER]


@pytest.mark.parametrize(
    ("said", "summary", "status"),
    [
        ([RULE, "yes", "ok, commit it"], RULE, "ok"),
        ([RULE, OTHER], RULE, "unknown"),
        ([RULE, OTHER], OTHER, "problem"),
    ],
)
def test_the_verdict_rests_on_the_ledger(said, summary, status):
    assert summarised(*said, summaries=[summary]).runbooks["R3"].status == status


def test_a_simulated_summary_cannot_be_read():
    session = session_of(RULE)
    for _ in range(12):
        session.say("go on")
        session.reply(prose("Work", 2000), grow=2000)
    what_if = load(session.done()).simulate(budget=42_000, reserve=0, policy="compact")
    assert ledgers(what_if)[0][0] == (RULE, "unknown")
    assert what_if.runbooks["R3"].status == "unknown"


def test_a_trim_of_a_request_log_is_in_the_ledger():
    history = [user(RULE), assistant("Noted."), user(OTHER), assistant(prose("Banner", 300)), user("And the footer?")]
    trimmed = [*history[2:], assistant("Fine."), user("Thanks.")]
    inspection = load([gpt(history[:1]), gpt(history[:3]), gpt(history), gpt(trimmed)])
    (trim,) = inspection.to_dict()["trims"]
    assert (trim["turn"], [(entry["text"], entry["fate"]) for entry in trim["said"]]) == (4, [(RULE, "missing")])
    assert "said-missing" in codes(inspection)


def test_words_that_never_found_room_are_missing():
    rule = block("h", "history", text=f"{RULE} {prose('Refunds', 500)}")
    task = block("q", "task", text="Go on.")
    simulated = load([{"blocks": [RULES, rule, task]}]).simulate(budget=200, reserve=0, policy="priority")
    declared = load([{"blocks": [RULES, task], "evicted": [rule]}])
    for inspection in (simulated, declared):
        assert RULE in inspection.recall().text
        assert inspection.runbooks["R3"].status == "problem"


def test_a_question_that_gives_way_to_the_next_is_no_loss():
    inspection = load([{"blocks": [RULES, block("q", "task", text=asked)]} for asked in (RULE, OTHER)])
    assert (inspection.recall().text, inspection.runbooks["R3"].status) == ("", "ok")


def test_a_summary_that_lacks_most_messages_has_collapsed():
    things = ["banner", "footer", "sidebar", "tooltip", "avatar", "spinner", "toolbar", "carousel"]
    said = [f"The {thing} flickers on load." for thing in things]
    assert "collapsed-summary" in codes(summarised(*said, summaries=["Work goes on."]))
    assert "collapsed-summary" not in codes(summarised(*said, summaries=[" ".join(said[:5])]))


def test_a_pasted_plan_holds_no_decision():
    plan = "Implement the following plan:\n\n# Sync\nNever block the main thread."
    assert not {"decision-lost", "said-missing"} & set(codes(summarised(plan, summaries=["Work goes on."])))


@pytest.mark.parametrize(
    ("name", "read_again", "is_told"),
    [("AGENTS.md", False, True), ("AGENTS.md", True, False), ("CLAUDE.md", False, False), ("NOTES.md", False, False)],
)
def test_an_instruction_file_that_left(name, read_again, is_told):
    session = session_of("Hello.")
    session.use("Read", "1\tMake a topic branch first.", file_path=name)
    session.reply(text("Read."))
    session.compact("Work goes on.")
    if read_again:
        session.use("Read", "1\tMake a topic branch first.", file_path=name)
    assert ("instructions-left" in codes(load(session.done()))) == is_told


def test_many_decisions_are_each_found_in_a_long_summary():
    said = [f"Never rename the column total_{name}_cents." for name in map("c{}".format, range(30))]
    summary = " ".join(sentence.replace("Never rename", "It is forbidden to rename") for sentence in said[1:])
    fates = [outcome.fate for outcome in summarised(*said, summaries=[summary]).report.decisions]
    assert fates == ["lost"] + ["reworded"] * 29
