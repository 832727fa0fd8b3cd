import re
from pathlib import Path

import pytest

import inspector
from tests.analysis.cost.profiles import working_session
from tests.traces import Transcript, block, run, run_json, write


def stacks(*arguments):
    assert run("profile", *arguments, "--folded", "cost.folded").exit_code == 0
    lines = Path("cost.folded").read_text(encoding="utf-8").splitlines()
    return {stack: int(count) for stack, _, count in (line.rpartition(" ") for line in lines)}


def test_the_text_the_json_the_report_and_python_agree():
    path = write(working_session())
    data = run_json("profile", path)
    assert data == inspector.load(path).profile()
    assert data["total_usd"] == run_json("report", path)["summary"]["cost_usd"]
    told = f"${data['total_usd']:.2f}: reading the cache ${data['parts']['read']:.2f}, writing it $"
    printed = run("profile", path).output
    assert (told in printed, told in run("report", path).output) == (True, True)
    assert re.search(r"└ src/explain.go +\$0\.\d+ +\d+% .* 6\.\dk  2 reads", printed)


def test_without_a_price_it_says_that_it_is_in_tokens():
    path = write([{"blocks": [block("rules", "system", 700)]}] * 2)
    printed = run("profile", path).output
    assert ("1.4k tokens carried" in printed, "No price is known" in printed, "$" in printed) == (True, True, False)
    assert stacks(path) == {"tokens carried;system;system text;system block 1 of turn_1": 1400}


def test_folded_stacks_add_up_and_name_commands_only_on_request():
    path = write(working_session())
    found = stacks(path)
    assert sum(found.values()) == round(run_json("profile", path)["total_usd"] * 1e6)
    root = "cost in millionths of a dollar"
    assert {f"{root};tool_output;Read;src/explain.go", f"{root};tool_output;Bash;commands"} <= found.keys()
    assert f"{root};tool_output;Bash;go test" in stacks(path, "--excerpts")


def test_a_name_cannot_break_a_stack_or_steer_the_terminal():
    session = Transcript()
    session.say("Go on.")
    session.use("Read", "1\tx", file_path="/elsewhere/project/a;b\n\x1b[2J 12")
    path = write(session.done())
    assert any(stack.endswith(r";Read;a,b \x1b[2J_12") for stack in stacks(path, "--excerpts"))
    assert "\x1b" not in run("profile", path).output


def test_a_file_that_is_not_ours_is_kept():
    path = write(working_session())
    Path("theirs.folded").write_text("main;work 3\n")
    assert run("profile", path, "--folded", "theirs.folded").exit_code == 2
    assert Path("theirs.folded").read_text() == "main;work 3\n"


@pytest.mark.parametrize("options", [("--by", "file"), ("--turn", "99"), ("--excerpts",), ("--folded", ".")])
def test_bad_options_get_a_message(options):
    result = run("profile", write(working_session()), *options)
    assert (result.exit_code, "internal error" in result.output) == (2, False)


def test_a_session_with_no_call_yet_has_an_empty_profile():
    session = Transcript()
    session.say("Hello.")
    path = write(session.rows)
    assert (run_json("profile", path)["tree"]["children"], stacks(path)) == ([], {})


def test_the_page_has_the_picture():
    assert run("report", write(working_session()), "--html", "page.html").exit_code == 0
    assert re.search(
        r"<title>src/explain.go: 2 reads, 6\.\dk tokens, \$0", Path("page.html").read_text(encoding="utf-8")
    )
