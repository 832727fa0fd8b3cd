"""ok, problem or unknown: no verdict and no assertion passes over a hole in the evidence."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import inspector
from inspector.analysis import assertions
from inspector.present.checks import Assertions, run_checks
from inspector.session.demos import demo_path
from tests.traces import (
    START,
    Transcript,
    block,
    chat,
    claude,
    codes,
    export,
    genai,
    load,
    prose,
    run,
    run_json,
    span,
    write,
)

DECISION = "We will use PostgreSQL 16, not MySQL, for the ledger."


def statuses(records):
    return [verdict.status for verdict in load(records).runbooks.values()]


def exit_code(records, *options):
    return run("check", write(records), *options).exit_code


def healthy_log(turns=4):
    return [
        claude(chat(n + 1), at=20 * n, read=2810 + 400 * n if n else 0, write=400 if n else 3210) for n in range(turns)
    ]


def refused(record):
    return record | {"status": 401, "response": {"type": "error", "error": {"type": "authentication_error"}}}


def healthy_own_format():
    rules = block("rules", "system", text=prose("The rule", 2000), source={"uri": "rules", "version": "1"})
    said = [block(f"m{n}", "history", text=prose(f"Message {n}", 100)) for n in range(4)]
    return [
        {
            "timestamp": START + n,
            "model": "claude-sonnet-4-6",
            "blocks": [rules, *said[: n + 1]],
            "usage": {"input": 2100 + 100 * n, "cache_read": 2000 + 100 * n if n else 0},
        }
        for n in range(4)
    ]


def healthy_session():
    session = Transcript()
    session.say(DECISION)
    session.use("Read", "1\tx = 1", file_path="/elsewhere/project/a.py")
    session.use("Grep", "a.py", pattern="x")
    return session.done()


def healthy_spans():
    said = [prose(f"Message {n}", 1200) for n in range(5)]
    calls = [
        genai(*said[: 2 * n + 1], tokens=1200 + 2400 * n)
        | {"gen_ai.request.model": "gpt-4o", "gen_ai.usage.cache_read.input_tokens": max(2400 * n - 1280, 0)}
        for n in range(3)
    ]
    return [export(span(f"s{n}", n, attributes)) for n, attributes in enumerate(calls)]


def test_nothing_is_wrong_only_when_all_three_were_examined():
    assert statuses(healthy_own_format()) == ["ok", "ok", "ok"]
    assert "Nothing is wrong" in run("report", write(healthy_own_format())).output
    assert statuses(healthy_log()) == ["ok", "unknown", "ok"]
    assert "Nothing is wrong" not in run("report", write(healthy_log())).output


@pytest.mark.parametrize("demo", ["r1", "r2", "r3"])
def test_every_front_end_gives_the_same_verdicts(demo):
    path = demo_path(demo)
    printed = run_json("report", path)["runbooks"]
    assert printed[demo.upper()]["status"] == "problem"
    assert json.loads(run("check", path, "--json").stdout)["runbooks"] == printed
    assert {name: verdict.why for name, verdict in inspector.load(path).runbooks.items()} == {
        name: verdict["why"] for name, verdict in printed.items()
    }
    text = " ".join(run("report", path).output.split())
    assert all(verdict["why"] in text for verdict in printed.values())


ASSERTIONS = [[], ["--stable-prefix"], ["--min-hit-rate", 0.1], ["--keep", "Question 0"], ["--max-tokens", "90k"]]


@pytest.mark.parametrize("options", ASSERTIONS)
def test_no_assertion_passes_over_a_skipped_line_a_half_written_one_or_failed_calls(options):
    assert exit_code(healthy_log(), *options) == 0
    for damage in ('{"request": {"messages": 7}}\n', '{"request": {"mess'):
        path = write(healthy_log())
        path.write_text(path.read_text() + damage)
        assert run("check", path, *options).exit_code == 2
    assert exit_code([refused(record) for record in healthy_log()], *options) == 2
    assert exit_code([*healthy_log(3), refused(healthy_log()[3])], *options) == 2


@pytest.mark.parametrize("options", ASSERTIONS)
def test_a_failed_call_that_was_retried_hides_nothing(options):
    log = healthy_log()
    assert exit_code([*log[:2], refused(log[2]), *log[2:]], *options) == 0


def test_check_lists_what_it_skipped_and_a_shown_problem_still_fails():
    path = write(healthy_log())
    path.write_text("{broken\n" + path.read_text())
    result = run("check", path, "--max-tokens", 10, "--json")
    assert (result.exit_code, [each["line"] for each in json.loads(result.stdout)["skipped"]]) == (1, [1])


def test_sizes_of_calls_that_all_failed_are_not_called_reported():
    assert load([refused(record) for record in healthy_log()]).summary.basis == "estimated"


def test_usage_alone_answers_about_usage_and_about_nothing_else():
    records = [without_content(record) for record in healthy_spans()]
    assert statuses(records) == ["unknown", "unknown", "unknown"]
    assert [exit_code(records, *options) for options in ASSERTIONS] == [2, 2, 0, 2, 0]


def test_a_hit_rate_with_unreported_calls_fails_only_if_they_could_not_save_it():
    records = healthy_log()
    records[3] = without_usage(records[3])
    assert [exit_code(records, "--min-hit-rate", least) for least in (0.1, 0.7, 0.9)] == [2, 2, 1]


def test_an_estimate_clears_a_limit_only_with_room_for_its_error():
    records = [claude(chat(1))]
    size = load(records).summary.peak_tokens
    assert [exit_code(records, "--max-tokens", limit) for limit in (size - 1, size, size * 3)] == [1, 2, 0]


def test_a_limit_is_met_exactly_at_the_peak():
    peak = load(healthy_log()).summary.peak_tokens
    assert [exit_code(healthy_log(), "--max-tokens", limit) for limit in (peak - 1, peak)] == [1, 0]


def test_a_miss_in_the_part_that_a_session_file_lacks_leaves_the_prefix_unproved():
    session = Transcript()
    for cached in (0, 20_097, 0):
        session.say("Go on.")
        session.cached = cached
        session.reply("Yes.")
    assert [exit_code(rows, "--stable-prefix") for rows in (session.rows[:4], session.rows)] == [0, 2]


def after_compaction(said, summary):
    session = Transcript()
    session.say(said)
    session.reply("Noted.")
    session.compact(summary)
    return load(session.done())


def test_a_compaction_is_cleared_only_if_what_was_said_is_still_there():
    assert after_compaction(DECISION, DECISION).runbooks["R3"].status == "ok"
    assert after_compaction(DECISION, "Work goes on.").runbooks["R3"].status == "problem"
    assert after_compaction("Wir nehmen PostgreSQL.", "Weiter.").runbooks["R3"].status == "unknown"


def test_a_weakened_decision_is_lost():
    inspection = after_compaction("Never push to the main branch.", "We discussed pushing to the main branch.")
    assert (inspection.summary.decisions_lost, "decision-lost" in codes(inspection)) == (1, True)


def test_most_sources_must_be_checked():
    def status(unchecked):
        bare = [block(f"d{n}", "retrieval", source={"uri": f"kb/{n}"}) for n in range(unchecked)]
        fresh = block("fresh", "retrieval", source={"uri": "kb/fresh", "version": "1"})
        return load([{"blocks": [fresh, *bare]}]).runbooks["R2"]

    assert (status(1).status, status(1).why) == ("ok", "1 of 2 sources checked, and none is stale now")
    assert status(2).status == "unknown"


def test_keep_cannot_tell_where_another_thread_may_be_the_sequel():
    rules = block("rules", "system")
    records = [{"blocks": [rules, block("a", "task", text=DECISION)]}, {"thread": "other", "blocks": [rules]}]
    report = load(records).report
    sequel = report.turns[1]
    snapshot = replace(report.trace.threads[sequel.thread], turns=(replace(sequel, may_continue=("main",)),))
    in_doubt = replace(report, trace=replace(report.trace, threads={**report.trace.threads, sequel.thread: snapshot}))
    assert [assertions.keep(each, "PostgreSQL").status for each in (report, in_doubt)] == ["ok", "unknown"]


def test_the_config_in_use_is_named():
    assert run_json("report", write(healthy_log()))["config"] is None
    Path("inspector.toml").write_text('[models."claude-*"]\ninput = 0\n')
    path = write(healthy_log())
    assert run_json("report", path)["config"] == "inspector.toml"
    assert all("Config: inspector.toml" in run(command, path).output for command in ("report", "check"))


def without_usage(record):
    return _without(copy.deepcopy(record), lambda name: "usage" in name)


def without_content(record):
    return _without(copy.deepcopy(record), lambda name: name in ("blocks", "messages", "gen_ai.input.messages"))


def _without(value, is_removed):
    if isinstance(value, dict):
        return {name: _without(item, is_removed) for name, item in value.items() if not is_removed(name)}
    if isinstance(value, list):
        # A span's attributes are a list of pairs.
        return [_without(item, is_removed) for item in value if not is_removed(item.get("key", ""))]
    return value


def passes(path, asked):
    """The names of the runbooks and assertions that pass. None do on a file that is refused."""
    try:
        inspection = inspector.load(path)
    except inspector.InspectorError:
        return set()
    checks = [*run_checks(inspection.report, asked), *run_checks(inspection.report, Assertions())]
    sound = {name for name, verdict in inspection.runbooks.items() if verdict.status == "ok"}
    return sound | {check.name for check in checks if check.status == "pass"}


DAMAGES = {
    "none": json.dumps,
    "usage": lambda record: json.dumps(without_usage(record)),
    "content": lambda record: json.dumps(without_content(record)),
    "line": lambda record: json.dumps(record)[:-9],
}


@given(
    make=st.sampled_from([healthy_log, healthy_own_format, healthy_session, healthy_spans]),
    damages=st.lists(st.sampled_from(["none", *DAMAGES]), min_size=6, max_size=6),
    margin=st.sampled_from([-0.2, -0.001, 0.001, 0.2]),
    phrase=st.sampled_from(["Question 0", "Message 0", "PostgreSQL", "never said"]),
)
def test_removing_evidence_never_gives_a_new_pass(make, damages, margin, phrase):
    records = make()
    whole = write(records)
    summary = inspector.load(whole).summary
    asked = Assertions(
        stable_prefix=True,
        min_hit_rate=summary.cache_hit_rate + margin,
        no_stale=True,
        keep=(phrase,),
        max_tokens=round(summary.peak_tokens * (1 - margin)),
    )
    damaged = Path("damaged.jsonl")
    lines = [DAMAGES[damage](record) + "\n" for record, damage in zip(records, damages[: len(records)], strict=True)]
    damaged.write_text("".join(lines))
    assert passes(damaged, asked) <= passes(whole, asked)


def test_r2_says_when_it_could_not_look_at_the_files():
    session = Transcript()
    session.say("Set x to 2.")
    session.use("Read", "1\tx = 1", file_path="/elsewhere/project/a.py")
    session.use("Write", "ok", file_path="/elsewhere/project/a.py", content="x = 2")
    rows = session.done()
    assert "--root also checks" in load(rows).runbooks["R2"].why
    Path("a.py").write_text("x = 2")
    assert load(rows, root=".").runbooks["R2"].why == "1 of 1 read checked, and none is stale now"
