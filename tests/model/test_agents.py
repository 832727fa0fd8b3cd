import pytest

from inspector.model.agents import (
    AGENTS,
    CLAUDE_CODE,
    CLINE,
    CODEX,
    GEMINI_CLI,
    OPENCODE,
    PI,
    agent_of,
    trigger_of,
    usual_trigger,
)
from tests.traces import Transcript, claude, load, one_of_each, text, user


def agent_in(records):
    return agent_of(load(records).report.trace)


def test_a_session_file_names_its_agent():
    found = {name: agent for name, records in one_of_each().items() if (agent := agent_in(records))}
    others = {"claude-stream-json": CLAUDE_CODE, "gemini-cli, old": GEMINI_CLI, "opencode, served": OPENCODE}
    assert found == {agent.key: agent for agent in AGENTS} | others


@pytest.mark.parametrize(
    ("system", "agent"),
    [
        (["You are Claude Code, a tool."], CLAUDE_CODE),
        (["You are Codex, a tool."], CODEX),
        (["You are Claude Code, a tool.", "You are a helper inside pi, a coding agent."], PI),
        (["You are Claude Code, a tool.", "You are OpenCode, a tool."], OPENCODE),
        (["You answer questions about invoices."], None),
    ],
)
def test_a_request_log_is_known_by_its_system_text_and_not_by_what_the_user_says(system, agent):
    assert agent_in([claude([user("You are Codex.")], [text(words) for words in system])]) is agent


@pytest.mark.parametrize(
    ("agent", "window", "trigger"),
    [(CLAUDE_CODE, 200_000, 167_000), (CLAUDE_CODE, 1_000_000, 367_000), (CODEX, 258_400, 244_800)],
)
def test_with_no_compaction_the_formula_gives_the_trigger(agent, window, trigger):
    assert trigger_of(agent, [], window).tokens == trigger


@pytest.mark.parametrize(
    ("agent", "model", "window", "trigger"),
    [
        (GEMINI_CLI, "gemini-2.5-pro", None, 524_288),
        (OPENCODE, "claude-haiku-4-5", 200_000, 168_000),
        (OPENCODE, "gpt-5.2", 400_000, 252_000),
        (CLINE, "claude-haiku-4-5", 200_000, 180_000),
        (CLINE, "gpt-5.2", 400_000, 244_800),
    ],
)
def test_an_agent_goes_by_the_models_input_limit_where_it_has_one(agent, model, window, trigger):
    assert usual_trigger(agent, {model}, 1000, window).tokens == trigger


def reaching(tokens, **compaction):
    session = Transcript()
    session.say("Start.")
    session.reply("Started.", grow=tokens - session.tokens)
    if compaction:
        session.compact("It was started.", **compaction)
    session.say("Go on.")
    return load(session.done()).turns


def test_a_session_that_passed_the_default_trigger_went_by_the_whole_window():
    assert trigger_of(CLAUDE_CODE, reaching(500_000), 1_000_000).tokens == 967_000


def test_a_model_whose_long_window_must_be_picked_has_the_usual_one_until_it_shows_otherwise():
    triggers = [trigger_of(CLAUDE_CODE, reaching(tokens), 1_000_000).tokens for tokens in (90_000, 250_000)]
    assert triggers == [167_000, 967_000]


def test_a_compaction_that_was_asked_for_says_nothing_of_the_trigger():
    assert trigger_of(CLAUDE_CODE, reaching(155_000, trigger="manual"), 200_000).tokens == 167_000


def test_an_own_compaction_outranks_the_formula_and_moves_with_the_window():
    trigger = trigger_of(CLAUDE_CODE, reaching(155_000, trigger="auto"), 200_000)
    assert (trigger.tokens, trigger.at(150_000), trigger.at(50_000)) == (155_000, 105_000, 27_500)
