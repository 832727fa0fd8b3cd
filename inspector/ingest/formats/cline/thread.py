"""The calls in one document, taken up from version to version. A sub-agent has a document of its own."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.formats.cline import messages
from inspector.ingest.formats.cline.compaction import Compaction, CompactionFile
from inspector.ingest.formats.cline.outdated_reads import OutdatedReads
from inspector.ingest.formats.cline.read_limit import read_limit
from inspector.ingest.formats.message_list import HEAD_NOT_IN_FILE, MessageList
from inspector.ingest.formats.timing import latency_of
from inspector.ingest.json_values import Json, RecordError, as_dict, as_list, as_name, as_text, as_time, encode, objects
from inspector.model.blocks import Block, missing_head, on_line
from inspector.model.calls import ModelCall, Usage
from inspector.model.turns import Turn

_PAID_WITH_ITS_RUN = Usage(input=0, output=0, is_sum=True)


class SessionThread:
    def __init__(self, builder: Builder, name: str, *, own_file: bool, compaction_path: Path | None) -> None:
        self._builder = builder
        self._name = name
        self._sent = MessageList(builder, name, own_file=own_file)
        self._factory = BlockFactory()
        self._compactions = CompactionFile(compaction_path) if compaction_path else None
        self._is_compacted = False
        self._reads = OutdatedReads()
        self._read_limit = messages.LONGEST_FILE
        self._session_id: str | None = None
        self._marks: list[int] = []
        """One for each message that has been read, to know it by in the document's next version."""
        self._last_time: float | None = None
        self._run: list[Turn] = []
        """The calls since the last prompt."""

    def goes_on_in(self, document: Json) -> bool:
        """Whether this is the same session, and still holds every call that has been read."""
        listed = _sent_messages(as_list(document.get("messages")))
        is_same_session = self._session_id in (None, as_text(document.get("sessionId")))
        return is_same_session and list(map(_mark, listed[: len(self._marks)])) == self._marks

    def feed(self, document: Json, line: int | None) -> None:
        listed = _sent_messages(objects(document.get("messages"), "a session's messages"))
        if not self.goes_on_in(document):
            raise RecordError("a second session; put it in a file of its own")
        self._session_id = as_text(document.get("sessionId"))
        # Only the latest system prompt is kept, and the calls that have been read were not sent that.
        if not self._marks:
            self._take_header(document, line)
        limit = read_limit(document, listed)
        if self._marks and limit != self._read_limit:
            self._builder.must_read_again = True
        self._read_limit = limit
        self.look_for_compaction()
        compaction = self._compactions.latest if self._compactions else None
        # What follows the last reply has not been sent, and may still change.
        end = max((place + 1 for place, each in enumerate(listed) if each.get("role") == "assistant"), default=0)
        for place in range(len(self._marks), end):
            if compaction and place == compaction.replaced and compaction.fits(listed):
                self._compact(compaction, line)
            self._marks.append(_mark(listed[place]))
            self._take(str(place), listed[place], line, may_be_a_call=True)

    def _take_header(self, document: Json, line: int | None) -> None:
        self._sent.is_delegated |= document.get("agent") != "lead"
        system = on_line(self._factory.text("system", as_text(document.get("system_prompt"))), line)
        lacking = "tools and rules (not in the file)" if system else HEAD_NOT_IN_FILE
        self._sent.set_head([missing_head(lacking, self._name), *system])

    def _compact(self, compaction: Compaction, line: int | None) -> None:
        self._is_compacted = True
        self._sent.keep(())
        self._reads.start_over()
        for place, message in enumerate(compaction.messages):
            self._take(f"kept {place}", message, line, may_be_a_call=False)

    def _take(self, key: str, message: Json, line: int | None, *, may_be_a_call: bool) -> None:
        try:
            self._reads.follow(key, message, self._read_limit)
            blocks = self._blocks(message, line)
        except RecordError as error:
            self._builder.skip(line, str(error))
            return
        if may_be_a_call:
            if message["role"] == "assistant":
                self._add_turn(message, blocks, line)
            elif any(block.kind == "prompt" for block in blocks):
                self._run = []
            self._last_time = as_time(message.get("ts"))
        self._sent.put(key, blocks)

    def _blocks(self, message: Json, line: int | None) -> list[Block]:
        return on_line(messages.message_blocks(self._factory, message, self._read_limit), line)

    def _add_turn(self, message: Json, reply: Sequence[Block], line: int | None) -> None:
        for key, blanked in self._reads.blank().items():
            self._sent.put(key, self._blocks(blanked, line))
        model = as_dict(message.get("modelInfo"))
        answered = as_time(message.get("ts"))
        call = ModelCall(
            line=line,
            time=self._last_time or answered,
            latency=latency_of(self._last_time, answered),
            model=as_name(model.get("id")),
            upstream=as_name(model.get("provider")),
            rebuilt=True,
            compacted=self._is_compacted,
            usage=self._usage(message, reply),
            reply=reply,
        )
        self._is_compacted = False
        self._run.append(self._sent.add_turn(call))

    def _usage(self, message: Json, reply: Sequence[Block]) -> Usage | None:
        """Where no call of a run has counts of its own, the client puts the run's totals on the last."""
        usage = messages.usage_of(message)
        ends_run = all(block.kind != "call" for block in reply)
        if not (usage and ends_run and self._run) or any(turn.usage for turn in self._run):
            return usage
        for turn in self._run:
            self._builder.correct_usage(turn, _PAID_WITH_ITS_RUN)
        return replace(usage, is_sum=True)

    def look_for_compaction(self) -> None:
        file = self._compactions
        if file and file.refresh() and file.latest and file.latest.replaced < len(self._marks):
            self._builder.must_read_again = True  # It was written after a call that it applies to.

    def tell_of_unusable_compaction(self) -> None:
        file = self._compactions
        if file and file.fault:
            self._builder.skip(None, f"{file.name}: {file.fault}")
            file.fault = None


def _sent_messages(listed: Sequence[object]) -> list[Json]:
    return [each for each in map(as_dict, listed) if not as_dict(each.get("metadata")).get("displayOnly")]


def _mark(message: Json) -> int:
    """Ids and the wrapping of prompts change from one version to the next, but replies do not."""
    if message.get("role") != "assistant":
        return 0
    return xxh3_64_intdigest(encode([message.get("content"), message.get("metrics")]))
