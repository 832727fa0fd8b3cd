from pathlib import Path

import pytest

from tests.index.homes import at_home, claude_rows, cost_of, summary
from tests.traces import run, run_json


def assert_adds_up(node):
    if node["children"]:
        assert sum(child["usd"] for child in node["children"]) == pytest.approx(node["usd"])
    for child in node["children"]:
        assert_adds_up(child)


def test_all_several_paths_and_a_folder_give_one_tree():
    paths = [at_home("a"), at_home("b", claude_rows(4))]
    found = run_json("profile", "--all")
    assert found == run_json("profile", *paths) == run_json("profile", paths[0].parent) == run_json("profile", "a", "b")
    assert found["total_usd"] == pytest.approx(sum(map(cost_of, paths))) == sum(found["parts"].values())
    assert_adds_up(found["tree"])


@pytest.mark.parametrize("options", [(), ("--since", "2026-08-29T10:40:03Z")])
def test_the_tree_is_the_total_of_sessions_despite_resumes_and_unknown_prices(options):
    rows = claude_rows(5)
    at_home("original", rows[:4])
    at_home("resumed", rows)
    mixed = claude_rows(6)
    mixed[-1]["message"]["model"] = "house-model"
    at_home("mixed", mixed)
    at_home("unpriced", claude_rows(6, model="house-model"))
    found = run_json("profile", "--all", *options)
    assert found["total_usd"] == pytest.approx(summary(*options)["cost_usd"])
    assert found["unpriced_models"] == ["house-model"]
    assert_adds_up(found["tree"])


def test_with_no_price_at_all_it_is_in_tokens_carried():
    paths = [at_home(name, claude_rows(model="house-model")) for name in "ab"]
    found = run_json("profile", "--all")
    assert (found["total_usd"], found["tree"]["carried"]) == (
        None,
        2 * run_json("profile", paths[0])["tree"]["carried"],
    )
    assert "tokens carried" in run("profile", "--all").stdout


def test_a_what_if_is_made_for_every_session():
    paths = [at_home("a"), at_home("b", claude_rows(pause=1000))]
    run_json("profile", "--all")
    total = sum(cost_of(path, "--fix", "ttl-1h") for path in paths)
    assert run_json("profile", "--all", "--fix", "ttl-1h")["total_usd"] == pytest.approx(total)


def test_folded_stacks_hold_prompts_only_on_request():
    at_home("a", claude_rows(prompt="Pay Zebediah."))
    for options in ((), ("--excerpts",), ()):
        assert "Zebediah" in run("profile", "--all", "--by", "prompt", "--folded", "out", *options).stdout
        assert ("Zebediah" in Path("out").read_text()) == bool(options)


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ((), "Give a PATH, or --all"),
        (("--all",), "No session was found"),
        (("--all", "--turn", "1"), "go with one trace"),
        (("a.jsonl", "b.jsonl"), "cannot read a.jsonl"),
    ],
)
def test_bad_usage_is_explained(arguments, told):
    result = run("profile", *arguments)
    assert (result.exit_code, told in result.stderr) == (2, True)
