"""Where a probe is sent, and with which key. Neither a trace nor the current folder has a say in that."""

from __future__ import annotations

import os
from ipaddress import ip_address

from msgspec import Struct
from yarl import URL

from inspector.config import ProbeSettings, user_config_path, user_probe_settings
from inspector.errors import InspectorError
from inspector.ingest.providers.render_sent import Api
from inspector.session.requests import api_named

BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
"""Its value is a token for the Authorization header, and no API key."""

_VARIABLES: dict[Api, tuple[str, ...]] = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", BEARER_VARIABLE),
}
# Each vendor gets its own key, also when it is asked through the other's API.
_VENDORS: dict[str, Api] = {"api.openai.com": "openai", "api.anthropic.com": "anthropic"}


class Endpoint(Struct, frozen=True, kw_only=True):
    url: str
    model: str
    api: Api
    key_variable: str | None
    """The name of the variable whose value is sent. The value itself is read only by the client."""

    @property
    def host(self) -> str:
        return URL(self.url).host or ""

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(self.host)


def endpoint_from(named: ProbeSettings) -> Endpoint:
    """What the caller named, completed from the user's own config unless that is about another endpoint."""
    saved = user_probe_settings()
    if named.endpoint not in (None, saved.endpoint):
        saved = ProbeSettings()
    address = named.endpoint or saved.endpoint
    model = named.model or saved.model
    if not address or not model:
        raise InspectorError(
            f"name the endpoint and the model with --endpoint and --model, or under [probe] in {user_config_path()}"
        )
    url = _checked_url(address)
    api = api_named(named.api or saved.api or "openai")
    variable = _key_variable(url, api, named.key_env or saved.key_env)
    key = os.environ.get(variable or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InspectorError(f"the key in {variable} has a character that cannot be sent")
    return Endpoint(url=str(url), model=model, api=api, key_variable=variable)


def _checked_url(address: str) -> URL:
    problem = "the endpoint must be a base URL such as https://api.openai.com/v1, with no password or query in it"
    try:
        url = URL(address)
    except ValueError:
        raise InspectorError(problem) from None
    is_web_address = url.scheme in ("http", "https") and url.host
    has_extras = url.user or url.password or url.query_string or url.fragment
    if has_extras or not is_web_address:
        raise InspectorError(problem)
    return url


def _key_variable(url: URL, api: Api, named: str | None) -> str | None:
    if named:
        if not os.environ.get(named):
            # The name is not repeated, since it may be a key that was given in its place.
            raise InspectorError("the variable that was named for the key is not set")
        return named
    host = url.host or ""
    if url.scheme == "http" and not _is_loopback(host):
        return None  # Anyone on the way could read it.
    variables = _VARIABLES[_VENDORS.get(host, api)]
    return next((name for name in variables if os.environ.get(name)), None)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
