"""Savings over many sessions. A setting holds for all of an agent's sessions, so its gain is net of its losses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.index.jobs import Answer, Job, Kind, failure_in
from inspector.index.packing import unpacked
from inspector.index.records import Failure
from inspector.index.sessions import Index
from inspector.index.totals import Counted, Totals
from inspector.index.trials import Trial, Trials
from inspector.model.agents import Agent
from inspector.present.figures import about, dollars, percent, plural
from inspector.present.savings import WordedSaving, name_of_change, options_of, word_saving
from inspector.simulation.levers import Change
from inspector.simulation.savings import Saving, mildest, pays

_SAME_PAUSES = "Assumes that later sessions pause as these did."


class Replayed(Struct, frozen=True, kw_only=True):
    session: Counted
    reader: Agent | None = None
    trials: Sequence[Trial] = ()
    failure: Failure | None = None


class Part(Struct, frozen=True, kw_only=True):
    """What a change does to one session."""

    session: Counted
    usd: float
    """Below 0 for a loss."""
    options: list[str]
    """With these, `inspector simulate` shows it."""


class NetSaving(Struct, frozen=True, kw_only=True):
    name: str
    """For a list, as in "Compacting at 200k"."""
    worded: WordedSaving
    """Its options are those for the first of the parts."""
    agent: str | None
    spread: str
    """A sentence on where it wins and loses."""
    parts: Sequence[Part]
    """The best first."""


class Savings(Struct, frozen=True, kw_only=True):
    paying: Sequence[NetSaving]
    """The best first. Each was replayed by itself, so they do not add up."""
    not_paying: Sequence[NetSaving]
    """The cache lifetimes that were tried and are not worth it. For those, that is the answer."""
    not_replayed: Sequence[Replayed]


class _Setting(Struct, frozen=True, kw_only=True):
    """Something that a user can set, whatever its value."""

    reader: Agent | None
    lever: str
    fixes: tuple[str, ...]
    is_for_mcp: bool


_Tried = list[tuple[Counted, Trial]]


def jobs_for(totals: Totals, kinds: tuple[Kind, ...]) -> dict[Counted, Job]:
    """A cache fix that one builder's trace calls for is tried on them all."""
    called_for = tuple(sorted({fixes for session in totals.sessions for fixes in session.record.fixes}))
    return {
        session: Job(
            path=session.file.path,
            kinds=kinds,
            left_out=tuple(sorted(session.left_out)),
            fixes=called_for if session.record.is_builders else (),
        )
        for session in totals.sessions
    }


def answered(index: Index, jobs: dict[Counted, Job]) -> Iterator[tuple[Counted, Answer]]:
    by_path = {session.file.path: session for session in jobs}
    for file, answer in index.answers([(session.file, job) for session, job in jobs.items()]):
        yield by_path[file.path], answer


def replayed(index: Index, totals: Totals) -> Iterator[Replayed]:
    """One for each session: those that are kept at once, and the others as they come."""
    for session, answer in answered(index, jobs_for(totals, ("savings",))):
        yield replayed_in(session, answer)


def replayed_in(session: Counted, answer: Answer) -> Replayed:
    if "failure" in answer:
        return Replayed(session=session, failure=failure_in(answer))
    kept = unpacked(answer["savings"].content, Trials)
    return Replayed(session=session, reader=kept.reader, trials=kept.trials)


def net_savings(sessions: Iterable[Replayed]) -> Savings:
    in_order = sorted(sessions, key=lambda each: str(each.session.file.path))
    by_reader: dict[Agent | None, list[Counted]] = defaultdict(list)
    by_setting: dict[_Setting, dict[int, _Tried]] = defaultdict(lambda: defaultdict(list))
    for each in in_order:
        if not each.failure:
            by_reader[each.reader].append(each.session)
        for trial in each.trials:
            by_setting[_setting_of(trial.change, each.reader)][_value_of(trial.change)].append((each.session, trial))
    whole_bill = _bill([each.session for each in in_order])
    paying = []
    not_paying = []
    for setting, by_value in by_setting.items():
        own = by_reader[setting.reader]
        mildest_first = [by_value[value] for value in sorted(by_value, reverse=True)]
        nets = [(net, tried) for tried in mildest_first if (net := _net(tried, _bill(own)))]
        usual_call = _bill(own) / sum(session.sums.turns for session in own)
        if best := mildest([net for net, _ in nets if pays(net, usual_call)]):
            paying.append(_worded(best, by_value[_value_of(best.change)], setting.reader, whole_bill, does_pay=True))
        elif setting.lever == "lifetime":
            not_paying += [_worded(net, tried, setting.reader, whole_bill, does_pay=False) for net, tried in nets]
    return Savings(
        paying=sorted(paying, key=lambda saving: -saving.worded.usd),
        not_paying=sorted(not_paying, key=lambda saving: -saving.worded.usd),
        not_replayed=[each for each in in_order if each.failure],
    )


def _setting_of(change: Change, reader: Agent | None) -> _Setting:
    # Only Claude Code has a limit of its own for MCP tools.
    is_for_mcp = reader is not None and reader.key == "claude-code" and change.output == {"mcp"}
    return _Setting(reader=reader, lever=change.lever, fixes=change.what_if.fixes, is_for_mcp=is_for_mcp)


def _value_of(change: Change) -> int:
    """The larger, the milder."""
    return change.trigger or change.what_if.budget or change.what_if.max_result or 0


def _bill(sessions: Sequence[Counted]) -> float:
    return sum(session.sums.cost_usd or 0 for session in sessions)


def _net(tried: _Tried, bill: float) -> Saving | None:
    """None if some session could not work like that, or if most of those that feel it could not be measured."""
    savings = [trial.saving for _, trial in tried if trial.saving]
    if not all(trial.is_workable for _, trial in tried) or len(savings) * 2 < len(tried):
        return None
    usd = sum(saving.usd for saving in savings)
    return replace(
        max(savings, key=lambda saving: saving.usd),
        usd=usd,
        share=usd / bill,
        added_compactions=sum(saving.added_compactions for saving in savings),
        cut_results=sum(saving.cut_results for saving in savings),
        cut_tokens=sum(saving.cut_tokens for saving in savings),
        evicted_tokens=sum(saving.evicted_tokens for saving in savings),
    )


def _worded(net: Saving, tried: _Tried, reader: Agent | None, whole_bill: float, *, does_pay: bool) -> NetSaving:
    parts = [
        Part(session=session, usd=trial.saving.usd, options=options_of(trial.saving))
        for session, trial in tried
        if trial.saving
    ]
    parts.sort(key=lambda part: -part.usd)
    worded = replace(word_saving(net, reader), summary=_summary(net, reader, whole_bill, does_pay=does_pay))
    if net.assumes == "same-pauses":
        worded = replace(worded, assumes=_SAME_PAUSES)
    spread = _spread(parts, unmeasured=len(tried) - len(parts))
    name = name_of_change(net.change).capitalize()
    return NetSaving(name=name, worded=worded, agent=reader.name if reader else None, spread=spread, parts=parts)


def _summary(net: Saving, reader: Agent | None, whole_bill: float, *, does_pay: bool) -> str:
    name = name_of_change(net.change)
    subject = f"In {reader.name}, {name}" if reader else name[0].upper() + name[1:]
    amount = about(dollars(abs(net.usd)))
    share = percent(abs(net.usd) / whole_bill)
    if net.usd < 0:
        return f"{subject} would cost {amount} more ({share})."
    return f"{subject} would save {'' if does_pay else 'only '}{amount} ({share})."


def _spread(parts: Sequence[Part], *, unmeasured: int) -> str:
    gains = [part.usd for part in parts if part.usd > 0]
    losses = [-part.usd for part in parts if part.usd < 0]
    sentence = f"It wins {_in_sessions(gains)}, and loses {_in_sessions(losses)}."
    if unmeasured:
        sentence += f" It would also touch {plural(unmeasured, 'session')} where that cannot be measured."
    return sentence


def _in_sessions(amounts: Sequence[float]) -> str:
    return f"{about(dollars(sum(amounts)))} in {plural(len(amounts), 'session')}" if amounts else "in none"
