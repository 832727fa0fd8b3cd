import json
from itertools import cycle, pairwise
from pathlib import Path

import pytest

from inspector.model.textdiff import common_prefix
from tests.probe.models import ASK, FACT, NO_IDEA, Raw, conversation, reads
from tests.rag import QUESTION, tagged
from tests.traces import Transcript, assistant, claude, one_of_each, prose, tool, tool_result, tool_use, user

both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])
PLANT = ("--positions", 5, "--plant", FACT)


def marks(data):
    return [ask["correct"] for ask in data["asks"]]


@both_apis
def test_one_question_goes_after_the_last_window(model, api):
    data = model.data(conversation(3), api=api)
    [prompt] = model.prompts
    assert prompt.endswith(ASK) and "Step 3." in prompt
    [ask] = data["asks"]
    assert (ask["turn"], ask["position"], ask["tokens"]) == (3, None, len(prompt) // 4)
    assert (ask["answer"], ask["correct"], data["lost_at"], data["blame"]) == ("It is 7291.", True, None, [])


@both_apis
@pytest.mark.parametrize("name", one_of_each())
def test_every_format_can_be_asked(model, api, name):
    assert marks(model.data(one_of_each()[name], api=api)) == [False]


def test_the_question_is_set_apart_from_the_users_last_request(model):
    model.data([{"model": "m", "messages": [user("Book a ferry.")]}], api="anthropic")
    [message] = model.bodies[0]["messages"]
    words = "".join(part["text"] for part in message["content"])
    assert words == f"Book a ferry.\n\nBefore that, a different question: {ASK}"


def test_the_cost_is_that_of_the_reported_usage(model):
    Path("inspector.toml").write_text("[models.m]\ninput = 2\noutput = 10")
    data = model.data(conversation(3), "--repeat", 2)
    assert data["cost_usd"] == pytest.approx(2 * (data["asks"][0]["tokens"] * 2 + 4 * 10) / 1e6)
    assert data["cost_usd"] < data["plan"]["cost_usd"]


def test_a_what_if_decides_what_is_sent(model):
    data = model.data(conversation(12), "--budget", 300, "--policy", "priority")
    assert (data["conclusion"], FACT in model.prompts[0]) == ("not-in-window", False)


def test_an_answer_that_rests_on_other_words_needs_them_named(model):
    model.script = lambda _prompt: NO_IDEA
    assert model.data(conversation(3), expect="seven two nine one")["conclusion"] == "wrong"
    assert model.data(conversation(3), "--fact", FACT, expect="seven two nine one")["conclusion"] == "not-used"


@both_apis
def test_over_turns_finds_where_the_fact_left(model, api):
    data = model.data(conversation(60, told_at=4, kept=20), "--over-turns", api=api)
    assert (data["lost_at"], data["conclusion"], data["asks"][0]["turn"]) == (24, "not-in-window", 4)
    assert data["verdict"].startswith("Wrong from turn 24: the fact is no longer in the window")
    assert len(model.bodies) <= 8


def test_over_turns_tells_a_fact_that_is_there_but_not_used(model):
    model.script = lambda prompt: NO_IDEA if "Step 17." in prompt else reads(prompt)
    data = model.data(conversation(40), "--over-turns")
    assert data["lost_at"] == 17
    assert "in the window, but not used" in data["verdict"]


def test_a_mention_before_the_fact_is_not_where_it_was_lost(model):
    records = conversation(30, told_at=6, kept=10)
    records[0]["messages"][1] = user("Is 7291 a prime?")
    assert model.data(records, "--over-turns")["lost_at"] == 16


def test_an_answer_that_was_never_right_is_not_said_to_be_lost(model):
    model.script = lambda _prompt: NO_IDEA
    assert model.data(conversation(9), "--over-turns")["verdict"].startswith("Wrong at turns 1, 5, 9:")


def test_a_simulated_summary_leaves_open_whether_the_fact_would_survive(model):
    data = model.data(conversation(30, size=200), "--over-turns", "--budget", 4000, "--policy", "compact")
    assert data["conclusion"] == "unread-summary"
    assert any("summary" in sentence for sentence in data["lacks"])


@pytest.mark.parametrize("options", [["--over-turns"], ["--control"], ["--blame"]])
def test_the_control_shows_a_guess(model, options):
    model.script = lambda _prompt: "7291, at a guess"
    data = model.data(conversation(5), *options)
    assert (data["conclusion"], data["control"][0]["correct"], FACT in model.prompts[-1]) == ("guessed", True, False)


def test_a_reworded_fact_is_no_guess(model):
    model.script = lambda prompt: "seven" if FACT in prompt else NO_IDEA
    assert model.data(conversation(5), "--over-turns", expect="seven")["conclusion"] == "right"


@both_apis
def test_positions_chart_a_model_that_skips_the_middle(model, api):
    model.script = lambda prompt: reads(prompt[: len(prompt) // 5] + prompt[-len(prompt) // 5 :])
    data = model.data(conversation(10, told_at=None), *PLANT, api=api)
    assert [ask["position"] for ask in data["asks"]] == [0, 0.25, 0.5, 0.75, 1]
    assert marks(data) == [True, False, False, False, True]
    assert '"fold" should help' in data["verdict"]
    assert [prompt.count(FACT) for prompt in model.prompts] == [1, 1, 1, 1, 1, 0]


def test_a_plant_reaches_every_depth_of_one_long_text_and_requests_start_alike(model):
    model.data([{"model": "m", "messages": [user(prose("One text", 3000))]}], *PLANT)
    depths = [prompt.index(FACT) / len(prompt) for prompt in model.prompts[:-1]]
    assert depths == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.02)
    shared = [common_prefix(*pair) / len(pair[0]) for pair in pairwise(model.prompts)]
    assert shared == pytest.approx(depths, abs=0.02)


def test_each_anthropic_request_marks_a_prefix_that_the_next_one_marks_again(model):
    def marked_prefixes(body):
        parts = [part for message in body["messages"] for part in message["content"]]
        ends = [at for at, part in enumerate(parts, 1) if "cache_control" in part]
        return {tuple(part["text"] for part in parts[:end]) for end in ends}

    model.data(conversation(20, told_at=None, size=100), *PLANT, api="anthropic")
    assert all(marked_prefixes(one) & marked_prefixes(next_one) for one, next_one in pairwise(model.bodies[1:]))


def test_repeats_give_a_rate_with_its_interval(model):
    answers = cycle(["7291", "7291", "7291", NO_IDEA, "72910"])
    model.script = lambda _prompt: next(answers)
    [rate] = model.data(conversation(2), "--repeat", 10)["rates"]
    assert (rate["right"], rate["scored"]) == (6, 10)
    assert rate["interval"] == pytest.approx([0.3127, 0.8318], abs=1e-4)
    assert "6/10 (31%-83%)" in model.probe(conversation(2), "--repeat", 10).stdout


def retrieval(count, *holders):
    kb = {f"kb/{n}.md": f"Page {n} is about ferries and piers. {FACT * (n in holders)}" for n in range(count)}
    return [{"model": "m", "messages": [user(f"<documents>\n{tagged(kb)}\n</documents>\n\n{QUESTION}")]}]


def blamed(data):
    return [each["block"] for each in data["blame"]]


@both_apis
@pytest.mark.parametrize("stale", [0, 21, 31])
def test_blame_names_one_chunk_of_a_prompt(model, api, stale):
    data = model.data(retrieval(32, stale), "--blame", api=api)
    assert blamed(data) == [f"kb/{stale}.md"]
    assert FACT in data["blame"][0]["text"]
    assert len(model.bodies) <= 10
    assert all(prompt.count("<documents>") == prompt.count("</documents>") for prompt in model.prompts)


def test_blame_finds_a_spare_copy(model):
    assert blamed(model.data(retrieval(16, 3, 12), "--blame")) == ["kb/3.md", "kb/12.md"]


def test_blame_finds_blocks_that_are_needed_together(model):
    model.script = lambda prompt: reads(prompt) if "Page 2 " in prompt else NO_IDEA
    data = model.data(retrieval(16, 9), "--blame")
    assert (blamed(data), "together" in data["verdict"]) == (["kb/2.md", "kb/9.md"], True)


def test_blame_says_when_there_are_more_sources_than_it_names(model):
    assert model.data(retrieval(16, *range(6)), "--blame")["conclusion"] == "partly-blamed"


def test_nothing_is_blamed_for_a_text_that_the_answer_lacks(model):
    assert (model.data(retrieval(8), "--blame")["blame"], len(model.bodies)) == ([], 1)


@both_apis
def test_blame_names_a_tool_result_and_every_request_is_valid(model, api):
    session = Transcript()
    session.say("Read the notes.")
    for n in range(8):
        session.use("Read", FACT if n == 5 else f"Note {n}.", file_path=f"/elsewhere/project/{n}.txt")
    assert blamed(model.data(session.done(), "--blame", api=api)) == ["Read 5.txt"]


def test_only_the_prompt_of_a_logged_request_is_sent_and_no_tool_may_be_called(model):
    messages = [user("Look."), assistant([tool_use("c")]), user([tool_result("c", FACT)])]
    logged = claude(messages, tools=[tool("search")], stream=True, mcp_servers=[{"name": "x"}], metadata={"a": 1})
    model.data([logged], "--temperature", 0, api="anthropic")
    [body] = model.bodies
    assert body.keys() == {"model", "system", "tools", "messages", "max_tokens", "tool_choice", "temperature"}
    assert (body["tool_choice"], body["system"]) == ({"type": "none"}, logged["request"]["system"])


def test_a_failed_position_is_a_gap_and_no_miss(model):
    model.script = lambda prompt: Raw(500, "busy") if 0.4 < prompt.find(FACT) / len(prompt) < 0.6 else reads(prompt)
    data = json.loads(model.probe(conversation(10, told_at=None), *PLANT, "--json").stdout)
    assert marks(data) == [True, True, None, True, True]
    assert "1 position could not be scored" in data["verdict"]


def test_a_failed_control_leaves_the_chart_and_is_told(model):
    model.script = lambda prompt: reads(prompt) if FACT in prompt else ""
    assert "a guess is not ruled out" in model.data(conversation(3, told_at=None), *PLANT)["verdict"]


@pytest.mark.parametrize("search", ["--over-turns", "--blame"])
def test_a_search_gives_no_verdict_from_a_failed_call(model, search):
    model.script = lambda prompt: reads(prompt) if len(model.bodies) == 1 else Raw(400, {"error": "too long"})
    result = model.probe(conversation(10), search, "--json")
    data = json.loads(result.stdout)
    assert (result.exit_code, data["lost_at"], data["blame"], data["conclusion"]) == (2, None, [], "undecided")
    assert False not in marks(data) and "too long" in result.stderr
