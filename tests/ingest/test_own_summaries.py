import pytest

from tests.traces import RULES, assistant, chat, claude, evicted, load, prose, run, text, user, write

NOTES = [
    "They wanted the books balanced, and that has been seen to.",
    "Bisher ging es um das Hauptbuch; alles ist erledigt.",
    "到目前为止我们讨论了账本的问题。",
]


def compactions(records):
    turns = load(records).turns
    assert {turn.thread.name for turn in turns} == {"t1"}
    return [turn.number for turn in turns if turn.compacted]


def growing(system=lambda n: RULES):
    return [claude(chat(n), system(n)) for n in (1, 2, 3, 4)]


@pytest.mark.parametrize("notes", NOTES)
@pytest.mark.parametrize("role", ["user", "assistant", "system", "system block", "system text"])
def test_new_text_ahead_of_a_kept_tail_is_a_summary(notes, role):
    def after(n):
        if role == "system block":
            return claude(chat(n)[4:], [text(RULES), text(notes)])
        if role == "system text":
            return claude(chat(n)[4:], f"{RULES}\n{notes}")
        return claude([{"role": role, "content": notes}, *chat(n)[4:]])

    records = [*growing(), after(5), after(6)]
    assert compactions(records) == [5]
    turn = load(records).turns[4]
    assert {how for _, how in evicted(turn)} == {"compacted"}
    assert (turn.summary and turn.summary.block.text) == (None if role == "system text" else notes)
    assert run("simulate", write(records), "--budget", "4k").exit_code == 0


def test_a_summary_in_the_system_text_may_give_way_to_the_next():
    folded = [claude(chat(5 + n)[4 + 2 * n :], f"{RULES}\n{notes}") for n, notes in enumerate(NOTES)]
    assert compactions([*growing(), *folded]) == [5, 6, 7]


def test_a_summary_is_seen_beside_a_clock():
    last = claude(chat(5)[4:], f"Now 09:05.\n{RULES}\n{NOTES[0]}")
    assert compactions([*growing(lambda n: f"Now 09:0{n}.\n{RULES}"), last]) == [5]


def test_a_trim_is_no_compaction_with_a_marker_or_with_text_that_changes_anyway():
    assert compactions([*growing(), claude([user("[cut]"), *chat(5)[4:]])]) == []

    def retrieved(n):
        return f"{RULES}\n{prose('abcdefg'[n] * 9, 50)}"

    assert compactions([*growing(retrieved), claude(chat(5)[4:], retrieved(5))]) == []
    assert compactions([claude(chat(n)[2 * n - 6 :], retrieved(n)) for n in (3, 4, 5)]) == []


def test_the_last_answer_is_a_summary_if_it_alone_is_left():
    asking = claude([*chat(3), assistant("Fine."), user("Fasse alles zusammen.")], reply=[text(NOTES[1] * 2)])
    assert compactions([*growing()[:3], asking, claude([assistant(NOTES[1] * 2), user("Weiter.")])]) == [5]
