from pathlib import Path
from types import SimpleNamespace

import inspector
from inspector.assembly.policy import POLICIES, Policy
from inspector.assembly.what_if import WhatIf
from inspector.model.trace import Trace
from inspector.session.demos import demo_path
from inspector.simulation.experiments import compare, smallest_lossless, sweep
from tests.simulation.sessions import Work
from tests.traces import block, run, run_json, write


def losing_below(threshold):
    """A simulator for one turn of 10,000 tokens, 1,000 of them protected."""

    def simulate(what_if):
        budget = what_if.budget
        turn = SimpleNamespace(tokens=min(budget, 10_000), reserve=0, needed=1000 if budget < 1000 else None)
        turn.compacted = False
        turn.recorded = turn
        summary = SimpleNamespace(
            decisions_lost=int(budget < threshold),
            decisions_unknown=0,
            decisions_tracked=1,
            turns=1,
            overflow_turns=int(budget < 10_000),
        )
        return SimpleNamespace(turns=[turn], summary=summary, findings=[], trace=Trace().snapshot())

    return simulate


def test_a_sweep_runs_from_the_peak_to_what_is_protected_and_finds_the_threshold_to_one_percent():
    trials = list(sweep(losing_below(4321), WhatIf()))
    budgets = [each.what_if.budget for each in trials]
    assert (budgets[0], min(budgets)) == (10_000, 1000)
    assert 4321 <= smallest_lossless(trials) <= 4321 * 1.01


def test_no_budget_is_lossless_if_even_the_peak_loses_something():
    assert smallest_lossless(list(sweep(losing_below(10**6), WhatIf()))) is None


def test_a_comparison_starts_with_the_users_policy_and_gives_its_pins_and_budget_to_all():
    own = Policy(name="own", pin=("rules",), budget=500)
    trials = list(compare(losing_below(0), WhatIf(policy=own)))
    assert [each.what_if.policy.name for each in trials] == ["own", *POLICIES]
    assert {(each.what_if.policy.pin, each.what_if.budget, each.needed) for each in trials} == {(("rules",), 500, 1000)}


def test_the_simulate_command():
    path = demo_path("r3")
    what_if = ("--budget", "12k", "--policy", "priority")
    printed = run_json("simulate", path, *what_if, "--compare", "--sweep", "--save", "out.toml")
    assert printed["baseline"] == run_json("report", path)["summary"]
    assert printed["summary"]["cost_usd"] > printed["baseline"]["cost_usd"]
    assert [row["policy"] for row in printed["compare"]] == list(POLICIES)
    smallest = printed["smallest_lossless_budget"]
    assert [
        inspector.load(path).simulate(budget=budget, policy="priority").summary.decisions_lost > 0
        for budget in (smallest, int(smallest * 0.97))
    ] == [False, True]
    assert run_json("report", path, "--policy", "out.toml")["summary"] == printed["summary"]
    assert "| system |" in Path("out.design.md").read_text()


def test_a_sweep_calls_no_budget_safe_where_no_decision_was_tracked():
    said = [block(f"m{n}", "history", 100, "Wir nehmen PostgreSQL, niemals MySQL.") for n in range(6)]
    path = write([{"blocks": said[:n]} for n in range(1, 7)])
    assert run_json("simulate", path, "--sweep")["smallest_lossless_budget"] is None
    assert "No decision was tracked" in run("simulate", path, "--sweep").output


def test_a_sweep_names_the_cheapest_window_that_the_agent_can_be_given():
    path = write(Work().read(70, tokens=2000).finished())
    printed = run_json("simulate", path, "--sweep")
    budgets = [row["budget"] for row in printed["sweep"]]
    assert (min(budgets), max(budgets)) == (100_000, 195_000)
    best = min(printed["sweep"], key=lambda row: row["summary"]["cost_usd"])
    assert printed["cheapest_budget"] == best["budget"]
    assert best["summary"] == run_json("simulate", path, "--budget", best["budget"])["summary"]
    assert f"with {best['added_compactions']} more compaction" in run("simulate", path, "--sweep").output


def test_a_sweep_recommends_nothing_where_nothing_is_cheaper():
    path = write(Work().read(3).finished())
    assert run_json("simulate", path, "--sweep")["cheapest_budget"] is None
    assert "No workable budget costs less" in run("simulate", path, "--sweep").output


def test_a_budget_that_compacts_every_few_turns_is_never_the_cheapest():
    printed = run_json("simulate", demo_path("r3"), "--sweep")
    best = min(printed["sweep"], key=lambda row: row["summary"]["cost_usd"])
    assert best["added_compactions"] > 20
    assert printed["cheapest_budget"] != best["budget"]


def test_a_saved_policy_keeps_its_fixes_and_its_cap():
    path = write(Work().read(12).finished())
    printed = run_json(
        "simulate", path, "--fix", "ttl-1h", "--max-result", "9k", "--budget", "140k", "--save", "p.toml"
    )
    again = run_json("simulate", path, "--policy", "p.toml")
    assert (again["summary"], again["what_if"]) == (printed["summary"], printed["what_if"])
    assert "cut to 9,000 tokens. Fixes: ttl-1h." in Path("p.design.md").read_text()
