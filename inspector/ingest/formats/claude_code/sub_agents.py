"""Sub-agents' calls: in files of their own, or echoed in the `agent_progress` rows of whoever started them."""

from __future__ import annotations

from collections.abc import Callable, Container
from pathlib import Path

from inspector.ingest.builder import Builder
from inspector.ingest.formats.places import SUB_AGENTS_FOLDER
from inspector.ingest.formats.reader import Reader
from inspector.ingest.json_values import Json, RecordError, as_dict, as_name
from inspector.ingest.providers import anthropic
from inspector.ingest.sources.files import COMPRESSED_ENDINGS

_ENDINGS = (".jsonl", *(f".jsonl{ending}" for ending in COMPRESSED_ENDINGS))


def sub_agent_files(session: Path) -> list[Path]:
    """Side threads, such as agent-aside_question-ID, replay other threads' rows. So they come after the rest."""
    folder = session.with_suffix("") / SUB_AGENTS_FOLDER
    files: dict[str, Path] = {}
    for file in sorted(folder.rglob("agent-*.jsonl*")):
        if file.name.endswith(_ENDINGS) and file.is_file():
            files.setdefault(thread_name(file), file)  # A packed copy may lie beside the plain file.
    return [files[name] for name in sorted(files, key=lambda name: (name.count("-") > 1, name))]


def thread_name(file: Path) -> str:
    return file.name.partition(".jsonl")[0]


class EchoedAgent:
    """A sub-agent that is known only from rows among its parent's, which hold its tool calls and their results."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._is_prompted = False
        self.last_reply: Json | None = None

    def feed(self, echoed: Json, prompt: object, line: int | None) -> None:
        """`prompt` is what it was asked, in case no row says so."""
        if echoed.get("type") == "assistant":
            if not self._is_prompted:
                asked = {"role": "user", "content": prompt}
                self._reader.feed({"type": "user", "message": asked, "isSidechain": True}, line)
            self.last_reply = as_dict(echoed.get("message"))
        self._is_prompted = True
        self._reader.feed(echoed | {"isSidechain": True}, line)

    def end(self, result: Json, record: Json, line: int | None) -> None:
        """The last call uses no tool and is not echoed, but the result that it gave has its text and usage."""
        usage = anthropic.usage(result.get("usage"))
        if usage is None or (self.last_reply is None and "resolvedModel" not in result):
            return
        last_reply = self.last_reply or {"model": result.get("resolvedModel")}
        last_usage = anthropic.usage(last_reply.get("usage"))
        if last_usage and last_usage.input == usage.input:
            return  # It was stopped at a tool call, or this result has been read before.
        reply = {"model": last_reply.get("model"), "content": result.get("content") or [], "usage": result["usage"]}
        row = {"type": "assistant", "uuid": record.get("uuid"), "timestamp": record.get("timestamp")}
        self.feed(row | {"message": reply}, result.get("prompt"), line)

    def finish(self) -> None:
        self._reader.finish()


class SubAgents:
    """Reads a sub-agent from progress rows only where it has no file, which would say more."""

    def __init__(self, builder: Builder, new_reader: Callable[[str], Reader]) -> None:
        self._builder = builder
        self._new_reader = new_reader
        self._with_file: set[str] = set()
        self._files_begun: set[str] = set()
        self._echoed: dict[str, EchoedAgent] = {}
        self._left_to_files: dict[str, int | None] = {}
        """The ids of the echoed calls that their own files should hold, with the lines of the echoes."""

    def feed_progress(self, record: Json, line: int | None) -> None:
        progress = record["data"]
        echoed = as_dict(progress.get("message"))
        agent_id = as_name(progress.get("agentId") or record.get("parentToolUseID"))
        if not echoed or not agent_id:
            raise RecordError("an agent_progress row has no message or no agent")
        if echoed.get("type") not in ("user", "assistant"):
            return
        name = f"agent-{agent_id}"
        if name not in self._echoed and not self._has_file(name):
            self._echoed[name] = EchoedAgent(self._new_reader(name))
        if name in self._echoed:
            row = {"cwd": record.get("cwd"), "timestamp": record.get("timestamp")} | echoed
            self._echoed[name].feed(row, progress.get("prompt"), line)
            return
        message = as_dict(echoed.get("message"))
        if message.get("model") != "<synthetic>" and (call_id := as_name(message.get("id"))):
            self._left_to_files.setdefault(call_id, line)

    def feed_result(self, record: Json, line: int | None) -> None:
        if not self._echoed:
            return
        result = as_dict(record.get("toolUseResult"))
        if "agentId" in result and (agent := self._echoed.get(f"agent-{as_name(result['agentId'])}")):
            agent.end(result, record, line)

    def begin_file(self, name: str) -> None:
        self._with_file.add(name)
        self._files_begun.add(name)
        agent = self._echoed.pop(name, None)
        if agent and agent.last_reply is not None:
            self._builder.must_read_again = True  # Its calls have been read from progress rows.

    def is_reading_file(self, name: str) -> bool:
        return name in self._files_begun

    def finish(self, known_calls: Container[str]) -> None:
        for agent in self._echoed.values():
            agent.finish()
        for call_id, line in self._left_to_files.items():
            if call_id not in known_calls:
                self._builder.skip(line, "a sub-agent's call is missing from that sub-agent's own file")
        self._left_to_files = {}

    def _has_file(self, name: str) -> bool:
        if name not in self._with_file and self._builder.path:
            self._with_file.update(map(thread_name, sub_agent_files(self._builder.path)))
        return name in self._with_file
