"""Saying why nothing was recorded."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath

from inspector.present.figures import plural
from inspector.record.clients import claude_code
from inspector.record.clients.launch import program_name

# Each sends some library's calls to a host that the proxy does not stand in for.
OTHER_HOSTS = (
    "AZURE_OPENAI_ENDPOINT",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "LANGSMITH_GATEWAY",
)
_CONTAINER_RUNNERS = {"docker", "docker-compose", "podman"}


def why_nothing(command: Sequence[str], non_calls: Mapping[str, int]) -> list[str]:
    """What the proxy saw, then the likely reasons."""
    seen = [f"{plural(count, 'request')} {what}" for what, count in non_calls.items()]
    elsewhere = [f"{name} is set, and calls that follow it are not recorded" for name in OTHER_HOSTS if _is_on(name)]
    return [*(seen or ["no request reached the proxy"]), *elsewhere, _likely_reason(command)]


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


def _likely_reason(command: Sequence[str]) -> str:
    program = program_name(command)
    # The agent may be inside `sh -c '...'` or `npx @openai/codex@latest`.
    words = {PureWindowsPath(word).stem.partition("@")[0] for argument in command for word in argument.split()}
    if program == "codex":
        return "if Codex called a model, it used --oss, a built-in provider other than OpenAI, or managed settings"
    if program == "claude":
        return (
            "if Claude Code called a model, it used a cloud provider, "
            "or a base URL from managed settings or from a folder that was not yet trusted"
        )
    if program in _CONTAINER_RUNNERS:
        return "a container gets neither the proxy's variables nor its address: run `inspector record` inside it"
    if "codex" in words:
        return "Codex ignores OPENAI_BASE_URL. Make it the command itself: inspector record -o FILE -- codex ..."
    if words & {"claude", "claude-code"} and claude_code.configured_base_url(command):
        return (
            "Claude Code's settings set ANTHROPIC_BASE_URL. "
            "Make it the command itself: inspector record -o FILE -- claude ..."
        )
    return (
        "a program goes around the proxy if it sets its base URL in code or in a settings file. Have it read "
        "OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL, and give the real one as --upstream"
    )
