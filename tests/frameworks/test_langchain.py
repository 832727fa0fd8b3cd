import json

import pytest

from inspector import InspectorError, fit_messages
from tests.traces import prose

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_openai import ChatOpenAI

THINKING = {"type": "enabled", "budget_tokens": 1024}
MODELS = {
    "openai": lambda: ChatOpenAI(model="gpt-4o"),
    "anthropic": lambda: ChatAnthropic(model="claude-sonnet-4-5", thinking=THINKING, max_tokens=2000),
}


def look_up() -> str:
    """Find the order."""
    return prose("order", 200)


@pytest.mark.parametrize("provider", MODELS)
def test_the_manuals_middleware_keeps_an_agent_in_budget_with_a_stable_prefix(provider, recipe, model, context_trace):
    agent = create_agent(MODELS[provider](), [look_up], system_prompt="Be brief.", middleware=[recipe("fit_window")])
    history = []
    for turn in range(20):
        history = agent.invoke({"messages": [*history, HumanMessage(f"Where is order {turn}?")]})["messages"]

    context_trace.check(stable_prefix=True, allow=["compaction"])
    assert len(context_trace.load().turns) == 40
    last = json.dumps(model.requests[-1])
    assert "Orders were looked up" in last
    assert "order 0?" not in last
    assert ('"signature": "sealed"' in last) == (provider == "anthropic")


def test_whole_messages_are_the_same_objects_and_a_cut_one_keeps_its_fields():
    call = AIMessage("", tool_calls=[{"id": "c", "name": "look_up", "args": {}}])
    result = ToolMessage(prose("order", 900), tool_call_id="c", artifact={"rows": 3}, id="own")
    messages = [HumanMessage("Old?"), AIMessage("Old."), HumanMessage("New?"), call, result]
    fitted = fit_messages(messages, 200)
    assert list(map(id, fitted.messages[:2])) == list(map(id, messages[2:4]))
    assert (fitted.messages[2].artifact, fitted.messages[2].id) == ({"rows": 3}, "own")
    assert fitted.messages[2].content.endswith("[cut]")
    assert [(each.message, each.how) for each in fitted.evicted] == [(0, "dropped"), (1, "dropped"), (4, "truncated")]


def test_a_list_of_mixed_kinds_is_refused():
    with pytest.raises(InspectorError):
        fit_messages([HumanMessage("Hi"), {"role": "user", "content": "Hi"}], 200)
