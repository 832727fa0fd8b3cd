"""`inspector.fit_messages`: `fit` for the messages of LangChain and PydanticAI."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from inspector.api.fit import Evicted, fit
from inspector.api.fitting.summaries import Summarize
from inspector.api.frameworks import PLACE
from inspector.assembly.policy import Policy
from inspector.errors import InspectorError
from inspector.ingest.json_values import Json

# By the package that a message's class comes from. Each of these modules imports its framework.
_ADAPTERS = {"langchain_core": "langchain", "pydantic_ai": "pydantic_ai"}


class FittedMessages(Struct, frozen=True, kw_only=True):
    messages: list[Any]
    """Those that were left whole are the very objects that were given."""
    tokens: int
    evicted: list[Evicted]
    unapplied: dict[str, str]


def fit_messages(
    messages: Sequence[Any],
    budget: int | None = None,
    reserve: int | None = None,
    policy: str | Path | Policy = "priority",
    summarize: Summarize | None = None,
    *,
    tokenizer: str | None = None,
) -> FittedMessages:
    """As `fit`, for a list of LangChain's or PydanticAI's messages. `summarize` gets OpenAI Chat messages."""
    if messages == []:
        return FittedMessages(messages=[], tokens=0, evicted=[], unapplied={})
    packages = set(map(_package_of, messages)) if isinstance(messages, Sequence) else set()
    if len(packages) != 1 or (package := packages.pop()) is None:
        raise InspectorError("fit_messages takes a list of LangChain's or PydanticAI's messages; for dicts, use fit")
    adapter = import_module(f"inspector.api.frameworks.{_ADAPTERS[package]}")
    chat = adapter.as_chat(messages)
    # With a system message the body is taken for Chat, whatever parts it has, and no two messages are joined.
    request = {"messages": [{"role": "system", "content": ""}, *chat]}
    fitted = fit(request, budget, reserve, policy, summarize, tokenizer=tokenizer)
    _, *kept = fitted.request["messages"]
    return FittedMessages(
        messages=adapter.restored(messages, chat, kept),
        tokens=fitted.tokens,
        evicted=[_with_callers_index(each, request["messages"]) for each in fitted.evicted],
        unapplied=fitted.unapplied,
    )


def _with_callers_index(evicted: Evicted, sent: list[Json]) -> Evicted:
    if evicted.message is None:
        return evicted
    index, *_ = sent[evicted.message][PLACE]
    return replace(evicted, message=index)


def _package_of(message: object) -> str | None:
    packages = (base.__module__.partition(".")[0] for base in type(message).__mro__)
    return next(filter(_ADAPTERS.__contains__, packages), None)
