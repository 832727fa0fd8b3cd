from tests.ingest.reading import recorded
from tests.traces import codex, codex_count, codex_says, load, rollout, texts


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


def test_ids_that_sort_by_age_end_the_copy_whatever_the_stamps_say():
    def task(started, at):
        return codex("event_msg", at, type="task_started", turn_id=f"0000000{started}-0000-7000")

    fork = codex("session_meta", id="00000005-0000-7000", forked_from_id="one")
    copied = [task(4, 0), codex_says("assistant", "Copied.", 60), codex_count(5000, 5000, 60)]
    own = [task(6, 60), codex_says("assistant", "Own.", 60), codex_count(5100, 10_100, 60)]
    assert [turn.answer for turn in recorded([fork, *copied, *own]).turns] == ["Own."]
