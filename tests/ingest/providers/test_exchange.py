"""What each provider's response says about its price, in the terms that they share."""

import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.providers import anthropic, chat, converse, gemini, responses


def chat_body(**usage):
    return {"usage": {"prompt_tokens": 100, "completion_tokens": 5, **usage}}


LITELLM = {"cache_creation_tokens": 80, "cache_creation_token_details": {"ephemeral_1h_input_tokens": 30}}
BEDROCK = {"inputTokens": 1, "cacheDetails": [{"ttl": "1h", "inputTokens": 30}, {"ttl": "5m", "inputTokens": 50}]}
REASONED = {"completion_tokens_details": {"reasoning_tokens": 3}}


@pytest.mark.parametrize(
    ("parser", "body", "expected"),
    [
        (anthropic, {"usage": {"input_tokens": 1, "inference_geo": "us"}}, {"region": "us"}),
        (anthropic, {"usage": {"input_tokens": 1, "inference_geo": "not_available"}}, {"region": None}),
        (chat, chat_body(cached_tokens=90), {"cache_read": 90}),
        (chat, chat_body(prompt_tokens_details=LITELLM), {"cache_write": 80, "long_write": 30}),
        (chat, chat_body() | {"service_tier": "flex", "model": "m-1"}, {"tier": "flex", "model": "m-1"}),
        (chat, {"x_groq": chat_body(), "service_tier": "on_demand"}, {"input": 100, "tier": None}),
        (chat, chat_body(total_tokens=108, **REASONED), {"output": 8}),
        (chat, chat_body(total_tokens=105, **REASONED), {"output": 5}),
        (chat, chat_body(cost=0.5, is_byok=False), {"charged": 0.5}),
        (chat, chat_body(cost=0.5, is_byok=True, cost_details={"upstream_inference_cost": 2}), {"charged": 2.5}),
        (chat, chat_body(cost=50), {"charged": None}),
        (responses, {"usage": {"input_tokens": 1}, "service_tier": "priority"}, {"tier": "priority"}),
        (converse, {"usage": BEDROCK, "serviceTier": {"type": "flex"}}, {"long_write": 30, "tier": "flex"}),
        (gemini, {"usageMetadata": {"promptTokenCount": 1, "trafficType": "ON_DEMAND"}}, {"tier": None}),
        (gemini, {"usageMetadata": {"promptTokenCount": 1, "trafficType": "ON_DEMAND_FLEX"}}, {"tier": "flex"}),
    ],
)
def test_usage_carries_what_decides_the_price(parser, body, expected):
    usage = parser.response(BlockFactory(), body).usage
    assert {name: getattr(usage, name) for name in expected} == expected


def test_what_googles_tools_fed_the_model_is_billed_but_is_not_in_the_window():
    body = {"usageMetadata": {"promptTokenCount": 10, "toolUsePromptTokenCount": 500}}
    usage = gemini.response(BlockFactory(), body).usage
    assert (usage.input, [step.input for step in usage.billed]) == (10, [510])


def test_a_routers_upstream_survives_a_stream():
    assert chat.response(BlockFactory(), chat.join_stream([{"provider": "Novita"}, {}])).upstream == "Novita"
