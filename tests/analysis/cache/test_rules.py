import pytest

from inspector.analysis.cache.rules import BILLING_HEADER, RULES, rule_for
from inspector.errors import InspectorError
from inspector.model.calls import ModelCall
from tests.analysis.cache.calls import CLAUDE, overriding


def rule(model, *, api=None, host=None, **overrides):
    return rule_for(ModelCall(model=model, api=api, host=host), overriding(**overrides))


@pytest.mark.parametrize(
    ("model", "minimum", "ttl", "drops_thinking"),
    [
        ("claude-sonnet-4-5", 1024, 300, True),
        ("claude-sonnet-4-6", 1024, 300, False),
        ("claude-3-5-haiku-20241022", 2048, 300, True),
        ("Claude-Haiku-4.5", 4096, 300, True),
        ("us.anthropic.claude-opus-4-5-20251101-v1:0", 4096, 300, False),
        ("claude-opus-4-7", 2048, 300, False),
        ("claude-opus-5", 512, 300, False),
        ("gpt-4o", 1024, 600, False),
        ("gpt-4.1", 1024, 1800, False),
        ("openai/o3", 1024, 1800, True),
        ("gpt-oss-120b", 0, None, False),
        ("gemini-2.5-pro", 2048, None, False),
        ("gemini-3-pro", 4096, None, False),
        ("house-model", 0, None, False),
        (None, 0, None, False),
    ],
)
def test_a_models_name_gives_its_rule(model, minimum, ttl, drops_thinking):
    found = rule(model)
    assert (found.minimum, found.ttl, found.drops_thinking) == (minimum, ttl, drops_thinking)


def test_the_api_or_host_gives_the_rule_of_an_unknown_model():
    assert rule("arn:profile", api="bedrock-converse").opt_in
    assert rule("tuned", api="gemini").minimum == 4096
    assert rule("next-model", host="api.anthropic.com").opt_in
    assert rule("gpt-4o", host="api.anthropic.com").step == 128


def test_a_local_server_has_its_own_rule_whatever_the_model_is_called():
    assert rule(CLAUDE, api="llama.cpp") == RULES["llama.cpp"]


def test_only_anthropics_own_endpoint_ignores_the_billing_header():
    hosts = (None, "api.anthropic.com", "gateway.example")
    assert [BILLING_HEADER in rule(CLAUDE, host=host).settings for host in hosts] == [False, False, True]
    assert BILLING_HEADER in rule("house-model").settings


def test_the_config_chooses_a_rule_and_overrides_its_figures():
    found = rule(CLAUDE, cache="vllm", minimum=7, ttl=0, look_back=3)
    assert (found.step, found.minimum, found.ttl, found.look_back) == (16, 7, 0, 3)
    assert not rule("tuned", api="bedrock-converse", cache="anthropic").merges_tool_runs
    with pytest.raises(InspectorError, match="config: cache must be one of anthropic, openai-breakpoints, openai, "):
        rule(CLAUDE, cache="redis")


@pytest.mark.parametrize(
    ("name", "settings", "marked", "seconds"),
    [
        ("anthropic", {}, None, 300),
        ("anthropic", {}, 3600, 3600),
        ("anthropic", {"speed": "fast"}, None, 300),
        ("anthropic", {"speed": "fast"}, 3600, 3600),
        ("anthropic", {"ttl": "1h"}, 300, 3600),
        ("openai", {"ttl": "1h"}, None, 1800),
        ("openai", {"prompt_cache_retention": "in_memory"}, None, 600),
        ("openai-breakpoints", {"prompt_cache_options.ttl": "12h", "prompt_cache_retention": "24h"}, 60, 43200),
    ],
)
def test_lifetimes(name, settings, marked, seconds):
    assert RULES[name].lifetime(settings, marked) == seconds


def test_a_what_ifs_lifetime_outranks_the_breakpoints_own():
    assert [rule(CLAUDE).lifetime({"ttl": asked}, marked=1800) for asked in ("5m", "1h")] == [300, 3600]
