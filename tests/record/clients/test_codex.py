from pathlib import Path

import pytest
from yarl import URL

from inspector.errors import InspectorError
from inspector.record.clients.codex import launch

PROXY = "http://127.0.0.1:1"
CUSTOM = 'model_provider = "m"\n[model_providers.m]\nbase_url = "https://user.example/v1"\n'


@pytest.fixture(autouse=True)
def codex_home(monkeypatch):
    monkeypatch.setenv("CODEX_HOME", ".")


def launched(*arguments, **overrides):
    return launch(["codex", *arguments], overrides, PROXY)


def host(*arguments, **overrides):
    return launched(*arguments, **overrides).routes[0].upstream.host


def test_the_built_in_provider_is_kept_and_goes_where_it_would_have(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://ignored.example")
    result = launched("exec", "hi")
    assert result.command == ["codex", "-c", f"openai_base_url={PROXY}/codex", "exec", "hi"]
    assert (result.routes[0].upstream.host, result.routes[0].chatgpt_upstream.host) == ("api.openai.com", "chatgpt.com")


def test_a_base_url_that_is_configured_or_given_takes_signed_in_calls_too():
    Path("config.toml").write_text('openai_base_url = "https://user.example/v1"')
    assert (host(), launched().routes[0].chatgpt_upstream) == ("user.example", None)
    assert host(openai=URL("https://given.example")) == "given.example"


def test_a_custom_provider_is_redirected_after_the_users_own_settings():
    own = ["exec", "-c", "model_provider=k", "-c", 'model_providers.k={base_url="https://option.example"}']
    assert launched(*own, "hi").command == ["codex", *own, "-c", f"model_providers.k.base_url={PROXY}/codex", "hi"]
    assert host(*own) == "option.example"


def test_the_layers_rank_as_they_do_in_codex():
    Path("../system.toml").write_text('openai_base_url = "https://system.example"')
    Path("config.toml").write_text(CUSTOM + '[profiles.old]\nmodel_provider = "openai"')
    Path("work.config.toml").write_text('[model_providers.m]\nbase_url = "https://profile.example"')
    assert host() == "user.example"
    assert host("--ignore-user-config") == "system.example"
    assert host("--profile", "old") == "system.example"
    assert host("-p", "work") == "profile.example"
    assert host("-p", "work", "-c", "model_providers.m.base_url=https://option.example") == "option.example"


def test_another_built_in_provider_is_left_alone():
    assert launched("-c", "model_provider=ollama").command == ["codex", "-c", "model_provider=ollama"]


def test_a_broken_configuration_is_not_taken_for_none():
    Path("config.toml").write_text("openai_base_url = ")
    with pytest.raises(InspectorError, match=r"cannot read config\.toml"):
        launched()
