"""What a coding agent's compaction leaves behind, learnt from a session's own or else from defaults."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Protocol

from msgspec import Struct

from inspector.analysis.decisions.compactions import SOON
from inspector.model.agents import Agent
from inspector.model.blocks import Block, Placed
from inspector.model.file_events import FileRead
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn

# The median of Claude Code's. It also stands for summaries that are encrypted, and so have no size of their own.
USUAL_SUMMARY = 2_900


class Sized(Protocol):
    @property
    def block(self) -> Block: ...
    @property
    def tokens(self) -> int: ...


class Aftermath(Struct, frozen=True, kw_only=True):
    """The tokens that take the place of the conversation."""

    summary: int
    restored: int
    """What the client pastes in beside the summary, such as recent files and its plan."""
    read_again: int
    """Files that the agent then reads for a second time."""


# Medians of real sessions, from benchmarks/compaction_accuracy.py.
DEFAULTS = {
    "claude-code": Aftermath(summary=USUAL_SUMMARY, restored=9_700, read_again=2_400),
    "codex": Aftermath(summary=USUAL_SUMMARY, restored=4_400, read_again=8_300),
}
# For the other agents. They paste nothing in, and the rest is Claude Code's.
_UNMEASURED = Aftermath(summary=USUAL_SUMMARY, restored=0, read_again=2_400)


def aftermath_in(trace: TraceSnapshot, agent: Agent) -> Aftermath:
    return typical(list(own_aftermaths(trace, agent))) or DEFAULTS.get(agent.key, _UNMEASURED)


def typical(aftermaths: Sequence[Aftermath]) -> Aftermath | None:
    if not aftermaths:
        return None
    return Aftermath(
        summary=round(median(each.summary for each in aftermaths)),
        restored=round(median(each.restored for each in aftermaths)),
        read_again=round(median(each.read_again for each in aftermaths)),
    )


def own_aftermaths(trace: TraceSnapshot, agent: Agent) -> Iterator[Aftermath]:
    for thread in trace.threads.values():
        for place, turn in enumerate(thread.turns):
            if turn.compacted and turn.parent:
                yield _aftermath(agent, turn.parent, turn, thread.turns[place + 1 : place + 1 + SOON])


def _aftermath(agent: Agent, before: Turn, after: Turn, following: Sequence[Turn]) -> Aftermath:
    window = list(before.window)
    kept = sum(window[position].tokens for position in survivors(agent, window))
    said_since = sum(placed.tokens for placed in new_conversation(after))
    left = max(after.tokens - kept - said_since, 0)
    summary = after.summary.tokens if after.summary else 0
    summary = min(summary or USUAL_SUMMARY, left)
    paths = paths_read(placed.block for placed in after.change.removed)
    read_again = sum(placed.tokens for turn in following for placed in first_reads(turn.change.added, paths))
    return Aftermath(summary=summary, restored=left - summary, read_again=read_again)


def survivors(agent: Agent, window: Sequence[Sized]) -> set[int]:
    """The positions that this agent's compaction leaves alone, apart from a prompt that is not yet answered."""
    kept = _always_kept(window)
    prompts = [position for position, each in enumerate(window) if each.block.kind == "prompt"]
    kept.update(_newest(window, prompts, agent.keeps_prompts))
    room = agent.keeps_recent
    if agent.keeps_share:
        conversation = sum(each.tokens for position, each in enumerate(window) if position not in kept)
        room = round(agent.keeps_share * conversation)
    kept.update(_recent_end(window, room))
    return {position for position in kept if window[position].block.kind != "summary"}


def _always_kept(window: Sequence[Sized]) -> set[int]:
    """The head, and tools, memory and pinned blocks wherever they stand."""
    kept = set()
    in_head = True
    for position, each in enumerate(window):
        block = each.block
        in_head = in_head and (block.lane in ("tools", "system") or block.role == "system")
        if in_head or block.lane in ("tools", "memory") or block.pinned:
            kept.add(position)
    return kept


def _recent_end(window: Sequence[Sized], room: int) -> list[int]:
    """As much of the window's end as fits, less the results whose calls do not."""
    recent = {position: window[position].block for position in _newest(window, range(len(window)), room)}
    calls = {block.call_id for block in recent.values() if block.kind == "call"}
    return [position for position, block in recent.items() if block.kind != "result" or block.call_id in calls]


def _newest(window: Sequence[Sized], positions: Sequence[int], room: int) -> list[int]:
    """As many of the last of these as fit."""
    fitting = []
    for position in reversed(positions):
        room -= window[position].tokens
        if room <= 0:
            break
        fitting.append(position)
    return fitting


def new_conversation(compacted: Turn) -> list[Placed]:
    """What a turn would have added even without its compaction."""
    said = ("prompt", "media", "reply", "thinking", "call", "result")
    return [placed for placed in compacted.change.added if placed.block.kind in said]


def paths_read(blocks: Iterable[Block]) -> set[str]:
    return {event.path for block in blocks for event in block.file_events if isinstance(event, FileRead)}


def reads_a_file(block: Block) -> bool:
    return bool(block.file_events and paths_read([block]))


def first_reads(arrivals: Iterable[Sized], paths: set[str]) -> list[Sized]:
    """The results that read one of `paths`. Each path is taken out of that set once it has been read."""
    found = []
    for each in arrivals:
        if each.block.file_events and (read := paths_read([each.block]) & paths):
            paths -= read
            found.append(each)
    return found
