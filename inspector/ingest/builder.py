"""The one way into a recorded trace.

A reader says what each call's window held. The builder owns everything that follows from that: numbering, sizes that
add up to the reported total, which call a result answers, and what was evicted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple, force_setattr, replace

from inspector.ingest.alignment import Alignment, align
from inspector.ingest.call_ids import CallIndex, compare_by_call
from inspector.ingest.chunks.results import quoted_in
from inspector.ingest.difference import Difference, compare
from inspector.ingest.evictions import ListedEviction, find_summary, unlisted_evictions
from inspector.ingest.said.blocks import BlockListener
from inspector.ingest.sizing import Sizer
from inspector.ingest.thread_window import Step, ThreadWindow
from inspector.ingest.tools.activity import FileActivity, stated_folder
from inspector.ingest.unseen_loss import LossWatch
from inspector.model.blocks import CONVERSATION_LANES, Block, missing_head
from inspector.model.calls import ModelCall, Usage
from inspector.model.split_rule import SplitRule
from inspector.model.tokens import Tokenizer, count
from inspector.model.trace import Skipped, Trace
from inspector.model.turns import Basis, Eviction, Thread, Turn

if TYPE_CHECKING:
    from tiktoken import Encoding

Locate = Callable[[int, Block], Block]
"""Given a position and the block there, returns the block with its `line` and `message` set."""

_CONTENT = attrgetter("content")


class _RecordedThread(ThreadWindow):
    def __init__(self, thread: Thread) -> None:
        super().__init__(thread)
        self.sizer = Sizer()
        self.files = FileActivity()
        self.calls = CallIndex()
        self.losses = LossWatch()
        self.listed_tokens: dict[int, int] = {}
        """What the last turn listed as evicted from the conversation, by content key."""


class Builder:
    def __init__(self, tokenizer: Tokenizer, path: Path | None = None, split_rules: Sequence[SplitRule] = ()) -> None:
        self.split_rules = split_rules
        """The user's own, for the readers of what a program sent."""
        self.trace = Trace()
        self.path = path
        """The trace's main file, without the ending of an archive."""
        self.has_copied_calls = False
        """The file holds calls that were made elsewhere, and so are no turns."""
        self.must_read_again = False
        """A reader sets this when a file that is being followed gains something that should have been read earlier."""
        self._tokenizer = tokenizer
        self._threads: dict[str, _RecordedThread] = {}
        self._numbered = 0
        self._listener = BlockListener()

    def open_thread(self, name: str, *, own_file: bool = False) -> None:
        """Needed only for a sub-agent's thread that counts by itself. Others open with their first turn."""
        if name not in self._threads:
            self._threads[name] = _RecordedThread(Thread(name=name, own_file=own_file))

    def skip(self, line: int | None, reason: str) -> None:
        """Tell the user of something in the file that could not be used."""
        self.trace.skipped.append(Skipped(line, reason))

    def add_appended(
        self, call: ModelCall, thread: str, blocks: Sequence[Block], *, listed: Sequence[ListedEviction] = ()
    ) -> Turn:
        """Add a turn whose window is the thread's last one and then `blocks`. It costs only what is new."""
        state = self._thread(thread)
        if not state.blocks or self._must_refit(state, call):
            return self.add_whole(call, thread, [*state.blocks, *blocks], listed=listed)
        arrived = [self._arrived(state, block) for block in blocks]
        return self._publish(state, call, self._extend(state, call, arrived), listed)

    def add_whole(
        self,
        call: ModelCall,
        thread: str,
        blocks: Sequence[Block],
        *,
        after: int = 0,
        listed: Sequence[ListedEviction] = (),
        locate: Locate | None = None,
    ) -> Turn:
        """Add a turn whose window is `blocks`. What the last window held already stays the occurrence that it was.

        With `after`, that many of the last window's leading blocks come first, and are not compared.
        A reader that parses a repeated message only once gives `locate`, which is asked about new blocks alone.
        """
        state = self._thread(thread)
        if call.usage and not blocks and not after:
            blocks = [missing_head("content not captured", owner=str(len(self.trace.turns)))]
            locate = None
        if state.last is None:
            if locate:
                blocks = [locate(position, block) for position, block in enumerate(blocks)]
            if not self.trace.facts.cwd:
                self.trace.learn(cwd=stated_folder(blocks))
            arrived = [self._arrived(state, block) for block in blocks]
            return self._publish(state, call, self._extend(state, call, arrived), listed)
        old = list(map(_CONTENT, state.blocks[after:]))
        new = list(map(_CONTENT, blocks))
        if state.blocks and new[: len(old)] == old and not self._must_refit(state, call):
            # Most calls only append, which needs no comparison.
            start = len(state.blocks)
            window = [*state.blocks, *blocks[len(old) :]]
            self._take_in(state, window, range(start, len(window)), locate)
            return self._publish(state, call, self._extend(state, call, window[start:]), listed)
        window = state.blocks[:after]
        window += blocks
        return self._add_aligned(state, call, window, align(old, new, after=after), listed=listed, locate=locate)

    def add_under_new_head(
        self, call: ModelCall, thread: str, blocks: Sequence[Block], *, head: Sequence[Block], replaced: int
    ) -> Turn:
        """Like `add_appended`, but `head` takes the place of the window's first `replaced` blocks."""
        state = self._thread(thread)
        rest = len(state.blocks) - replaced
        alignment = align(list(map(_CONTENT, state.blocks[:replaced])), list(map(_CONTENT, head)))
        alignment.kept.append((replaced, len(head), rest))
        window = [*head, *state.blocks[replaced:], *blocks]
        alignment.gaps.append((range(len(state.blocks), len(state.blocks)), range(len(head) + rest, len(window))))
        return self._add_aligned(state, call, window, alignment)

    def _add_aligned(
        self,
        state: _RecordedThread,
        call: ModelCall,
        window: list[Block],
        alignment: Alignment,
        *,
        listed: Sequence[ListedEviction] = (),
        locate: Locate | None = None,
    ) -> Turn:
        """`window` is changed, and kept."""
        difference = compare(state.window, window, alignment)
        if state.calls.may_confuse_results(difference, state.blocks, window):
            difference = compare_by_call(state.window, state.blocks, window)
        self._put_in_occurrences(state, window, difference, locate)
        summary_at = None if call.rewound else find_summary(difference, window)
        if summary_at is not None:
            window[summary_at] = replace(window[summary_at], kind="summary")
            call = replace(call, compacted=True)
        return self._publish(state, call, self._rearrange(state, call, window, difference), listed)

    @staticmethod
    def complete_reply(turn: Turn, reply: Sequence[Block], output_tokens: int | None) -> None:
        """Some clients write a reply in pieces. Waiting for the last would keep the newest turn off the screen."""
        force_setattr(turn, "reply", tuple(reply))
        if turn.usage and output_tokens and output_tokens > (turn.usage.output or 0):
            force_setattr(turn, "usage", replace(turn.usage, output=output_tokens))

    def bill_to(self, turn: Turn, side_calls: Sequence[Usage]) -> None:
        """Add calls that were paid for and are no turns, such as a summary's, to a turn."""
        usage = turn.usage
        assert usage, "only a turn with usage has a bill"
        force_setattr(turn, "usage", replace(usage, billed=(*side_calls, *(usage.billed or (usage,)))))
        if turn is not self._threads[turn.thread.name].last:
            self.trace.corrected.append(turn)  # The analyses look again only at a thread's newest turn.

    def correct_usage(self, turn: Turn, usage: Usage) -> None:
        """For counts that a file gives only later. The size of the prompt must stay as it is."""
        if usage != turn.usage:
            force_setattr(turn, "usage", usage)
            self.trace.corrected.append(turn)

    def _thread(self, name: str) -> _RecordedThread:
        if name not in self._threads:
            self.open_thread(name)
        return self._threads[name]

    def _encoding(self, call: ModelCall) -> Encoding | None:
        encoding = self._tokenizer.for_model(call.model)
        if encoding and encoding.name != self.trace.facts.tokenizer:
            self.trace.learn(tokenizer=encoding.name)
        return encoding

    @staticmethod
    def _must_refit(state: _RecordedThread, call: ModelCall) -> bool:
        """Sizes that were never fitted cannot carry over into a reported total."""
        return call.window_usage is not None and not state.sizer.fitted

    def _extend(self, state: _RecordedThread, call: ModelCall, new: Sequence[Block]) -> Step:
        window = state.window
        encoding = self._encoding(call)
        sizes = state.sizer.sizes(
            new, encoding, model=call.model, usage=call.window_usage, carried=window.tokens, around=window
        )
        return state.extend(new, sizes)

    def _rearrange(self, state: _RecordedThread, call: ModelCall, window: list[Block], difference: Difference) -> Step:
        encoding = self._encoding(call)
        if self._must_refit(state, call):
            sizes = state.sizer.sizes(window, encoding, model=call.model, usage=call.window_usage)
            return state.rearrange(window, difference, dict(enumerate(sizes)), all_resized=True)
        changed = state.sizer.changed_sizes(
            window, difference, encoding, model=call.model, usage=call.window_usage, before=state.window
        )
        return state.rearrange(window, difference, changed)

    def _put_in_occurrences(
        self, state: _RecordedThread, window: list[Block], difference: Difference, locate: Locate | None
    ) -> None:
        """Wherever content was carried over, the new window gets the old occurrence."""
        for old_start, start, length in difference.kept:
            window[start : start + length] = state.blocks[old_start : old_start + length]
        for old, position in difference.moved:
            if window[position].content is old.block.content:
                window[position] = old.block
            else:
                # The same text was declared anew, with another lane or priority.
                block = locate(position, window[position]) if locate else window[position]
                window[position] = replace(block, call=old.block.call, file_events=old.block.file_events)
        self._take_in(state, window, difference.added, locate)

    def _take_in(
        self, state: _RecordedThread, window: list[Block], added: Iterable[int], locate: Locate | None
    ) -> None:
        """Complete the new blocks at these positions, in place."""
        for position in added:
            block = locate(position, window[position]) if locate else window[position]
            window[position] = self._arrived(state, block, window, position)

    def _arrived(self, state: _RecordedThread, block: Block, window: Sequence[Block] = (), position: int = 0) -> Block:
        """A new block, tied to its call if it is a result. One that is not simply appended comes with its place."""
        tool_call = state.calls.add(block, window, position)
        if tool_call is None:
            return block
        shell_folder = state.last.cwd if state.last else None
        events = state.files.events_of(tool_call, block, cwd=self.trace.facts.cwd, shell_folder=shell_folder)
        quoted = () if events or block.source else block.quoted or quoted_in(block, tool_call)
        return replace(block, call=tool_call, file_events=events, quoted=quoted)

    def _publish(self, state: _RecordedThread, call: ModelCall, step: Step, listed: Sequence[ListedEviction]) -> Turn:
        if usage := call.window_usage:
            step = step.fitted_to(usage.input)
        if call.said is None:
            # Later on, what a trace lists as evicted has been heard in an earlier window.
            never_sent = () if state.last else [each.block for each in listed]
            call = replace(call, said=self._listener.hear(call, state.last, step.change, never_sent))
        tools_end, head_end = state.head_ends(step.change)
        turn = Turn(
            *astuple(call),
            index=len(self.trace.turns),
            number=self._next_number(state),
            thread=state.thread,
            parent=state.last,
            window=step.window,
            change=step.change,
            basis=self._basis(state, call, step),
            task=state.task(step.change),
            tools_end=tools_end,
            head_end=head_end,
        )
        if listed or step.change.removed or state.listed_tokens:
            evicted = self._sized(state, turn, listed)
            if turn.parent:
                evicted += unlisted_evictions(turn, turn.parent, listed)
            turn = replace(turn, evicted=evicted)
        state.losses.follow(turn, has_listed_evictions=bool(listed))
        if outlier := state.losses.false_alarm(turn):
            self.trace.withdraw_unseen_loss(outlier)
        if loss := state.losses.loss(turn):
            # Set in place, because the watch knows this turn by object. Nobody else has it yet.
            force_setattr(turn, "evicted", [*turn.evicted, loss])
        state.last = turn
        self.trace.add(turn)
        return turn

    def _next_number(self, state: _RecordedThread) -> int:
        if state.thread.own_file:
            return state.last.number + 1 if state.last else 1
        self._numbered += 1
        return self._numbered

    def _basis(self, state: _RecordedThread, call: ModelCall, step: Step) -> Basis:
        if call.window_usage:
            return "reported"
        if state.sizer.fitted or (state.last and state.last.basis != "counted"):
            return "estimated"
        if self._encoding(call) or all(placed.block.tokens is not None for placed in step.change.added):
            return "counted"
        return "estimated"

    def _sized(self, state: _RecordedThread, turn: Turn, listed: Sequence[ListedEviction]) -> list[Eviction]:
        """The listed evictions, each with the tokens that it newly loses."""
        held = {placed.block.key: placed.tokens for placed in turn.change.removed} if listed else {}
        listed_before = state.listed_tokens
        state.listed_tokens = {}
        evictions = []
        for each in listed:
            block = each.block
            tokens = each.tokens
            if tokens is None:
                tokens = held.get(block.key) or count(block, self._encoding(turn), turn.model)
            if block.lane in CONVERSATION_LANES:
                # An agent that offers its whole history on every turn lists the same loss again each time.
                state.listed_tokens[block.key] = tokens
                tokens -= listed_before.get(block.key, 0)
            if tokens > 0 or block.key not in listed_before:
                evictions.append(each.sized(tokens))
        return evictions
