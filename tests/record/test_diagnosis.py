from pathlib import Path

import pytest

from inspector.record.diagnosis import why_nothing


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ([], "sets its base URL in code"),
        (["sh", "-c", "claude -p hi"], "sets its base URL in code"),
        (["sh", "-c", "codex exec hi"], "Codex ignores OPENAI_BASE_URL"),
        (["npx", "@openai/codex@latest"], "Codex ignores OPENAI_BASE_URL"),
        (["codex", "--oss"], "--oss"),
        (["claude"], "managed settings"),
        (["docker", "run", "agent"], "a container"),
    ],
)
def test_the_reason_fits_the_command(command, reason):
    assert reason in why_nothing(command, {})[-1]


def test_claude_codes_settings_are_blamed_when_they_set_a_base_url(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", ".")
    Path("settings.json").write_text('{"env": {"ANTHROPIC_BASE_URL": "https://a.example"}}')
    assert "settings set ANTHROPIC_BASE_URL" in why_nothing(["sh", "-c", "claude -p hi"], {})[-1]


def test_what_the_proxy_saw_and_variables_that_lead_elsewhere_come_first(monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    monkeypatch.setenv("CLAUDE_CODE_USE_VERTEX", "0")
    assert why_nothing(["claude"], {"refused": 2})[:-1] == [
        "2 requests refused",
        "CLAUDE_CODE_USE_BEDROCK is set, and calls that follow it are not recorded",
    ]
