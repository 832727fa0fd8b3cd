"""Who sold a call, and under which names its model may be on their price list."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address
from typing import NamedTuple

from msgspec import Struct

from inspector.model.patterns import lazy_pattern

# A word in a host, an API or a gateway's prefix, and genai-prices' id for that seller. It knows other hosts by URL.
_SELLERS = {
    "bedrock": "aws",
    "openrouter": "openrouter",
    "azure": "azure",
    "vertex": "google",
    "groq": "groq",
    "cerebras": "cerebras",
    "fireworks": "fireworks",
    "together": "together",
    "novita": "novita",
    "baseten": "baseten",
    "copilot": "github-copilot",
}
_LOCAL_SERVER = lazy_pattern(r"ollama|llama[._-]?cpp|llamafile|lm[_ -]?studio|vllm|sglang")
# Ollama's tags, a quantisation, or a file of weights.
_LOCAL_MODEL = lazy_pattern(r":(?:latest|e?[\d.x]+[bm])\b|gguf|\bq\d_[k01]|\bmlx\b")
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".svc", ".ts.net")
# Nobody can run these for themselves, so an unknown host that answers for one only passes the call on.
_CLOSED_MODEL = lazy_pattern(
    r"(?:[a-z-]+\.)*(?:claude-|gpt-\d|chatgpt-|codex-|computer-use-|o[1-9]\b|gemini-|grok-|nova-)"
    r"|ft:|databricks-|deepseek-(?:chat|reasoner)$|[\w.-]+-latest$"
)
_DATE_ENDING = lazy_pattern(r"[-@]20\d\d-?\d\d-?\d\d$")


class Question(NamedTuple):
    """One way to ask for a price. With no seller, the answer is the price of the model's maker."""

    model: str
    seller: str | None
    """genai-prices' id for a provider, or a URL."""


class Route(Struct, frozen=True, kw_only=True):
    """All in lower case, and empty where the trace does not say."""

    asked: str
    answered: str
    host: str
    api: str
    upstream: str

    @property
    def model(self) -> str:
        return self.answered or self.asked

    @property
    def is_local(self) -> bool:
        """Whether the user's own machines ran the model. What it costs elsewhere says nothing about that."""
        if _LOCAL_SERVER.search(f"{self.api} {self.upstream} {_prefix(self.asked)}"):
            return True
        if self.host and not _is_private(self.host):
            return False
        if self._named_seller() or _is_closed(self.model) or _is_closed(self.asked):
            return False
        return bool(self.host or _LOCAL_MODEL.search(self.model))

    def questions(self) -> Iterator[Question]:
        """In the order to try them. No other vendor's price stands in for that of an open model's host."""
        if self.is_local:
            return
        names = self._names()
        seller = self._named_seller()
        if seller is None and self.host and not _is_private(self.host):
            seller = f"https://{self.host}/"
        if seller:
            yield from (Question(name, seller) for name in names)
        for name in names:
            if seller is None or _is_closed(name):
                # "anthropic." begins Bedrock's names.
                yield Question(name, "aws" if "anthropic." in name else None)

    def _named_seller(self) -> str | None:
        clues = [self.host, self.api]
        if not self.host or _is_private(self.host):
            clues += [_prefix(self.asked), self.upstream]
        return next((seller for clue in clues for word, seller in _SELLERS.items() if word in clue), None)

    def _names(self) -> list[str]:
        """Each as it is given, and then without the prefixes that gateways put before it."""
        names = [form for name in self._models() for form in (name, name.partition("/")[2], _bare(name))]
        return list(dict.fromkeys(filter(None, names)))

    def _models(self) -> list[str]:
        asked = self.asked
        answered = self.answered
        if not asked or not answered:
            return [self.model]
        is_qualified = "/" in asked or "anthropic." in asked
        if is_qualified and _DATE_ENDING.sub("", answered) in asked:
            # The same model, and the request's name for it also tells the region or the plan.
            return [asked, answered]
        is_alias = not any(character.isdigit() for character in answered)
        if is_alias or answered.startswith(asked):
            return [answered, asked]
        return [answered]


def _prefix(model: str) -> str:
    return model.rpartition("/")[0]


def _bare(model: str) -> str:
    return model.rpartition("/")[2]


def _is_closed(model: str) -> bool:
    return _CLOSED_MODEL.match(_bare(model)) is not None


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_ENDINGS)
