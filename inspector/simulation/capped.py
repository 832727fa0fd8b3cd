"""Replaying recorded turns with every tool result cut to a limit as it arrives."""

from msgspec.structs import replace

from inspector.assembly.candidates import can_be_cut, cut_block
from inspector.assembly.policy import OVER_THE_CAP
from inspector.model.trace import TraceFacts
from inspector.model.turns import Eviction, Thread, Turn
from inspector.simulation.mirror import Mirror
from inspector.simulation.replay_builder import ReplayBuilder


class CappedReplay:
    def __init__(self, facts: TraceFacts, limit: int) -> None:
        self._limit = limit
        self._builder = ReplayBuilder(facts)
        self.trace = self._builder.trace
        self._mirrors: dict[Thread, Mirror] = {}

    def add(self, turn: Turn, recorded_budget: int | None) -> Turn:
        mirror = self._mirrors.get(turn.thread)
        if mirror is None:
            mirror = self._mirrors[turn.thread] = Mirror(self._builder)
        evicted = mirror.follow(turn)
        for slot in mirror.arrived:
            block = slot.block
            if slot.tokens > self._limit and block.kind == "result" and can_be_cut(block):
                lost = slot.tokens - self._limit
                # More room would not have kept it.
                evicted.append(
                    Eviction(
                        block=block,
                        lane=block.lane,
                        tokens=lost,
                        how="truncated",
                        reason=OVER_THE_CAP,
                        for_space=False,
                        declared=True,
                    )
                )
                mirror.cut(slot, cut_block(block, self._limit, slot.tokens), self._limit)
        capped = replace(mirror.draft(turn), evicted=evicted, compacted=turn.compacted)
        self._builder.publish(capped)
        return capped
