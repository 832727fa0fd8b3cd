"""The spans of a file as a tree: which of them are one call, and what a call takes from those above it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.formats.otel import twins
from inspector.ingest.formats.otel.containers import SpanId
from inspector.ingest.formats.otel.conventions import Role
from inspector.ingest.formats.otel.sightings import Content, Sighting, merged
from inspector.ingest.providers.pieces import Piece
from inspector.model.blocks import missing_head

# Real trees are far shallower. The limit keeps the work for one span from growing with the file.
_MAX_DEPTH = 200
# Two instrumentations of one call may disagree on one thing, such as the model's name or a streamed call's counts.
_DIFFERENCES_OF_TWO_CALLS = 2
_UNKNOWN_HEAD = Piece(blocks=[missing_head("system text and tools not captured", owner="")])


class Node(Struct, frozen=True, kw_only=True):
    id: SpanId
    parent: SpanId | None
    role: Role
    ids: Mapping[str, str]
    sighting: Sighting | None
    """A model's span has one. So has any other with a prompt or counts, which a call below it may lack."""


class Found(Struct, frozen=True, kw_only=True):
    calls: list[Sighting]
    """In the order that they started."""
    unexplained: list[Sighting]
    """Agents that used tokens, although no call is below them."""


def find_calls(nodes: Mapping[SpanId, Node]) -> Found:
    above = {node.id: _ancestors(nodes, node) for node in nodes.values() if node.role == "model"}
    calls = twins.joined(_joined_by_nesting(nodes, above))
    above_a_call = {ancestor.id for ancestors in above.values() for ancestor in ancestors}
    idle = [node.sighting for node in nodes.values() if node.role == "agent" and node.id not in above_a_call]
    return Found(
        calls=_completed_by_agents(calls, above),
        unexplained=[agent for agent in idle if agent and agent.counts],
    )


def _ancestors(nodes: Mapping[SpanId, Node], node: Node) -> list[Node]:
    """The nearest first."""
    found = {node.id: node}
    parent = node.parent
    # A damaged file can hold a loop.
    while parent and parent in nodes and parent not in found and len(found) < _MAX_DEPTH:
        found[parent] = nodes[parent]
        parent = nodes[parent].parent
    return list(found.values())[1:]


def _of_same_agent(ancestors: Iterable[Node]) -> Iterable[Node]:
    return takewhile(lambda ancestor: ancestor.role != "tool", ancestors)


def _joined_by_nesting(nodes: Mapping[SpanId, Node], above: Mapping[SpanId, list[Node]]) -> list[Sighting]:
    below: dict[SpanId | None, list[Sighting]] = defaultdict(list)
    for span_id in sorted(above, key=lambda each: -len(above[each])):
        sighting = nodes[span_id].sighting
        if sighting is None:
            continue
        ancestors = above[span_id]
        for ancestor in ancestors:
            if ancestor.ids:
                sighting = replace(sighting, ids={**ancestor.ids, **sighting.ids})
        wrapper = next((each.id for each in _of_same_agent(ancestors) if each.role == "model"), None)
        inner = below.pop(span_id, [])
        below[wrapper] += _around(sighting, inner) if inner else [sighting]
    return [sighting for sightings in below.values() for sighting in sightings]


def _around(outer: Sighting, below: list[Sighting]) -> list[Sighting]:
    """The calls that a model's span and those below it stand for."""
    others = []
    for each in below:
        if each.is_logged and twins.counts_agree(outer, each) is not False:
            outer = merged(outer, each)
        else:
            others.append(each)
    inner = twins.joined(others)
    if not inner:
        return [outer]
    same = _same_call(outer, inner)
    if same is not None:
        # Attempts that failed sent the same prompt.
        rest = [_with_prompt(call, outer.content) if call.failed else call for call in inner if call is not same]
        return [*rest, merged(outer, same)]
    if len(inner) > 1 and _adds_up(outer, inner):
        return [_with_prompt(inner[0], outer.content), *inner[1:]]
    return [outer, *inner]


def _same_call(outer: Sighting, inner: Sequence[Sighting]) -> Sighting | None:
    for call in reversed(inner):
        if twins.ids_agree(outer, call) or twins.counts_agree(outer, call):
            return call
    answered = [call for call in inner if not call.failed] or inner[-1:]
    if len(answered) > 1:
        return None
    call = answered[0]
    comparisons = (twins.ids_agree, twins.counts_agree, twins.models_agree, twins.questions_agree)
    differences = sum(compare(outer, call) is False for compare in comparisons)
    differences += twins.share_an_emitter(outer, call)
    return call if differences < _DIFFERENCES_OF_TWO_CALLS else None


def _adds_up(outer: Sighting, inner: Sequence[Sighting]) -> bool:
    """Whether the outer span is only the sum of the calls below it."""
    if not outer.counts:
        return True
    whole = outer.counts[0]
    parts = [call.counts[0] for call in inner if call.counts]
    return whole.input == sum(part.input for part in parts) or whole.output == sum(part.output or 0 for part in parts)


def _with_prompt(call: Sighting, content: Content) -> Sighting:
    """A prompt that was cut or redacted is not replaced: it was longer than what a span above it has whole."""
    return replace(call, content=content) if call.content.capture == "absent" else call


def _completed_by_agents(calls: list[Sighting], above: Mapping[SpanId, list[Node]]) -> list[Sighting]:
    agents: dict[SpanId, Sighting] = {}
    places: dict[SpanId, list[int]] = defaultdict(list)
    for place, call in enumerate(calls):
        ancestors = (ancestor for span in call.spans for ancestor in _of_same_agent(above[span]))
        holder = next((each for each in ancestors if each.role == "agent" or _is_lender(each)), None)
        if holder and holder.sighting:
            agents[holder.id] = holder.sighting
            places[holder.id].append(place)
    completed = list(calls)
    for agent_id, agent in agents.items():
        own = _completed(agent, [calls[place] for place in places[agent_id]])
        for place, call in zip(places[agent_id], own, strict=True):
            completed[place] = call
    return completed


def _is_lender(node: Node) -> bool:
    return node.role == "other" and node.sighting is not None


def _completed(agent: Sighting, calls: list[Sighting]) -> list[Sighting]:
    """An agent's calls, with what only its own span holds."""
    calls = [_with_instructions(call, agent.content) for call in calls]
    if len(calls) == 1 and not calls[0].counts and not calls[0].failed:
        calls = [replace(calls[0], counts=agent.counts)]
    if agent.content.capture != "whole":
        return calls
    # Its input is the first call's. Its output gives the later ones only if it has every reply.
    replies = [index for index, piece in enumerate(agent.reply) if _is_reply(piece)]
    if len(replies) != len(calls):
        return [_with_prompt(calls[0], _lent(agent, replies_before=0)), *calls[1:]]
    return [
        _with_prompt(replace(call, reply=call.reply or agent.reply[index : index + 1]), _lent(agent, index))
        if call.content.capture == "absent"
        else call
        for call, index in zip(calls, replies, strict=True)
    ]


def _is_reply(piece: Piece) -> bool:
    return any(block.role == "assistant" for block in piece.blocks)


def _lent(agent: Sighting, replies_before: int) -> Content:
    """The agent's input and the start of its output, as a prompt."""
    content = agent.content
    request = content.request
    head = request.head if content.has_system_text else [_UNKNOWN_HEAD, *request.head]
    messages = [*request.messages, *agent.reply[:replies_before]]
    return replace(content, request=replace(request, head=head, messages=messages))


def _with_instructions(call: Sighting, agent: Content) -> Sighting:
    """Some frameworks write the system text once, on the agent's span."""
    content = call.content
    if content.capture != "whole" or content.has_system_text:
        return call
    system = [piece for piece in agent.request.head if any(block.role == "system" for block in piece.blocks)]
    if not system:
        return call
    request = replace(content.request, head=[*content.request.head, *system])
    return replace(call, content=replace(content, request=request))
