"""What an Anthropic message says was used. One message may stand for several calls that the server made."""

from msgspec.structs import replace

from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_name
from inspector.ingest.providers.exchange import charge_in, long_write_in, unless_standard, usage_from_uncached
from inspector.model.calls import Usage

OPENING_USAGE = "usage at message_start"
"""The key under which a joined stream keeps the usage that it opened with."""

_FALLBACK = "fallback_message"
_ADVISOR = "advisor_message"
_SERVER_TOOL_CALLS = ("server_tool_use", "mcp_tool_use")
# The fields that `_with_terms` reads.
_TERMS = frozenset({"speed", "service_tier", "inference_geo", "server_tool_use", "cost"})


def usage_of(message: Json) -> Usage | None:
    given = as_dict(message.get("usage"))
    whole = _counts(given)
    if whole is None:
        return None
    iterations = _iterations(message)
    if model := _model_among(iterations, message):
        whole = replace(whole, model=model)
    if not _TERMS.isdisjoint(given):
        whole = _with_terms(whole, given)
    if len(iterations) > 1:
        return _with_iterations(whole, iterations)
    if message.get("stop_reason") == "refusal" and not whole.output:
        return replace(whole, charged=0.0)  # A refusal before any output is free.
    if "content" in message and _ran_server_tools(message):
        # The closing counts add up every pass that the model made. A stream's opening ones are the request's own.
        opening = _counts(as_dict(message.get(OPENING_USAGE)))
        if opening is None:
            return replace(whole, is_sum=not iterations)
        if opening.input < whole.input:
            return _with_window_of(opening, whole, billed=(whole,))
    return whole


def _with_terms(usage: Usage, given: Json) -> Usage:
    return replace(
        usage,
        speed=unless_standard(given.get("speed")),
        tier=unless_standard(given.get("service_tier")),
        region=unless_standard(given.get("inference_geo")),
        web_searches=as_count(as_dict(given.get("server_tool_use")).get("web_search_requests")) or 0,
        charged=charge_in(given),
    )


def answering_model(message: Json) -> str | None:
    """A stream opens with the model that was asked for, even if another takes over."""
    return _model_among(_iterations(message), message)


def _model_among(iterations: list[Json], message: Json) -> str | None:
    for iteration in reversed(iterations):
        if iteration.get("type") == _FALLBACK and (model := as_name(iteration.get("model"))):
            return model
    return as_name(message.get("model"))


def fell_back(message: Json) -> bool:
    return any(iteration.get("type") == _FALLBACK for iteration in _iterations(message))


def _iterations(message: Json) -> list[Json]:
    listed = as_dict(message.get("usage")).get("iterations")
    return list(map(as_dict, as_list(listed))) if listed else []


def _ran_server_tools(message: Json) -> bool:
    return any(as_dict(part).get("type") in _SERVER_TOOL_CALLS for part in as_list(message.get("content")))


def _with_iterations(whole: Usage, iterations: list[Json]) -> Usage:
    """The window is that of the last call that wrote the message. Advisors and compactions are only paid for."""
    has_fallback = any(iteration.get("type") == _FALLBACK for iteration in iterations)
    answering = whole
    billed = []
    for iteration in iterations:
        kind = iteration.get("type")
        counts = _counts(iteration)
        if counts is None or (has_fallback and kind == "message" and not counts.output):
            continue  # A model that declines before any output is free.
        if kind in ("message", _FALLBACK):
            answering = counts
        speed = None if kind == _ADVISOR else whole.speed
        model = as_name(iteration.get("model"))
        billed.append(replace(counts, model=model, speed=speed, tier=whole.tier, region=whole.region))
    return _with_window_of(answering, whole, billed=tuple(billed))


def _with_window_of(call: Usage, whole: Usage, billed: tuple[Usage, ...]) -> Usage:
    return replace(
        whole,
        input=call.input,
        cache_read=call.cache_read,
        cache_write=call.cache_write,
        long_write=call.long_write,
        splits_writes=call.splits_writes,
        billed=billed,
    )


def _counts(given: Json) -> Usage | None:
    return usage_from_uncached(
        uncached=given.get("input_tokens"),
        read=given.get("cache_read_input_tokens"),
        write=given.get("cache_creation_input_tokens"),
        output=given.get("output_tokens"),
        long_write=long_write_in(given.get("cache_creation")),
    )
