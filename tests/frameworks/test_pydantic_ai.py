import json
import sys

import pytest

import inspector
from tests.record.servers import TRACE
from tests.record.test_command import finished
from tests.traces import prose

pytest.importorskip("pydantic_ai")

from pydantic_ai import Agent, ImageUrl
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import CachePoint, ModelRequest, UserPromptPart

WITH_A_CLOCK = """
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()
history = []
for turn in range(4):
    agent = Agent("openai-chat:gpt-4o", instructions=f"It is 09:00:0{turn}. " + "Answer from the order book. " * 300)
    history = agent.run_sync(f"Where is order {turn}?", message_history=history).all_messages()
"""


def look_up() -> str:
    """Find the order."""
    return prose("order", 200)


@pytest.mark.parametrize("name", ["openai-chat:gpt-4o", "anthropic:claude-sonnet-4-5"])
async def test_the_manuals_processor_keeps_an_agent_in_budget_with_a_stable_prefix(name, recipe, model, context_trace):
    agent = Agent(
        name,
        system_prompt="Be brief.",
        tools=[look_up],
        capabilities=[ProcessHistory(recipe("fit_history"))],
        model_settings={"max_tokens": 2000},
    )
    history = []
    for turn in range(20):
        history = (await agent.run(f"Where is order {turn}?", message_history=history)).all_messages()

    context_trace.check(stable_prefix=True, allow=["compaction"])
    assert len(context_trace.load().turns) == 40
    last = json.dumps(model.requests[-1])
    assert last.count("Orders were looked up") == last.count("Be brief.") == 1
    assert "order 0?" not in last
    assert ('"signature": "sealed"' in last) == name.startswith("anthropic")


def test_a_chunk_leaves_a_prompt_whose_media_stays():
    chunks = [f'<document id="{name}">{prose(name, 300)}</document>\n' for name in ("best", "worst")]
    others = [ImageUrl("https://example.com/a.png"), CachePoint()]
    messages = [ModelRequest(parts=[UserPromptPart(["".join(chunks) + "Which?", *others])])]
    whole = inspector.fit_messages(messages, 10**6)
    assert whole.messages[0] is messages[0]
    (message,) = inspector.fit_messages(messages, whole.tokens - 50).messages
    assert message.parts[0].content == [chunks[0] + "Which?", *others]


@pytest.mark.parametrize("compression", ["none", "gzip"])
async def test_its_own_spans_show_a_clock(model, compression):
    settings = {"OPENAI_BASE_URL": model.url, "OTEL_EXPORTER_OTLP_COMPRESSION": compression}
    exit_code, _, told = await finished("--otlp", "--", sys.executable, "-c", WITH_A_CLOCK, **settings)
    assert exit_code == 0, told
    trace = inspector.load(TRACE)
    assert [turn.thread for turn in trace.turns] == [trace.turns[0].thread] * 4
    with pytest.raises(AssertionError, match="09:00:01"):
        trace.check(stable_prefix=True)
