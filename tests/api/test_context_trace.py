import json
import os
import subprocess
import sys
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest

from inspector import InspectorError, UnanswerableError, fit
from inspector.api import pytest_plugin
from tests.api.strict_model import strict_model
from tests.record.servers import KEY
from tests.traces import REPOSITORY, assistant, prose, run, user

context_trace = pytest_plugin.context_trace


@pytest.fixture
def model():
    with strict_model() as server:
        yield server


@pytest.fixture
def context_trace_upstream(model):
    return model.url


def talk(client, turns=3, system=lambda turn: "Be brief.", prepare=lambda body: body):
    history = []
    for turn in range(turns):
        history.append(user(prose(f"question{turn}", 150)))
        body = {"model": "gpt-4o", "messages": [{"role": "system", "content": system(turn)}, *history]}
        history.append(assistant(client.chat.completions.create(**prepare(body)).choices[0].message.content))


def test_a_stable_prefix_passes_and_the_key_is_not_written(context_trace):
    talk(openai.OpenAI(api_key=KEY))
    assert [check.status for check in context_trace.check(stable_prefix=True)] == ["pass"]
    assert len(context_trace.load().turns) == 3
    assert KEY not in context_trace.path.read_text()


def test_a_clock_fails_whatever_else_is_allowed(context_trace):
    talk(openai.OpenAI(api_key=KEY), system=lambda turn: f"It is 09:00:0{turn}. {prose('rules', 1500)}")
    with pytest.raises(AssertionError, match=r"(?s)09:00:01.*See it with: inspector .*trace\.jsonl"):
        context_trace.check(stable_prefix=True, allow=["compaction"])


@pytest.mark.parametrize("summarize", [None, lambda old: f"Asked about {old[-2]['content'][:10]}."])
def test_a_compaction_fails_unless_it_is_allowed(context_trace, summarize):
    def compacted(body):
        return fit(body, 2000, policy="compact", summarize=summarize).request

    talk(openai.OpenAI(api_key=KEY), turns=30, prepare=compacted)
    with pytest.raises(AssertionError):
        context_trace.check(stable_prefix=True)
    (check,) = context_trace.check(stable_prefix=True, allow=["compaction"])
    assert "allowed change" in check.evidence
    assert run("check", context_trace.path, "--stable-prefix", "--allow", "compaction").exit_code == 0
    with pytest.raises(InspectorError, match="cannot allow 'compacton'"):
        context_trace.check(stable_prefix=True, allow=["compacton"])


def test_a_sliding_window_is_no_compaction(context_trace):
    talk(openai.OpenAI(api_key=KEY), turns=20, prepare=lambda body: fit(body, 2000).request)
    with pytest.raises(AssertionError, match="trimmed"):
        context_trace.check(stable_prefix=True, allow=["compaction"])
    assert context_trace.check(stable_prefix=True, allow="history-trimmed")


def test_no_call_is_no_pass(context_trace):
    with pytest.raises(UnanswerableError, match="no model call"):
        context_trace.check()


async def test_a_client_with_its_own_base_url_and_streams(context_trace, model):
    request = {"model": "gpt-4o", "messages": [user("Hi")], "stream": True}
    assert list(openai.OpenAI(api_key=KEY, base_url=model.url).chat.completions.create(**request))
    async with openai.AsyncOpenAI(api_key=KEY, base_url=model.url) as client:
        assert [chunk async for chunk in await client.chat.completions.create(**request)]
    anthropic.Anthropic(api_key=KEY).messages.create(model="claude-opus-5", max_tokens=9, messages=[user("Hi")])
    assert [turn.answer for turn in context_trace.load().turns] == ["It is on its way."] * 3


def test_a_mock_transport_sees_the_url_that_it_would_without_the_fixture(context_trace, model):
    seen = []

    def answer(request):
        seen.append(str(request.url))
        return httpx2.Response(200, json={"choices": [{"message": assistant("Mocked.")}]})

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    talk(openai.OpenAI(api_key=KEY, http_client=http), turns=1)
    http.post(f"{model.url}/login", json={"messages": [user("No model's.")]})
    assert seen[0] == f"{model.url}/v1/chat/completions"
    assert [turn.answer for turn in context_trace.load().turns] == ["Mocked."]


def test_a_child_process_is_recorded_by_the_proxy(context_trace):
    body = json.dumps({"model": "gpt-4o", "messages": [user("Hi")]}).encode()
    post = f"import os, urllib.request as r; r.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', {body})"
    subprocess.run([sys.executable, "-c", post], check=True)
    assert len(context_trace.load().turns) == 1


def test_it_loads_nothing_until_it_is_asked_for_and_leaves_nothing_behind():
    Path("test_it.py").write_text("""
import os, sys, threading, httpx2
send = httpx2.Client.send

def test_before():
    ours = {name for name in sys.modules if name.startswith("inspector")}
    assert ours == {"inspector", "inspector.api", "inspector.api.pytest_plugin"}

def test_with(context_trace):
    assert "OPENAI_BASE_URL" in os.environ

def test_after():
    assert "OPENAI_BASE_URL" not in os.environ
    assert httpx2.Client.send is send
    assert threading.active_count() == 1
""")
    settings = os.environ | {"PYTHONPATH": str(REPOSITORY), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", pytest_plugin.__name__, "-W", "error", "--basetemp", "own"]
    assert "3 passed" in subprocess.run(command, env=settings, capture_output=True, text=True).stdout
