"""A base URL in a `.env` file, which the proxy's own variable would win over."""

from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values, find_dotenv

from inspector.errors import InspectorError
from inspector.record.routes import VENDORS, Overrides

_PROVIDERS = {
    "ANTHROPIC_BASE_URL": "anthropic",
    "ANTHROPIC_API_URL": "anthropic",
    "OPENAI_BASE_URL": "openai",
    "OPENAI_API_BASE": "openai",
    "GOOGLE_GEMINI_BASE_URL": "gemini",
}


def refuse_hidden_upstream(overrides: Overrides, environment: Mapping[str, str]) -> None:
    """Whether the program loads the file cannot be known, and either guess could send a key to the wrong host."""
    path = find_dotenv(usecwd=True)
    if not path:
        return
    # Only ASCII matters here, but a byte order mark must not pass for part of the first name.
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    values = dotenv_values(stream=StringIO(text))
    for variable, provider in _PROVIDERS.items():
        url = values.get(variable)
        if not url or provider in overrides or environment.get(variable):
            continue
        if url.rstrip("/").removesuffix("/v1") != str(VENDORS[provider]).removesuffix("/v1"):
            raise InspectorError(f"{path} sets {variable}; say where those calls go with --upstream {provider}=URL")
