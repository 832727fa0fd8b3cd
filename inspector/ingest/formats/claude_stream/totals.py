"""A `result` row gives what a run really used. The rows before it lack some calls, and most of the output."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from inspector.ingest.builder import Builder
from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_name
from inspector.model.calls import Usage
from inspector.model.shares import share
from inspector.model.turns import Turn

_FIELDS = {
    "plain": "inputTokens",
    "read": "cacheReadInputTokens",
    "write": "cacheCreationInputTokens",
    "long_write": "cacheCreationEphemeral1hInputTokens",
    "output": "outputTokens",
    "searches": "webSearchRequests",
}

_Counts = Counter[str]
"""By the keys of `_FIELDS`. A difference of two leaves out what would be negative."""
_ByModel = defaultdict[str, _Counts]


class Totals:
    """Makes one session's turns add up to its totals."""

    def __init__(self, builder: Builder, thread: str) -> None:
        self._builder = builder
        self._thread = thread
        self._run: list[Turn] = []
        self._last_measured: Turn | None = None
        """The newest turn of the main thread that has usage. Calls that are no turns are billed to it."""
        self._accounted: _ByModel = defaultdict(Counter)
        """What earlier runs of the same process have used."""

    def see(self, turns: Sequence[Turn]) -> None:
        self._run += turns
        for turn in turns:
            if turn.usage and turn.thread.name == self._thread:
                self._last_measured = turn

    def settle(self, result: Json) -> None:
        run = self._run
        self._run = []
        usages = {turn: turn.usage for turn in run if turn.usage}
        self._complete_main_output(usages, as_dict(result.get("usage")))
        listed = as_dict(result.get("modelUsage"))
        models = {turn: _listed_name(turn.model, listed) for turn in run}
        seen: _ByModel = defaultdict(Counter)
        for turn, usage in usages.items():
            seen[models[turn]].update(_counts_of(usage))
        unseen = self._unseen(result, seen)
        # A call that has no usage, or is listed under a name that cannot be told, would be billed twice.
        if listed and len(usages) == len(run) and all(models.values()):
            self._bill(unseen, usages)
        for turn, usage in usages.items():
            self._builder.correct_usage(turn, usage)

    def _complete_main_output(self, usages: dict[Turn, Usage], total: Json) -> None:
        """A row has the count that its reply opened with. The rest is shared out by the length of the replies."""
        turns = [turn for turn in usages if turn.thread.name == self._thread]
        lacking = (as_count(total.get("output_tokens")) or 0) - sum(usages[turn].output or 0 for turn in turns)
        if not turns or lacking <= 0:
            return
        last_steps = as_list(total.get("iterations"))
        last_output = as_count(as_dict(last_steps[-1]).get("output_tokens")) if last_steps else None
        if last_output and len(turns) > 1:
            last = turns.pop()
            more = min(max(last_output - (usages[last].output or 0), 0), lacking)
            usages[last] = _with_more_output(usages[last], more)
            lacking -= more
        lengths = [sum(len(block.text) for block in turn.reply) for turn in turns]
        for turn, more in zip(turns, share(lacking, lengths), strict=True):
            usages[turn] = _with_more_output(usages[turn], more)

    def _unseen(self, result: Json, seen: _ByModel) -> dict[str, _Counts]:
        """What the run used beyond its rows. `modelUsage` counts on from run to run, in new versions after a resume."""
        totals = _by_model(result.get("modelUsage"))
        before = self._accounted
        self._accounted = totals
        if "model_usage_since_last_result" in result:
            used = _by_model(result["model_usage_since_last_result"])
            return {model: counts - seen[model] for model, counts in used.items()}
        beyond_this_run = _prompt_tokens(totals.values()) - _prompt_tokens(seen.values())
        if beyond_this_run < _prompt_tokens(before.values()) / 2:
            before.clear()  # The earlier runs are not in it, so a new process has begun to count.
        return {model: counts - before[model] - seen[model] for model, counts in totals.items()}

    def _bill(self, unseen: Mapping[str, _Counts], usages: dict[Turn, Usage]) -> None:
        for turn, usage in usages.items():
            usages[turn] = replace(usage, is_settled=True)
        payer = self._last_measured
        side_calls = [_usage_of(counts, model) for model, counts in unseen.items() if counts]
        if payer is None or payer.usage is None or not side_calls:
            return
        usage = usages.get(payer, payer.usage)
        usages[payer] = replace(
            usage,
            billed=(*side_calls, *(usage.billed or (usage,))),
            web_searches=usage.web_searches + sum(counts["searches"] for counts in unseen.values()),
        )


def _listed_name(model: str | None, listed: Json) -> str:
    """The totals name a model as it was asked for, perhaps with "[1m]" or a cloud's prefix. Empty if none fits."""
    if not model:
        return ""
    if model in listed:
        return model
    for name, entry in listed.items():
        plain = as_name(as_dict(entry).get("canonicalModel")) or _without_window(name)
        if model in name or model.startswith(plain):
            return name
    return ""


def _without_window(model: str) -> str:
    return model.partition("[")[0]


def _by_model(listed: object) -> _ByModel:
    found: _ByModel = defaultdict(Counter)
    for model, entry in as_dict(listed).items():
        found[model].update({name: as_count(as_dict(entry).get(field)) or 0 for name, field in _FIELDS.items()})
    return found


def _prompt_tokens(each: Iterable[_Counts]) -> int:
    return sum(counts["plain"] + counts["read"] + counts["write"] for counts in each)


def _counts_of(usage: Usage) -> _Counts:
    read = usage.cache_read or 0
    write = usage.cache_write or 0
    return Counter(
        plain=usage.input - read - write,
        read=read,
        write=write,
        long_write=usage.long_write,
        output=usage.output or 0,
        searches=usage.web_searches,
    )


def _usage_of(counts: _Counts, model: str) -> Usage:
    return Usage(
        input=_prompt_tokens([counts]),
        cache_read=counts["read"],
        cache_write=counts["write"],
        long_write=min(counts["long_write"], counts["write"]),
        output=counts["output"],
        model=_without_window(model),
    )


def _with_more_output(usage: Usage, more: int) -> Usage:
    return replace(usage, output=(usage.output or 0) + more)
