from inspector.model.tokens import estimate
from tests.analysis.decisions.test_ledger import OTHER, RULE, session_of
from tests.ingest.test_unseen_loss import tool_loop
from tests.traces import load, run, run_json, write

KEPT = "Is the staging cluster reachable?"


def forgetful():
    session = session_of(OTHER, KEPT, RULE)
    session.compact(KEPT)
    session.reply("On it.")
    return session


def test_it_prints_what_is_gone_in_order():
    path = write(forgetful().rows)
    assert run("recall", path).stdout.splitlines()[1:] == [f"- {OTHER}", f"- {RULE}"]
    assert run("recall", path, "--turn", "3").stdout == ""


def test_a_limit_keeps_the_rule_and_says_what_it_left_out():
    path = write(forgetful().rows)
    printed = run("recall", path, "--max-tokens", "20")
    assert (printed.stdout, "1 more did not fit" in printed.stderr) == (f"- {RULE}\n", True)
    data = run_json("recall", path, "--max-tokens", "20")
    assert ([entry["line"] for entry in data["said"]], data["left_out"]) == ([5], 1)
    assert data["tokens"] == estimate(data["text"]) <= 20


def test_what_was_put_back_is_not_recalled():
    session = forgetful()
    session.say(f"As I said: {RULE}")
    inspection = load(session.done())
    assert [entry.said.text for entry in inspection.recall().entries] == [OTHER]
    assert [entry.said.text for entry in inspection.recall(4).entries] == [OTHER, RULE]


def test_escapes_do_not_reach_the_terminal():
    session = session_of("Always \x1b]0;title\x07 sort the keys.")
    session.compact("Nothing.")
    printed = run("recall", write(session.done())).stdout
    assert "sort the keys" in printed
    assert "\x1b" not in printed


def test_a_loss_that_the_file_does_not_show_is_no_all_clear():
    path = write(tool_loop(20, -8000, 20).rows)
    told = run("recall", path).stderr
    assert ("more may be missing" in told, "Nothing" in told) == (True, False)
    assert "turn 4" in run_json("recall", path)["unknown"]
    assert run_json("recall", path, "--turn", "3")["unknown"] is None
    assert run("recall", path, "--turn", "3").stderr.startswith("Nothing")
