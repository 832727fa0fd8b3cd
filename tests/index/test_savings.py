import pytest

from inspector.index import workers
from inspector.index.answers import answer_to
from tests.index.homes import at_home, claude_rows, cost_of
from tests.traces import chat, claude, prose, run, run_json, write


def pausing(name="pausing"):
    return at_home(name, claude_rows(4, pause=1000))


def hurried(name):
    return at_home(name, claude_rows(4, grow=8000))


def gain(path, *options):
    return cost_of(path) - cost_of(path, *options)


def with_options(savings, *options):
    return [saving for saving in savings if saving["options"] == list(options)]


def test_a_gain_is_net_of_the_sessions_that_lose():
    paths = [pausing(), hurried("hurried")]
    gains = [gain(path, "--fix", "ttl-1h") for path in paths]
    [saving] = with_options(run_json("profile", "--all")["savings"], "--fix", "ttl-1h")
    assert gains[0] > 0 > gains[1]
    assert saving["usd"] == pytest.approx(sum(gains))
    assert [part["usd"] for part in saving["sessions"]] == pytest.approx(gains)


def test_a_change_that_wins_in_one_session_and_loses_over_all_is_not_worth_it():
    paths = [pausing(), *(hurried(f"hurried-{number}") for number in range(3))]
    assert with_options(run_json("profile", paths[0])["savings"], "--fix", "ttl-1h")
    found = run_json("profile", "--all")
    [answer] = found["not_paying"]
    assert found["savings"] == []
    assert 0 > answer["usd"] == pytest.approx(sum(gain(path, "--fix", "ttl-1h") for path in paths))
    assert "Not worth it: In Claude Code, a one-hour cache would cost" in run("profile", "--all").stdout


def test_a_resume_does_not_save_twice():
    rows = claude_rows(5, pause=1000)
    at_home("original", rows[:6])
    resumed = at_home("resumed", rows)
    [saving] = run_json("profile", "--all")["savings"]
    assert saving["usd"] == pytest.approx(gain(resumed, "--fix", "ttl-1h"))


def test_one_compaction_setting_is_tried_on_all():
    paths = {name: at_home(name, claude_rows(calls, grow=1000)) for name, calls in (("a", 135), ("b", 120), ("c", 3))}
    [saving] = [each for each in run_json("profile", "--all")["savings"] if "compacting" in each["summary"]]
    parts = {part["id"]: gain(paths[part["id"]], *part["options"]) for part in saving["sessions"]}
    assert sorted(parts) == ["a", "b"]
    assert saving["usd"] == pytest.approx(sum(parts.values()))


def test_a_builders_fix_is_also_tried_on_the_traces_that_it_harms():
    system = prose("The rule", 20_000)
    long = write([claude(chat(n), system, at=n, mark=None) for n in range(1, 6)], "logs/long.jsonl")
    single = write([claude(chat(1, "other"), system, at=99, mark=None)], "logs/single.jsonl")
    gains = [gain(path, "--fix", "add-breakpoints") for path in (long, single)]
    [saving] = with_options(run_json("profile", "logs")["savings"], "--fix", "add-breakpoints")
    assert gains[1] < 0
    assert saving["usd"] == pytest.approx(sum(gains))


def test_savings_come_after_the_totals_and_are_kept(read_files):
    pausing("a")
    assert "savings" not in run_json("sessions")
    first = run_json("sessions", "--savings")["savings"]
    assert (len(first), read_files()) == (1, ["a", "a"])
    assert (run_json("sessions", "--savings")["savings"], read_files()) == (first, [])
    pausing("b")
    [both] = run_json("sessions", "--savings")["savings"]
    assert (both["usd"], read_files()) == (pytest.approx(2 * first[0]["usd"]), ["b", "b"])


def test_a_profile_does_not_replay_what_is_kept(monkeypatch):
    pausing()
    kept = run_json("sessions", "--savings")["savings"]
    asked = []

    def noting(jobs, settings, **_options):
        for job in jobs:
            asked.extend(job.kinds)
            yield job, answer_to(job, settings)

    monkeypatch.setattr(workers, "answers_to", noting)
    assert (run_json("profile", "--all")["savings"], asked) == (kept, ["tree"])
