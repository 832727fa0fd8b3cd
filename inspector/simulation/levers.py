"""The changes that the reader of a trace can really make, each as a what-if with the value of its setting."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from inspector.analysis.cache.rules import LONG_TTL
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.report import Report
from inspector.assembly.candidates import can_be_cut
from inspector.assembly.policy import LIFETIMES, POLICIES, UNLIMITED, Policy
from inspector.assembly.what_if import WhatIf
from inspector.model.agents import (
    CLAUDE_CODE,
    CODEX,
    GEMINI_CLI,
    OPENCODE,
    PI,
    Agent,
    OutputKind,
    Trigger,
    agent_of,
    output_kind,
    trigger_of,
)
from inspector.model.blocks import Placed
from inspector.simulation.budgeted import recorded_reserve
from inspector.simulation.compaction_model import reads_a_file

Lever = Literal["compaction", "lifetime", "cache-fix", "budget", "result-cap"]
Standing = Literal["to-replay", "unworkable", "unmeasurable"]

# Who has a setting for each. None is a builder, who can change anything.
_CAN_SET_LIFETIME = (None, CLAUDE_CODE, PI)
_CAN_LIMIT_RESULTS = (None, CLAUDE_CODE, CODEX, GEMINI_CLI, OPENCODE)
# Round values of a compaction setting. Claude Code ignores a window below the last.
_COMPACTION_SETTINGS = (400_000, 300_000, 250_000, 200_000, 150_000, 120_000, 100_000)
# A builder's budgets, as shares of the peak. A window below the least is too small to be worth trimming.
_BUDGET_SHARES = (0.75, 0.5, 0.35)
_LEAST_BUDGET = 8_000
_ROUND_BUDGET = 1_000
# Traces that are added up must all be replayed at the same budgets.
_SHARED_BUDGETS = (400_000, 256_000, 200_000, 128_000, 96_000, 64_000, 48_000, 32_000, 24_000, 16_000, 12_000, 8_000)
# Limits for a tool result, in tokens. All are below what Claude Code and Codex allow by default.
_RESULT_CAPS = (6_000, 4_000, 2_000)
# Claude Code's default limit for shell output, in characters.
_USUAL_SHELL_LIMIT = 30_000
_ROUND_CHARACTERS = 1_000
# Codex takes this many bytes for a token when it cuts output.
_CODEX_BYTES_PER_TOKEN = 4


class Change(Struct, frozen=True, kw_only=True):
    lever: Lever
    what_if: WhatIf

    # The settings with which the real client does what the what-if does.
    window: int | None = None
    trigger: int | None = None
    """The size of prompt at which the agent then compacts."""
    output: frozenset[OutputKind] = frozenset()
    """The kinds of tool whose output a cap cuts."""
    output_tokens: int | None = None
    output_characters: int | None = None


def levers_of(recording: Report) -> Iterator[list[Change]]:
    """For each lever, the values to try, the mildest first. A builder's cache fixes come from the findings' gains."""
    agent = agent_of(recording.trace)
    if agent is None:
        yield from ([change] for change in _cache_fixes(recording))
        yield list(_budgets(recording))
    else:
        yield list(_compaction_settings(recording, agent))
    if agent in _CAN_SET_LIFETIME:
        yield list(_lifetimes(recording))
    if agent in _CAN_LIMIT_RESULTS:
        yield list(_result_caps(recording, agent))


def changes_felt_by(recording: Report, fixes: Iterable[tuple[str, ...]]) -> Iterator[tuple[Change, Standing]]:
    """Every change that this trace would feel if it were made for all traces, also where it could only lose.

    `fixes` are the cache fixes that any of the traces calls for.
    """
    agent = agent_of(recording.trace)
    if agent is None:
        yield from ((Change(lever="cache-fix", what_if=WhatIf(fixes=each)), "to-replay") for each in fixes)
        yield from _shared_budgets(recording)
    else:
        yield from ((change, "to-replay") for change in _compaction_settings(recording, agent))
    if agent in _CAN_SET_LIFETIME:
        for is_long in sorted({(verdict.lifetime or 0) >= LONG_TTL for verdict in _with_choice(recording)}):
            yield Change(lever="lifetime", what_if=WhatIf(fixes=("ttl-5m" if is_long else "ttl-1h",))), "to-replay"
    if agent in _CAN_LIMIT_RESULTS:
        for change, is_offered in _caps_that_cut(recording, agent):
            if is_offered:
                yield change, "to-replay"
            elif change.output != {"other"} or agent is None:
                yield change, "unmeasurable"


def fixes_called_for(recording: Report) -> list[tuple[str, ...]]:
    """Only a builder can make them."""
    if agent_of(recording.trace):
        return []
    of_findings = dict.fromkeys(finding.fixes for finding in recording.findings)
    return [fixes for fixes in of_findings if fixes and fixes[0] not in LIFETIMES]


def _cache_fixes(recording: Report) -> Iterator[Change]:
    for fixes in fixes_called_for(recording):
        yield Change(lever="cache-fix", what_if=WhatIf(fixes=fixes))


def _budgets(recording: Report) -> Iterator[Change]:
    policy = _way_to_make_room(recording)
    reserve = _reserve(recording)
    for share in _BUDGET_SHARES:
        room = (recording.summary.peak_tokens or 0) * share
        if room >= _LEAST_BUDGET:
            budget = round((room + reserve) / _ROUND_BUDGET) * _ROUND_BUDGET
            yield Change(lever="budget", what_if=WhatIf(budget=budget, policy=policy))


def _shared_budgets(recording: Report) -> Iterator[tuple[Change, Standing]]:
    policy = _way_to_make_room(recording)
    reserve = _reserve(recording)
    peak = recording.summary.peak_tokens or 0
    for budget in _SHARED_BUDGETS:
        room = budget - reserve
        if room < peak:
            change = Change(lever="budget", what_if=WhatIf(budget=budget, policy=policy))
            yield change, "to-replay" if room >= peak * min(_BUDGET_SHARES) else "unworkable"


def _way_to_make_room(recording: Report) -> Policy | None:
    """Dropping a little on every turn breaks the cache, so a program that has no way of its own clears in bulk."""
    makes_room = any(eviction.for_space for turn in recording.turns for eviction in turn.evicted)
    return None if makes_room else POLICIES["clear-tool-results"]


def _reserve(recording: Report) -> int:
    return max((recorded_reserve(turn, recording.trace.facts) for turn in recording.turns), default=0)


def _compaction_settings(recording: Report, agent: Agent) -> Iterator[Change]:
    model_window = _main_window(recording)
    turns = [turn for turn in recording.trace.turns if recording.budgets.of(turn) == model_window]
    recorded = trigger_of(agent, turns, model_window)
    # A window that was set too small may grow, as far as the client's default.
    largest = max(recorded.window, min(model_window or 0, agent.usual_window))
    for setting in _COMPACTION_SETTINGS:
        # Claude Code is given a window, and the others the trigger itself.
        trigger = agent.trigger(setting) if agent is CLAUDE_CODE else setting
        is_new = trigger < agent.trigger(largest) and agent.window_for(trigger) != recorded.window
        if is_new and min(trigger, recorded.tokens) <= (recording.summary.peak_tokens or 0):
            what_if = WhatIf(budget=_budget_for(trigger, recorded))
            yield Change(lever="compaction", what_if=what_if, window=agent.window_for(trigger), trigger=trigger)


def _main_window(recording: Report) -> int | None:
    """That of the model which carried most tokens."""
    carried: Counter[int | None] = Counter()
    for turn in recording.turns:
        carried[recording.budgets.of(turn)] += turn.tokens
    return max(carried, key=carried.__getitem__)


def _budget_for(trigger: int, recorded: Trigger) -> int:
    """A replay keeps the margin of the client that made the recording, which may not be that of today's."""
    return bisect_left(range(UNLIMITED), trigger, key=recorded.at)


def _with_choice(recording: Report) -> list[Verdict]:
    verdicts = map(recording.verdict, recording.turns)
    return [verdict for verdict in verdicts if verdict.prediction.scope.rule.offers_long_ttl]


def _lifetimes(recording: Report) -> Iterator[Change]:
    with_choice = _with_choice(recording)
    if any((verdict.lifetime or 0) >= LONG_TTL for verdict in with_choice):
        yield Change(lever="lifetime", what_if=WhatIf(fixes=("ttl-5m",)))
    if any(verdict.cause == "expired" for verdict in with_choice):
        yield Change(lever="lifetime", what_if=WhatIf(fixes=("ttl-1h",)))


def _result_caps(recording: Report, agent: Agent | None) -> Iterator[Change]:
    return (change for change, is_offered in _caps_that_cut(recording, agent) if is_offered)


def _caps_that_cut(recording: Report, agent: Agent | None) -> Iterator[tuple[Change, bool]]:
    """Each with whether it can be offered."""
    added = (placed for turn in recording.turns for placed in turn.change.added)
    results = [placed for placed in added if placed.block.kind == "result" and can_be_cut(placed.block)]
    for cap in _RESULT_CAPS:
        cut = [placed for placed in results if placed.tokens > cap]
        if not cut:
            continue
        change = _cap_on(cut, cap, agent)
        # A file was read because its text was needed, so a cut would only be followed by another read.
        cuts_a_file = any(reads_a_file(placed.block) for placed in cut)
        yield change, not cuts_a_file and (agent is None or _can_be_set(change, agent))


def _cap_on(cut: Sequence[Placed], cap: int, agent: Agent | None) -> Change:
    characters_per_token = sum(len(placed.block.text) for placed in cut) / sum(placed.tokens for placed in cut)
    characters = int(cap * characters_per_token / _ROUND_CHARACTERS) * _ROUND_CHARACTERS
    return Change(
        lever="result-cap",
        what_if=WhatIf(max_result=cap),
        output=frozenset(output_kind(placed.block) for placed in cut),
        output_tokens=characters // _CODEX_BYTES_PER_TOKEN if agent is CODEX else cap,
        output_characters=characters,
    )


def _can_be_set(cap: Change, agent: Agent) -> bool:
    """The replay cuts every tool's output, so one setting of the client must govern all that it cuts."""
    if "other" in cap.output or not 0 < (cap.output_characters or 0) < _USUAL_SHELL_LIMIT:
        return False
    if agent is CLAUDE_CODE:
        return len(cap.output) == 1
    return agent is CODEX or cap.output == {"shell"}
