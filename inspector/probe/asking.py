"""Putting the question to one version of a window, and scoring the answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from inspector.analysis.cost.prices import Prices
from inspector.ingest.json_values import Json
from inspector.ingest.providers.render import PROMPT_FIELDS
from inspector.ingest.providers.render_marks import with_marks
from inspector.ingest.providers.render_pieces import joined
from inspector.ingest.providers.render_shape import Lacks, lack_of
from inspector.model.blocks import Block
from inspector.model.calls import CacheBreakpoint, ModelCall
from inspector.model.tokens import estimate, is_openai_model
from inspector.model.turns import Turn
from inspector.probe.client import Client, Reply
from inspector.probe.endpoint import Endpoint
from inspector.probe.planting import planted
from inspector.probe.question import holds
from inspector.probe.results import Ask, Plan, Rate
from inspector.session.requests import TurnRequests

# No Claude model caches a shorter prompt.
_LEAST_CACHED = 1024
# In tokens. A small model that misses a fact often runs on to any limit, and by this length it has had its say.
_LONG_ANSWER = 256


class GivenUpError(Exception):
    """Going on is of no use. The asks so far say why."""


def call_to(endpoint: Endpoint) -> ModelCall:
    """For looking up its price."""
    return ModelCall(model=endpoint.model, host=endpoint.host)


def can_be_read(phrase: str, blocks: Sequence[Block]) -> bool:
    """Whether a request that is made from these blocks holds the phrase."""
    return any(holds(block.text, phrase) for block in joined(blocks) if lack_of(block) is None)


class Asker:
    """Keeps every answer as it comes, so that none is lost when a run ends early."""

    def __init__(
        self, plan: Plan, prices: Prices, requests_of: Callable[[Turn], TurnRequests], on_ask: Callable[[Ask], None]
    ) -> None:
        self.rates: list[Rate] = []
        self.lacks: Lacks = Counter(plan.lacks)
        self._plan = plan
        self._prices = prices
        self._requests_of = requests_of
        self._on_ask = on_ask
        self._client = Client(plan.endpoint, plan.question.timeout)
        self._cached: list[list[int]] = []
        """The keys of each prefix that a request has marked for the cache."""

    def close(self) -> None:
        self._client.close()

    def ask(
        self, turn: Turn, kept: Sequence[Block], *, position: float | None = None, is_control: bool = False
    ) -> Rate:
        """`kept` are blocks of the turn's window. With a position, the fact is planted there."""
        question = self._plan.question
        requests = self._requests_of(turn)
        blocks = requests.mended(kept)
        # How many leading blocks the next request will have too.
        shared = len(blocks)
        if position is not None and question.plant:
            blocks, shared = planted(blocks, question.plant, position)
        rendered = requests.of(blocks, question.ask)
        if len(kept) == len(turn.window):
            self.lacks |= rendered.lacks
        estimated = sum(estimate(block.text) for block in blocks if requests.can_send(block)) + estimate(question.ask)
        body = self._body(rendered.body)
        if self._plan.endpoint.api == "anthropic" and self._plan.calls > 1 and estimated >= _LEAST_CACHED:
            body = with_marks(body, blocks, self._breakpoints(blocks, shared))
        in_window = position is not None or can_be_read(question.evidence, blocks)
        asks: list[Ask] = []
        for _ in range(question.repeat):
            reply = self._client.send(body)
            usage = reply.usage
            bill = self._prices.bill(call_to(self._plan.endpoint), usage) if usage else None
            error = self._why_unscored(reply)
            ask = Ask(
                turn=turn,
                position=position,
                blocks=len(kept),
                is_control=is_control,
                in_window=in_window,
                tokens=usage.input if usage else estimated,
                is_estimate=usage is None,
                cached=usage.cache_read if usage else None,
                usd=bill.parts.total if bill else None,
                answer=None if reply.error else reply.text,
                correct=None if error else holds(reply.text, question.expect),
                error=error,
            )
            asks.append(ask)
            if len(asks) == 1:
                # The rate shares the list, and so has the later answers too, however the loop ends.
                self.rates.append(Rate(asks=asks))
            self._on_ask(ask)
            if reply.is_hopeless:
                raise GivenUpError
        return self.rates[-1]

    def is_right(self, turn: Turn, kept: Sequence[Block], *, is_control: bool = False) -> bool:
        """For a search, which cannot go on from an answer that it does not have."""
        verdict = self.ask(turn, kept, is_control=is_control).is_right
        if verdict is None:
            raise GivenUpError
        return verdict

    def _why_unscored(self, reply: Reply) -> str | None:
        """A reply that holds the expected text is right, however it ended."""
        if reply.error or holds(reply.text, self._plan.question.expect):
            return reply.error
        if reply.calls_tool:
            return "the model called a tool instead of answering; it was not run"
        if reply.is_cut_off and estimate(reply.text) < _LONG_ANSWER:
            return "the answer was cut off; raise --max-tokens"
        return None if reply.text.strip() else "the answer is empty"

    def _body(self, rendered: Json) -> Json:
        """Of a trace's request only the prompt is sent on. Its other fields could store data or reach servers."""
        endpoint = self._plan.endpoint
        question = self._plan.question
        is_anthropic = endpoint.api == "anthropic"
        body = {"model": endpoint.model} | {name: rendered[name] for name in PROMPT_FIELDS if name in rendered}
        # OpenAI's newer models refuse the older name, and some other servers do not know the newer.
        is_openais = endpoint.host.endswith(("openai.com", "azure.com")) or is_openai_model(endpoint.model)
        body["max_completion_tokens" if is_openais and not is_anthropic else "max_tokens"] = question.max_tokens
        if question.temperature is not None:
            body["temperature"] = question.temperature
        # This also keeps a provider from running its own tools, such as a web search.
        if body.get("tools"):
            body["tool_choice"] = {"type": "none"} if is_anthropic else "none"
        return body

    def _breakpoints(self, blocks: Sequence[Block], shared: int) -> list[CacheBreakpoint]:
        """Anthropic caches only up to a mark: the head, the most that is cached already, and what later calls share."""
        keys = [block.key for block in blocks]
        head = next((at for at, block in enumerate(blocks) if block.lane not in ("tools", "system")), 0)
        cached = max((len(prefix) for prefix in self._cached if keys[: len(prefix)] == prefix), default=0)
        self._cached.append(keys[:shared])
        ends = {head, cached, shared, len(keys) if self._plan.question.repeat > 1 else 0}
        return [CacheBreakpoint(end) for end in sorted(ends) if end]
