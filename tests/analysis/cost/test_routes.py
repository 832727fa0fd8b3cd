import pytest

from inspector.analysis.cost.prices import Prices
from inspector.config import Config
from inspector.model.calls import ModelCall, Usage
from tests.analysis.cache.calls import START

BEDROCK = "bedrock-runtime.us-east-1.amazonaws.com"


def input_price(model, host=None, answered=None, **fields):
    call = ModelCall(model=model, host=host, time=START, usage=Usage(input=1, model=answered), **fields)
    rates = Prices(Config()).rates(call, 1)
    return rates and round(rates.input * 1e6, 6)


@pytest.mark.parametrize(
    "host", ["localhost", "127.0.0.1", "::1", "192.168.1.20", "100.70.1.2", "gpu-box", "llm.internal", "mac.local"]
)
def test_a_private_host_has_no_price_for_an_open_model_and_the_makers_for_a_closed_one(host):
    assert input_price("gpt-oss-120b", host) is None
    assert input_price("deepseek/deepseek-r1", host) is None
    assert input_price("claude-haiku-4-5", host) == 1
    assert input_price("openai/gpt-4o", host) == 2.5


def test_a_local_server_is_known_without_its_host():
    assert input_price("deepseek-r1") is not None
    assert input_price("deepseek-r1:14b") is None
    assert input_price("hosted_vllm/deepseek-r1") is None
    assert input_price("gpt-4o", "localhost", upstream="ollama") is None


def test_the_seller_is_known_from_the_host_a_gateways_prefix_or_the_upstream():
    assert input_price("openai/gpt-oss-120b", "api.groq.com") == 0.15
    assert input_price("groq/openai/gpt-oss-120b", "localhost") == 0.15
    assert input_price("openai/gpt-oss-120b", upstream="groq") == 0.15


def test_an_unknown_host_does_not_get_another_vendors_price_for_an_open_model():
    assert input_price("deepseek-r1", "api.example.com") is None
    assert input_price("claude-haiku-4-5", "gateway.example.com") == 1


@pytest.mark.parametrize(
    ("asked", "host", "answered", "price"),
    [
        ("support-bot", "shop.openai.azure.com", "gpt-4o-2024-08-06", 2.5),
        ("gpt-4o", "shop.openai.azure.com", "gpt-4o-mini-2024-07-18", 0.15),
        ("gpt-4o", "api.openai.com", "gpt-4o-2024-05-13", 5),
        ("gpt-4o", "localhost", "default", 2.5),
        ("claude-haiku-4-5", "localhost", "house-model-2", None),
        ("us.anthropic.claude-sonnet-4-6", BEDROCK, "claude-sonnet-4-6", 3.3),
        ("global.anthropic.claude-sonnet-4-6", BEDROCK, "claude-sonnet-4-6", 3),
    ],
)
def test_the_model_that_answered_is_priced_in_the_region_that_was_asked_for(asked, host, answered, price):
    assert input_price(asked, host, answered) == price
