import json
import tomllib
from pathlib import Path

import pytest

import inspector
from tests.present.remedies.test_cache_cases import with_pauses
from tests.traces import Transcript, codex, codex_says, load, prose, run, run_json, write

SHARED = Path(__file__).parents[3] / "shared"
SAMPLE = Path(__file__).parents[2] / "sample_traces" / "r1-low-cache-hit-rate.jsonl"


def long_session(turns=140, grow=1000):
    """Claude Code, with a window that only grows."""
    session = Transcript()
    for number in range(turns):
        session.say(prose(f"step{number}", grow))
        session.reply("Done.", grow=grow)
    return session


def long_rollout():
    rows = [codex("session_meta", id="one", cwd="/elsewhere"), codex("turn_context", model="gpt-5.4")]
    total = 0
    for number in range(110):
        tokens = 10_000 + number * 2000
        total += tokens
        usage = {"input_tokens": tokens, "cached_input_tokens": tokens - 2000 if number else 0, "output_tokens": 5}
        info = {"last_token_usage": usage, "total_token_usage": {"total_tokens": total}}
        rows += [
            codex("response_item", number, type="reasoning", encrypted_content=str(number)),
            codex("response_item", number, type="function_call", name="note", arguments="{}", call_id=f"c{number}"),
            codex("event_msg", number, type="token_count", info=info | {"model_context_window": 258_400}),
            codex("response_item", number, type="function_call_output", call_id=f"c{number}", output=prose("a", 1900)),
        ]
    return [*rows[:2], codex_says("user", "Tidy the ledger."), *rows[2:]]


def with_large_results(*tools):
    session = Transcript()
    session.say("Look into it.")
    for tool in tools:
        session.use(tool, prose(tool, 15_000), file_path="/elsewhere/project/big.py")
        session.tokens += 15_000
    for _ in range(60):
        session.reply("Thinking it over.")
        session.say("Go on.")
    return session.done()


def with_hour_and_no_pause():
    rows = long_session(turns=10, grow=5000).rows
    for row in rows:
        if usage := row["message"].get("usage"):
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
    return rows


def saving_with(records, option):
    return next((saving for saving in load(records).savings if option in saving.options), None)


def assert_simulate_agrees(path):
    profile = run_json("profile", path)
    for saving in profile["savings"]:
        simulated = run_json("simulate", path, *saving["options"])
        assert profile["total_usd"] - simulated["summary"]["cost_usd"] == pytest.approx(saving["usd"])
    gains = [saving["usd"] for saving in profile["savings"]]
    assert gains == sorted(gains, reverse=True)
    return profile["savings"]


@pytest.mark.parametrize(
    "records",
    [long_session().rows, long_rollout(), with_pauses(600, 700), with_hour_and_no_pause(), with_large_results("Bash")],
)
def test_simulate_with_a_savings_options_gives_that_saving(records):
    assert assert_simulate_agrees(write(records))


@pytest.mark.skipif(not (SHARED / "traces").is_dir(), reason="needs the real traces")
def test_the_same_holds_on_real_traces():
    paths = [path for agent in ("claude-code", "codex", "pi") for path in (SHARED / "traces" / agent).glob("*.jsonl")]
    assert [saving for path in paths for saving in assert_simulate_agrees(path)]


def test_a_builder_gets_the_cache_fix_that_the_finding_names():
    (saving,) = assert_simulate_agrees(SAMPLE)
    assert saving["options"] == ["--fix", "move-volatile"]
    assert f"saves ${saving['usd']:.2f}" in inspector.load(SAMPLE).findings[0].fix


def first_compaction(records, saving):
    """The sizes of the last window before it, and of the one that it took the place of."""
    simulated = load(records).simulate(budget=int(saving.options[1]))
    turn = next(turn for turn in simulated.turns if turn.compacted)
    return turn.parent.tokens, turn.recorded.tokens


def test_claude_codes_setting_gives_the_simulated_trigger():
    records = long_session().rows
    saving = saving_with(records, "--budget")
    window = json.loads(saving.paste)["autoCompactWindow"]
    before, refused = first_compaction(records, saving)
    assert window >= 100_000
    assert before <= window - 33_000 < refused
    assert saving.added_compactions > 0
    assert "compaction" in saving.forgets


def test_so_it_does_where_an_older_client_compacted_earlier():
    session = long_session(turns=130)
    session.compact("We went on.", trigger="auto")
    records = session.done()
    saving = saving_with(records, "--budget")
    window = json.loads(saving.paste)["autoCompactWindow"]
    before, refused = first_compaction(records, saving)
    assert int(saving.options[1]) > window
    assert before <= window - 33_000 < refused


def test_codexs_setting_gives_the_simulated_trigger():
    records = long_rollout()
    saving = saving_with(records, "--budget")
    before, refused = first_compaction(records, saving)
    assert before <= tomllib.loads(saving.paste)["model_auto_compact_token_limit"] < refused


def test_the_lifetime_is_tried_both_ways():
    assert json.loads(saving_with(with_pauses(600, 700), "ttl-1h").paste)["promptCacheTtl"] == "1h"
    assert json.loads(saving_with(with_hour_and_no_pause(), "ttl-5m").paste)["promptCacheTtl"] == "5m"
    assert saving_with(with_pauses(9 * 3600), "ttl-1h") is None


def test_a_cap_names_the_setting_of_the_tool_that_it_cut():
    shell = saving_with(with_large_results("Bash"), "--max-result")
    assert json.loads(shell.paste)["bashOutputMaxChars"] < 30_000
    assert shell.cut_tokens > 5000
    assert "MAX_MCP_OUTPUT_TOKENS" in saving_with(with_large_results("mcp__docs__get"), "--max-result").paste


@pytest.mark.parametrize("tools", [("Read",), ("Bash", "WebFetch"), ("Bash", "mcp__docs__get")])
def test_no_cap_is_offered_that_cuts_a_file_or_another_tools_output(tools):
    assert saving_with(with_large_results(*tools), "--max-result") is None


def test_a_short_session_has_none_and_says_so():
    assert "No change that we can replay" in run("profile", write(long_session(turns=3).rows)).output


def test_a_report_points_to_the_profile_and_only_its_page_holds_the_savings(tmp_path):
    path = write(long_session().rows)
    told = run("report", path, "--html", tmp_path / "page.html").output
    assert "`inspector profile`" in told
    assert "autoCompactWindow" not in told
    assert "autoCompactWindow" in (tmp_path / "page.html").read_text()
    assert "autoCompactWindow" in run("profile", path).output


@pytest.mark.parametrize("options", [["--no-savings"], ["--turn", "3"], ["--budget", "150k"]])
def test_savings_are_only_of_a_whole_recording(options):
    assert run_json("profile", write(long_session().rows), *options)["savings"] == []
