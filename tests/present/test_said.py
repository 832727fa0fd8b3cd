from inspector.model.said import Said
from inspector.present.said import list_said


def said(*texts):
    return [Said(text=text, line=line) for line, text in enumerate(texts, start=1)]


def test_rules_outlast_remarks_and_chatter_and_the_order_stays():
    spoken = said("Never touch the vendor folder.", "ok, commit it", "The header looks odd.", "The footer looks odd.")
    listed = list_said(spoken, 60)
    assert listed.text == "- Never touch the vendor folder.\n- The footer looks odd."
    assert listed.left_out == 2


def test_a_long_message_keeps_its_ends_and_its_rules():
    log = "A line of the log.\n" * 400
    listed = list_said(said(f"Look at this.\n{log}Always round half up.\n{log}What now?"), 700)
    assert len(listed.text) <= 700
    assert all(words in listed.text for words in ("Look at this.", "Always round half up.", "What now?"))


def test_plans_are_folded_questions_shown_and_repeats_listed_at_their_last_place():
    plan = Said(text="Implement the following plan:\n# Faster sync\nNever block.", line=1, is_plan=True)
    answer = Said(text="SQLite", line=2, how="answer", question="Which store?")
    assert list_said([plan, answer, *said("tabs please", "spaces please", "tabs please")]).text.splitlines() == [
        "- [a pasted plan of 3 lines: Faster sync]",
        '- (asked "Which store?") SQLite',
        "- spaces please",
        "- tabs please",
    ]
