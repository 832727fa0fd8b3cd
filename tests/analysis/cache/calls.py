"""Turns of exact sizes, made without a file, for direct tests of the cache model and of prices."""

from inspector.analysis.cache.analysis import CacheAnalysis
from inspector.analysis.cache.model import CacheModel
from inspector.analysis.cost.analysis import CostAnalysis
from inspector.analysis.cost.prices import Prices
from inspector.analysis.protocol import Results, Scope, Setup
from inspector.config import Config, ModelOverrides
from inspector.ingest.builder import Builder
from inspector.model.blocks import Block
from inspector.model.calls import CacheBreakpoint, ModelCall, Usage
from inspector.model.content import ContentStore, content_key
from inspector.model.tokens import ESTIMATE, Tokenizer

CLAUDE = "claude-sonnet-4-6"
START = 1_788_000_000

_contents = ContentStore()


def said(text, tokens=100, *, lane="history", kind="text", role="user", **fields):
    content = _contents.get(text, content_key(role, text))
    return Block(content=content, lane=lane, kind=kind, role=role, tokens=tokens, **fields)


def system(text="Rules.", tokens=2000):
    return said(text, tokens, lane="system", role="system")


TOOL = said("A tool.", 1500, lane="tools", kind="tool", role="", tool="search")


def messages(count, topic="ledger", kind="text"):
    return [said(f"Message {n} on {topic}.", kind=kind) for n in range(count)]


def prompt(count, topic="ledger"):
    """2,000 tokens of system text, and then 100 for each message."""
    return [system(), *messages(count, topic)]


def overriding(**overrides):
    return Config(models={"*": ModelOverrides(**overrides)})


class Calls:
    """A trace, call by call, and a cache model to send its turns to."""

    def __init__(self, model=CLAUDE, *, overrides=None, **common):
        self.builder = Builder(Tokenizer(ESTIMATE))
        self.config = overriding(**(overrides or {}))
        self.cache = CacheModel(self.config)
        self._common = {"model": model, **common}

    def turn(self, blocks, marks=None, *, thread="main", at=None, ttl=None, usage=None, listed=(), **fields):
        """`marks` are where the breakpoints end. `usage` holds fields of a Usage, whose input is the blocks' sum."""
        if marks is not None:
            fields["breakpoints"] = [CacheBreakpoint(end, ttl) for end in marks]
        if at is not None:
            fields["time"] = START + at
        if usage is not None:
            fields["usage"] = Usage(**{"input": sum(block.tokens or 0 for block in blocks), **usage})
        return self.builder.add_whole(ModelCall(**self._common | fields), thread, blocks, listed=listed)

    def send(self, blocks, marks=None, **fields):
        """The prediction for a turn, which the cache then takes in."""
        return self.replay(self.turn(blocks, marks, **fields))

    def replay(self, turn):
        lookup = self.cache.look_up(turn)
        self.cache.store(turn, lookup)
        return lookup.prediction


def reported(read, write, **more):
    return {"cache_read": read, "cache_write": write, **more}


class Analysed(Calls):
    """The same, with the cache and cost analyses following the trace as it grows."""

    def __init__(self, **options):
        super().__init__(**options)
        setup = Setup(config=self.config, prices=Prices(self.config))
        self._analyses = [CacheAnalysis(setup), CostAnalysis(setup)]
        self._analysed = 0

    def conclude(self, thread=None):
        """The CacheResult and the CostResult."""
        trace = self.builder.trace.snapshot()
        turns = trace.threads[thread].turns if thread else trace.turns
        # Neither analysis looks at budgets or files.
        scope = Scope(trace=trace, thread=thread, turns=turns, budgets=None, project=None)
        results = ()
        for analysis in self._analyses:
            analysis.add(trace.turns[self._analysed :], trace.facts)
            results += (analysis.conclude(scope, Results(results)),)
        self._analysed = len(trace.turns)
        return results
