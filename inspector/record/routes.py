"""Where calls go: one route for each place in which a program looks for its base URL."""

from collections.abc import Mapping, Sequence

import msgspec
from yarl import URL

from inspector.errors import InspectorError

VENDORS = {
    "anthropic": URL("https://api.anthropic.com"),
    "openai": URL("https://api.openai.com/v1"),
    "gemini": URL("https://generativelanguage.googleapis.com"),
}
_SDK_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}
# Signs of a program that must not be given OPENAI_API_BASE. LangChain's Azure embeddings refuse to start with it,
# and it would draw calls away from LangSmith's gateway.
OTHER_OPENAI_SIGNS = (
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "AZURE_OPENAI_ENDPOINT",
    "OPENAI_API_VERSION",
    "LANGSMITH_GATEWAY",
)
_ANTHROPIC_RESOURCES = {"messages", "models", "files", "skills"}

Overrides = Mapping[str, URL]
"""What `--upstream` says, by provider."""


class Route(msgspec.Struct, frozen=True, kw_only=True):
    """The proxy serves `upstream` under `/<name>`."""

    name: str
    upstream: URL
    variable: str | None = None
    """The environment variable that sends a program here."""
    adds_version: bool = False
    """Vercel's AI SDK takes Anthropic's /v1 to be part of the base URL. Anthropic's own SDK does not."""
    restores_stream_usage: bool = False
    """See clients/langchain.py."""
    chatgpt_upstream: URL | None = None
    """Where calls go instead if they are signed in with ChatGPT."""

    def own_path(self, path: str) -> str:
        """What to add to the upstream's path, for a request to `/<name><path>`."""
        resource = path.removeprefix("/").partition("/")[0]
        return f"/v1{path}" if self.adds_version and resource in _ANTHROPIC_RESOURCES else path


def checked_url(text: str, source: str) -> URL:
    """The errors name the source and never the URL, which may hold a password."""
    try:
        url = URL(text.strip())
        is_web_address = url.scheme in ("http", "https") and bool(url.host)
    except ValueError:
        raise InspectorError(f"{source} has an invalid host, or a port outside 0 to 65535") from None
    if not is_web_address:
        raise InspectorError(f"{source} is not an http or https URL")
    return url


def parse_overrides(options: Sequence[str]) -> Overrides:
    """An option is a URL for every provider, or `name=URL` for one."""
    overrides = {}
    for option in options:
        name, _, text = option.partition("=")
        if name in VENDORS:
            url = checked_url(text, f"--upstream {name}")
            overrides[name] = url if name == "openai" else _without_version(url)
            continue
        url = checked_url(option, "--upstream")
        overrides = dict.fromkeys(VENDORS, _without_version(url))
        # OpenAI's SDK expects /v1 in the base URL, and the others add the version themselves.
        overrides["openai"] = url if url.path.strip("/") else url.with_path("/v1", keep_query=True)
    return overrides


def variable_routes(overrides: Overrides, environment: Mapping[str, str]) -> list[Route]:
    """Each variable has its own route, so that a library's calls go where they would have gone."""

    def upstream(provider: str, *variables: str) -> URL:
        if provider in overrides:
            return overrides[provider]
        for variable in (*variables, _SDK_VARIABLES[provider]):
            if environment.get(variable):
                return checked_url(environment[variable], variable)
        return VENDORS[provider]

    anthropic = upstream("anthropic")
    routes = [
        Route(
            name="anthropic",
            upstream=anthropic,
            variable=_SDK_VARIABLES["anthropic"],
            # A base URL that the user set already follows their library's convention.
            adds_version="anthropic" in overrides or anthropic == VENDORS["anthropic"],
        ),
        Route(name="openai", upstream=upstream("openai"), variable=_SDK_VARIABLES["openai"]),
        Route(name="gemini", upstream=upstream("gemini"), variable=_SDK_VARIABLES["gemini"]),
    ]
    # LlamaIndex reads only this one, and LangChain prefers it.
    if environment.get("OPENAI_API_BASE") or not any(map(environment.get, OTHER_OPENAI_SIGNS)):
        route = Route(
            name="openai-api-base",
            upstream=upstream("openai", "OPENAI_API_BASE"),
            variable="OPENAI_API_BASE",
            restores_stream_usage=not environment.get("OPENAI_API_BASE") and "OPENAI_BASE_URL" not in environment,
        )
        routes.append(route)
    # LangChain prefers this one, if it is set.
    if environment.get("ANTHROPIC_API_URL"):
        url = upstream("anthropic", "ANTHROPIC_API_URL")
        routes.append(Route(name="anthropic-api-url", upstream=url, variable="ANTHROPIC_API_URL"))
    return routes


def base_urls(routes: Sequence[Route], proxy_url: str) -> dict[str, str]:
    """The environment variables that send a program to the proxy."""
    return {route.variable: f"{proxy_url}/{route.name}" for route in routes if route.variable}


def joined(upstream: URL, path: str, query: str) -> URL:
    """The upstream with a request's path and query added, both as the client spelled them."""
    return URL.build(
        scheme=upstream.scheme,
        authority=upstream.raw_authority,
        path=upstream.raw_path.rstrip("/") + path,
        query_string="&".join(filter(None, (upstream.raw_query_string, query))),
        encoded=True,
    )


def _without_version(url: URL) -> URL:
    return url.with_path(url.raw_path.rstrip("/").removesuffix("/v1"), encoded=True, keep_query=True)
