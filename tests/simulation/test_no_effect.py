import pytest

from tests.simulation.sessions import Work
from tests.traces import chat, claude, gpt, run, run_json, write


def session():
    return Work().read(3).finished()


def chats(call):
    return [call(chat(n)) for n in (1, 2)]


@pytest.mark.parametrize(
    ("records", "options", "why"),
    [
        (session(), [], "the recording's own budget and policy"),
        (session(), ["--budget", "200k"], "200k is the recording's own budget"),
        (session(), ["--budget", "150k"], "the window peaks at 50.1k, and this budget moves no compaction"),
        (session(), ["--max-result", "20k"], "the longest tool result has 10k tokens"),
        (session(), ["--fix", "ttl-5m"], "ttl-5m is the lifetime that the recording's cache writes had"),
        (session(), ["--fix", "add-breakpoints"], "a trace that shows them"),
        (session(), ["--fix", "move-volatile"], "no changing text"),
        (chats(claude), ["--budget", "50k"], "nothing more has to leave it"),
        (chats(claude), ["--max-result", "5"], "no tool result"),
        (chats(claude), ["--fix", "sort-tools"], "in order"),
        (chats(gpt), ["--fix", "ttl-1h"], "a provider that sells two cache lifetimes"),
    ],
)
def test_a_what_if_that_changes_nothing_says_why(records, options, why):
    path = write(records)
    (reason,) = run_json("simulate", path, *options)["no_effect"]
    assert why in reason
    assert f"Nothing changes: {reason}." in run("simulate", path, *options).output


def test_one_that_changes_something_does_not():
    assert run_json("simulate", write(session()), "--max-result", "1k", "--fix", "ttl-5m")["no_effect"] == []
