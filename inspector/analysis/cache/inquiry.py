"""Finding the cause of one real miss. A cause must fit what was read; failing that, the miss is unexplained."""

from __future__ import annotations

from bisect import bisect_right

from inspector.analysis.cache.model import LONG_TTL, lowest_reachable
from inspector.analysis.cache.prefix import Break, Cause, edit_break
from inspector.analysis.cache.verdict import Verdict
from inspector.model.blocks import Placed
from inspector.model.trace import Turn
from inspector.text import duration, one_line, short

_PROVIDER_REASONS: dict[str, tuple[Cause, ...]] = {
    "model_changed": ("model-changed",),
    "system_changed": ("system-changed", "volatile-text", "source-changed"),
    "tools_changed": ("tools-changed", "tool-order", "key-order", "volatile-text"),
    "context_compacted": ("compaction",),
    "context_edited": ("history-rewritten", "compaction"),
    **dict.fromkeys(
        ("messages_changed", "input_changed"),
        (
            "history-rewritten",
            "history-trimmed",
            "compaction",
            "volatile-text",
            "source-changed",
            "key-order",
            "system-changed",
        ),
    ),
    **dict.fromkeys(
        (
            "prompt_cache_key_changed",
            "text_format_changed",
            "reasoning_effort_changed",
            "verbosity_changed",
            "service_tier_changed",
        ),
        ("setting-changed",),
    ),
}
# A loss this small is the frame around the last message, or counting error.
NOISE = 64
_EARLIEST_EXPIRY = 300
ON_CHANGING_TEXT = "The breakpoint sits on text that changes, so nothing was stored at the end of the stable part"


class Inquiry:
    """Tries the explanations for one real loss, most certain first. Each must fit what was read."""

    def __init__(self, verdict: Verdict, before: Verdict, diff: Break | None, reusable: int) -> None:
        self.verdict, self.before, self.diff, self.reusable = verdict, before, diff, reusable
        self.turn, self.rule = verdict.turn, verdict.prediction.scope.rule
        self.read = verdict.read
        # How far a read may fall short of the prediction before the gap needs a cause of its own.
        self.slack = max(self.turn.tokens * 0.15, 1000) if self.rule.best_effort else max(self.turn.tokens * 0.02, 256)

    def conclude(self, cause: Cause, detail: str = "", where: Break | None = None) -> bool:
        self.verdict.cause, self.verdict.detail, self.verdict.where = cause, detail, where
        return True

    def settle(self, changed_settings: list[str]) -> None:
        _ = (
            self._provider_said()
            or self._too_short()
            or self._timed_out()
            or self._switched(changed_settings)
            or self._content_changed()
            or self._breakpoints()
            or self._thinking_dropped()
            or self._unexplained()
        )

    def _provider_said(self) -> bool:
        causes = _PROVIDER_REASONS.get(self.turn.miss_reason or "")
        if not causes:
            return False
        if self.diff and self.diff.cause in causes:
            return self.conclude(self.diff.cause, where=self.diff)
        cleared = self.turn.miss_reason == "context_edited"
        return self.conclude(
            causes[0], "Old content was cleared" if cleared else f"The provider reports {self.turn.miss_reason}"
        )

    def _switched(self, changed: list[str]) -> bool:
        turn, earlier = self.turn, self.before.turn
        if turn.model != earlier.model and None in (turn.model, earlier.model):
            return False
        if turn.model != earlier.model:
            return self.conclude("model-changed", f"It went from {earlier.model} to {turn.model}")
        stored = min(cached_total(earlier) or self.reusable, self.reusable)
        if not changed or self.read >= (self.verdict.prediction.read + stored) / 2:
            return False
        if changed == ["billing header"] and turn.tools_end < min(len(turn.window), len(earlier.window)):
            where = edit_break(
                earlier.window[earlier.tools_end],
                turn.window[turn.tools_end],
                turn.window.tokens_before(turn.tools_end),
            )
            return self.conclude("volatile-text", "billing header", where._replace(volatile="id"))
        changes = (
            f"{name}: {one_line(earlier.settings.get(name, 'default'), 30)} to "
            f"{one_line(turn.settings.get(name, 'default'), 30)}"
            for name in changed
        )
        return self.conclude("setting-changed", "; ".join(changes))

    def _too_short(self) -> bool:
        """True also where the prompt is too short and nobody asked for caching: then there is nothing to say."""
        earlier, marks = self.before.turn, self.before.prediction.marks
        stored = earlier.window.tokens_before(marks[-1].end) if marks else earlier.tokens
        if self.read or stored >= self.before.prediction.scope.rule.minimum or cached_total(earlier):
            return False
        if marks and earlier.tokens >= self.rule.minimum * 2 and stored * 2 < self.rule.minimum:
            return False
        if self.verdict.reported is None and self.diff and self.diff.disturbs:
            return False
        if earlier.marks or (self.verdict.reported is not None and self.rule.name != "anthropic"):
            self.conclude(
                "below-minimum", f"It has {stored:,} tokens, where {earlier.model} needs {self.rule.minimum:,}"
            )
        return True

    def _timed_out(self) -> bool:
        if not expired(self.verdict, self.before) or (
            self.rule.by_breakpoint and self.before.turn.marks is not None and not self.before.prediction.marks
        ):
            return False
        reached = self.diff.tokens if self.diff and self.diff.disturbs else self.reusable
        if (
            self.verdict.reported is not None
            and self.read >= reached - (self.slack if self.rule.best_effort else 0)
            and self.read
        ):
            return False
        gap = (self.turn.time or 0) - (self.before.turn.time or 0)
        return self.conclude(
            "expired",
            f"The thread was idle for {duration(gap)}; entries last {duration(self.before.prediction.ttl or 0)}",
        )

    def _content_changed(self) -> bool:
        diff, predicted = self.diff, self.verdict.prediction.read
        if diff is None or diff.cause is None:
            return False
        if not diff.disturbs and (diff.cause != "history-rewritten" or predicted >= diff.tokens - NOISE):
            return False
        if self.read > (diff.tokens + self.reusable) / 2 and self.read > predicted:
            return True  # The read went past the change, so it was harmless.
        if predicted - self.read > max(self.slack, self.reusable - predicted):
            return False
        if (
            self.rule.by_breakpoint
            and self.turn.marks is not None
            and not self.verdict.prediction.marks
            and not diff.volatile
        ):
            return False
        return self.conclude(diff.cause, where=diff)

    def _breakpoints(self) -> bool:
        turn, prediction = self.turn, self.verdict.prediction
        if not self.rule.by_breakpoint:
            return False
        if turn.marks is None:
            unmarked = not self.rule.implicit and cached_total(turn) == 0 == cached_total(self.before.turn)
            return unmarked and self.conclude("no-breakpoint", "The provider neither read nor wrote")
        if prediction.read >= self.reusable - NOISE or self.read > (prediction.read + self.reusable) / 2:
            return False
        marks, earlier = prediction.marks, self.before.prediction.marks
        if not marks or not earlier:
            return not self.read and self.conclude("no-breakpoint")
        shared = turn.change.shared
        if earlier[-1].end > shared:
            return not turn.rewound and self.conclude("breakpoint-misplaced", ON_CHANGING_TEXT, self.diff)
        if prediction.read - self.read > self.slack:
            return False
        if marks[-1].end <= earlier[-1].end:
            if turn.window.tokens_before(shared) - turn.window.tokens_before(marks[-1].end) <= NOISE * 2:
                return False
            detail = "The last breakpoint does not move, so what follows it is paid in full on every turn"
            return self.conclude("breakpoint-misplaced", detail, at_block(turn, marks[-1].end))
        nearest = next(mark.end for mark in marks if mark.end >= earlier[-1].end)
        if earlier[-1].end < lowest_reachable(turn, nearest, self.rule):
            detail = f"{nearest - earlier[-1].end} blocks were added, and a breakpoint looks back {self.rule.look_back}"
            return self.conclude("look-back", detail, at_block(turn, earlier[-1].end))
        return False

    def _thinking_dropped(self) -> bool:
        turn, earlier = self.turn, self.before.turn
        new_question = turn.task and turn.task[-1] >= turn.change.shared
        if not (self.rule.drops_thinking and new_question) or "keeps thinking" in turn.settings:
            return False
        since = turn.window.placed(earlier.task[-1] if earlier.task else 0, turn.change.shared)
        first = next((placed for placed in since if placed.block.kind == "thinking"), None)
        if first is None or self.verdict.prediction.read - self.read <= self.slack:
            return False
        where = at_block(turn, first.position)
        fits = abs(self.read - where.tokens) <= max(self.slack, turn.tokens * 0.05)
        return fits and self.conclude(
            "history-rewritten", f"{turn.model} drops earlier thinking at each new user message", where
        )

    def _unexplained(self) -> bool:
        turn, predicted = self.turn, self.verdict.prediction.read
        expected = (
            self.reusable
            if cached_total(self.before.turn) == 0 and self.before.prediction.marks
            else min(predicted, self.reusable)
        )
        if self.verdict.reported is None or expected - self.read <= self.slack:
            return False
        position = bisect_right(range(len(turn.window)), self.read, key=turn.window.tokens_before) - 1
        suspects = []
        if turn.rebuilt:
            suspects.append("a change in the system text, tools or settings, which the file does not hold")
        idle = (turn.time or 0) - (self.before.turn.time or 0)
        if turn.time is None or self.rule.ttl is None or (self.rule.best_effort and idle > _EARLIEST_EXPIRY):
            suspects.append("expiry")
        if self.rule.name == "anthropic" and any(placed.block.unseen for placed in turn.change.added):
            suspects.append("the new image, if it is the first")
        if self.before.prediction.marks and cached_total(self.before.turn) == 0:
            suspects.append("an adapter that strips breakpoints")
        if self.rule.best_effort:
            suspects.append("the provider, whose cache is best effort")
        if not turn.rebuilt:
            suspects.append("another account or route, or a gateway or chat template that rewrites the request")
        detail = f"The read stopped at {short(self.read)} of {short(expected)}. Suspects: {'; '.join(suspects)}"
        return self.conclude("unexplained", detail, at_block(turn, position))


def at_block(turn: Turn, position: int) -> Break:
    placed: Placed = turn.window[max(min(position, len(turn.window) - 1), 0)]
    return Break(placed.position, placed.block, turn.window.tokens_before(placed.position))


def cached_total(turn: Turn) -> int | None:
    return turn.usage.cached if turn.usage else None


def expired(verdict: Verdict, before: Verdict) -> bool:
    now, then, ttl = verdict.turn.time, before.turn.time, before.prediction.ttl
    if before.turn.usage and before.turn.usage.long_write and before.turn.marks is None:
        ttl = max(ttl or 0, LONG_TTL)
    return now is not None and then is not None and ttl is not None and now - then > ttl
