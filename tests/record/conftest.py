import pytest

from inspector.record.clients import codex
from inspector.record.diagnosis import OTHER_HOSTS
from inspector.record.routes import OTHER_OPENAI_SIGNS

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@pytest.fixture(autouse=True)
def no_outside_routes(monkeypatch, tmp_path):
    """Nothing in the developer's own set-up may steer a test's calls."""
    for name in ("OPENAI_API_BASE", "ANTHROPIC_API_URL", *OTHER_HOSTS, *OTHER_OPENAI_SIGNS, *_PROXY_VARIABLES):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(codex, "_SYSTEM_CONFIG", tmp_path / "system.toml")
