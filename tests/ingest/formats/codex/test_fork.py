import pytest

from tests.ingest.reading import recorded
from tests.traces import START, codex, codex_count, codex_says, load, rollout, run, texts, write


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


def task_made(seconds, written):
    time = f"{int((START + seconds) * 1000):012x}"
    return codex("event_msg", written, type="task_started", turn_id=f"{time[:8]}-{time[8:]}-7000")


PARENTS_HEADER = codex("session_meta", id="one") | {"payload": {"id": "one", "timestamp": START - 600}}


@pytest.mark.parametrize(
    ("copy_start", "own_start", "at"),
    [
        pytest.param([PARENTS_HEADER, task_made(-500, 0)], [task_made(0, 0)], 0, id="header and tasks"),
        pytest.param([task_made(-500, 0)], [task_made(0, 0)], 0, id="tasks"),
        pytest.param([PARENTS_HEADER], [], 5, id="header"),
    ],
)
def test_a_fork_whose_first_line_is_corrupt_is_still_a_fork(copy_start, own_start, at):
    copied = [*copy_start, codex_says("assistant", "Copied."), codex_count(5000, 5000)]
    own = [*own_start, codex_says("user", "Go."), codex_says("assistant", "Own.", at), codex_count(5100, 10_100, at)]
    assert [turn.answer for turn in recorded(["corrupt", *copied, *own]).turns] == ["Own."]


def test_a_session_that_was_first_written_late_is_no_fork():
    own = [task_made(0, 0), codex_says("assistant", "Own."), codex_count(5100, 5100)]
    assert [turn.answer for turn in recorded(["a title", PARENTS_HEADER, *own]).turns] == ["Own."]


def test_a_fork_that_has_made_no_call_is_not_taken_for_another_agents_file():
    path = write([codex("session_meta", id="two", forked_from_id="one"), *rollout()])
    assert "has made no call of its own yet" in run("report", path).stderr
