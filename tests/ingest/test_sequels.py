import pytest

from tests.traces import RULES, assistant, claude, load, run, text, tool_result, tool_use, user, write

DECISION = "we pay by invoice"
TRIP = [
    (f"Plan a trip, and note that {DECISION}.", "Where to?"),
    ("Lisbon, leaving on 14.03.", "Flight TP441 has seats."),
    ("Book it, and a hotel.", "The Avenida has room 207 free."),
]
RECIPE = [("How do I bake rye bread?", "With a sourdough."), ("For how long?", "About an hour.")]


def talk(exchanges, start=0, step=5, system=RULES, **options):
    records = []
    history = []
    for n, (question, answer) in enumerate(exchanges):
        history.append(user(question))
        records.append(claude(list(history), system, at=start + n * step, reply=[text(answer)], **options))
        history.append(assistant(answer))
    return records


def after(opening, start=15, **options):
    return talk([(opening, "Noted."), ("Thanks.", "Welcome.")], start, **options)


def outline(records):
    return [turn.thread.name + "c" * turn.compacted for turn in load(records).turns]


def keep(records):
    output = run("check", write(records), "--keep", DECISION)
    return "pass" if output.exit_code == 0 else "fail" if "FAIL" in output.output else "unknown"


@pytest.mark.parametrize(
    "summary",
    [
        "Booked TP441 for 14.03 and room 207. Add a taxi.",
        "Gebucht: Flug TP441 am 14.03, Zimmer 207. Jetzt noch ein Taxi.",
        "已订14.03的TP441和207房。",
    ],
)
def test_an_opening_that_is_made_of_a_conversation_is_its_summary(summary):
    in_message = [*talk(TRIP), *after(summary)]
    in_system = [*talk(TRIP), *after("Go on.", system=f"{RULES}\n{summary}")]
    for records in (in_message, in_system):
        assert (outline(records), keep(records)) == (["t1", "t1", "t1", "t1c", "t1"], "fail")


@pytest.mark.parametrize(
    "sequel",
    [
        after("The room is 207. What else is there?"),
        after("Booked TP441 for 14.03 and room 207.", start=9000),
        after("Go on.", system=f"{RULES}\nAll that was asked for has been seen to by now."),
        after("Where we are: all is seen to."),
        after("[memo] all is seen to"),
        after("Stato: tutto fatto."),
        after("经过：都办好了。"),
        after("All that was asked so far is seen to."),
        [claude([user("All is seen to."), assistant("Good."), user("Go on.")], at=15)],
    ],
)
def test_weaker_evidence_merges_nothing_and_clears_nothing(sequel):
    records = [*talk(TRIP), *sequel]
    assert (load(records).turns[3].may_continue, keep(records)) == (("t1",), "unknown")


@pytest.mark.parametrize(
    "other",
    [
        talk(RECIPE, start=15),
        talk(RECIPE, start=2),
        after("Plan a trip, and note that we pay by card."),
        after("Go on.", system=f"You talk to Bo.\n{RULES}"),
        after("Booked TP441 for 14.03 and room 207.", metadata={"user_id": "bo"}),
    ],
)
def test_plainly_separate_conversations_stay_apart_and_pass(other):
    records = [*talk(TRIP, metadata={"user_id": "ana"}), *other]
    assert (sorted(outline(records)), keep(records)) == (["t1"] * 3 + ["t2"] * 2, "pass")


def test_a_users_next_opening_may_be_a_summary():
    records = [*talk(TRIP, metadata={"user_id": "ana"}), *after("All is seen to.", metadata={"user_id": "ana"})]
    assert keep(records) == "unknown"


def test_a_label_that_every_opening_has_is_no_sign_of_a_summary():
    first = [(f"Ticket 7: {TRIP[0][0]}", TRIP[0][1]), *TRIP[1:]]
    assert keep([*talk(first), *after("Ticket 12: How do I bake rye bread?")]) == "pass"


@pytest.mark.parametrize("in_system", [False, True])
def test_a_side_calls_reply_that_reappears_is_a_summary_of_what_that_call_was_shown(in_system):
    written = "Il cliente ha chiesto un viaggio, e tutto quanto è stato ormai prenotato per lui."
    transcript = "\n".join(line for exchange in TRIP for line in exchange)
    side = claude([user(transcript)], "Riassumi.", at=20, reply=[text(written)], model="claude-haiku-4-5")
    sequel = after("Avanti.", 25, system=f"{RULES}\n{written}") if in_system else after(f"Prima: {written}", 25)
    records = [*talk(TRIP), *talk(RECIPE, start=11, step=1), side, *sequel]
    assert outline(records) == ["t1"] * 3 + ["t2"] * 2 + ["t3", "t1c", "t1"]


def test_a_sub_agent_under_the_same_instructions_is_no_summary():
    task = "Check that TP441 flies on 14.03 and that room 207 is free."
    history = [*talk(TRIP)[-1]["request"]["messages"], assistant(TRIP[-1][1]), user("Check it all.")]
    call = tool_use("c", "agent", prompt=task)
    back = [*history, assistant([call]), user([tool_result("c", "Fine.")])]
    records = [*talk(TRIP), claude(history, at=15, reply=[call]), *after(task, 16), claude(back, at=30)]
    assert (outline(records), keep(records)) == (["t1"] * 4 + ["t2"] * 2 + ["t1"], "pass")


def test_a_declared_summary_goes_to_the_conversation_that_it_tells_of_or_is_in_doubt():
    both = [*talk(TRIP), *talk(RECIPE, start=1, step=10)]
    telling = load([*both, *after("Summary so far: TP441 is booked.")]).turns[5]
    vague = load([*both, *after("Summary so far: all is well.")]).turns[5]
    assert (telling.thread.name, telling.link_in_doubt, vague.link_in_doubt) == ("t1", False, True)


def test_a_passage_that_is_retrieved_for_two_conversations_does_not_join_them():
    passage = "Flight TP441 leaves on 14.03, and room 207 is free."
    pasted = [(f"Context: {question}", answer) for question, answer in TRIP]
    assert outline([*talk(pasted), *after(f"Context: {passage}")])[3] == "t2"
    first = talk(TRIP, system=f"{RULES}\nLisbon lies on the Tagus, and is warm in the spring.")
    records = [*first, *after("Hello.", system=f"{RULES}\n{passage}")]
    assert (outline(records)[3], keep(records)) == ("t2", "pass")


@pytest.mark.parametrize(
    ("opening", "verdict"),
    [("The early pages are read. Carry on.", "unknown"), ("Show me 2 cats.", "pass")],
)
def test_short_words_count_where_the_conversation_kept_repeating_them(opening, verdict):
    pages = [(f"Take page {n}.", f"Page {n} is read.") for n in (1, 2, 3)]
    assert keep([*talk([TRIP[0], *pages]), *after(opening, 20)]) == verdict
