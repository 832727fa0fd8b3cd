import json
import threading

import pytest

from tests.probe.models import Raw, conversation, reads, serving
from tests.traces import assistant, run, write

KEY = "sk-test-0123456789abcdef"


def said(message, finish="stop"):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish}]})


def only_ask(result):
    [ask] = json.loads(result.stdout)["asks"]
    return ask


@pytest.mark.parametrize(
    "failure",
    [Raw(429, {}, [("retry-after", "0.01")]), Raw(429, {}, [("retry-after", "soon")]), Raw(529, {}), Raw(None)],
)
def test_a_passing_failure_is_tried_again(model, failure):
    model.script = lambda prompt: failure if len(model.bodies) == 1 else reads(prompt)
    assert (only_ask(model.probe(conversation(1), "--json"))["correct"], len(model.bodies)) == (True, 2)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Raw(500, "<h1>Down</h1>"), "HTTP 500"),
        (Raw(200, "<html>"), "not one of the openai API"),
        (Raw(200, {"error": {"message": "upstream gone"}}), "upstream gone"),
        (Raw(200, {"choices": []}), "empty"),
        (Raw(200, {"choices": [{"message": {"content": 5}}]}), "cannot be read"),
        (Raw(None), "no answer from"),
        (said(assistant("Let me see"), "length"), "cut off"),
        (said(assistant("<think>Perhaps 7291"), "length"), "cut off"),
        (said(assistant("No."), "content_filter"), "refused"),
        (said({"tool_calls": [{"id": "c", "function": {"name": "sh", "arguments": "7291"}}]}), "not run"),
    ],
)
def test_what_is_no_answer_is_not_scored(model, response, reason):
    model.script = lambda _prompt: response
    result = model.probe(conversation(1), "--json")
    assert (result.exit_code, only_ask(result)["correct"]) == (2, None)
    assert reason in only_ask(result)["error"]


def test_an_answer_that_runs_on_at_length_without_the_text_is_wrong(model):
    model.script = lambda _prompt: said(assistant("It is a code. " * 200), "length")
    assert only_ask(model.probe(conversation(1), "--json"))["correct"] is False


def test_a_time_out_says_what_to_raise(model):
    released = threading.Event()
    model.script = lambda _prompt: released.wait() and Raw(None)
    result = model.probe(conversation(1), "--timeout", 0.05)
    released.set()
    assert (result.exit_code, "raise --timeout" in result.stdout) == (2, True)


def test_a_refused_key_ends_the_run_and_is_not_repeated(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.script = lambda _prompt: Raw(401, {"error": {"message": f"{KEY} is wrong"}})
    result = model.probe(conversation(1), "--repeat", 5)
    assert (result.exit_code, len(model.bodies), KEY in result.output) == (2, 1, False)
    assert "[key] is wrong" in result.stdout


@pytest.mark.parametrize(
    ("api", "variable", "sent"),
    [
        ("openai", "OPENAI_API_KEY", {"authorization": f"Bearer {KEY}"}),
        ("anthropic", "ANTHROPIC_API_KEY", {"x-api-key": KEY}),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", {"authorization": f"Bearer {KEY}"}),
        ("anthropic", "OPENAI_API_KEY", {}),
    ],
)
def test_each_api_gets_only_its_own_key(model, monkeypatch, api, variable, sent):
    monkeypatch.setenv(variable, KEY)
    model.data(conversation(1), api=api)
    assert {name: value for name, value in model.headers[0].items() if KEY in value} == sent


def test_neither_a_redirect_nor_a_proxy_takes_the_prompt_elsewhere(model, monkeypatch):
    with serving() as other:
        monkeypatch.setenv("http_proxy", other.address)
        monkeypatch.setenv("no_proxy", "")
        model.script = lambda _prompt: Raw(307, {}, [("location", f"{other.endpoint()}/chat/completions")])
        assert model.probe(conversation(1)).exit_code == 2
        assert (len(model.bodies), other.bodies) == (1, [])


@pytest.mark.parametrize(("name", "field"), [("gpt-5-mini", "max_completion_tokens"), ("mistral", "max_tokens")])
def test_the_limit_on_the_answer_has_the_name_that_the_model_takes(model, name, field):
    run("probe", write(conversation(1)), "--ask", "?", "--expect", "x", *model.arguments(model=name), "--yes")
    assert model.bodies[0].keys() == {"model", "messages", field}
