"""What the person said in a Claude Code transcript."""

from __future__ import annotations

from collections import deque

from msgspec.structs import replace

from inspector.ingest.json_values import Json, as_dict, as_list, as_name, as_text, as_time
from inspector.ingest.said.listener import RowListener, texts_of
from inspector.ingest.said.wording import from_message, from_rejection
from inspector.model.said import Said

# Nobody has more messages waiting. The limit keeps a queue that is never emptied from taking quadratic time.
_LONGEST_QUEUE = 50


class ClaudeCodeListener(RowListener):
    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._said_before: dict[str, int] = {}
        """For each row that a prompt followed, how much had been said until then."""
        self._question_calls: set[str] = set()
        self._queue: deque[tuple[str, list[Said]]] = deque()
        """What waits to be sent: each text, and the person's words in it."""
        self._sent_from_queue: dict[str, Said] = {}
        """By text. Some versions then write a row for the same message, and some do not."""
        self._last_call_line = 0

    def feed(self, row: Json, line: int | None) -> None:
        kind = row.get("type")
        if row.get("isSidechain"):
            return
        if kind == "assistant":
            self._assistant(as_dict(row.get("message")).get("content"))
            self._last_call_line = line or 0
        elif kind == "user":
            self._user(row, line)
        elif kind == "attachment":
            self._attachment(row, line)
        elif kind == "queue-operation":
            self._queue_operation(row, line)
        elif row.get("subtype") == "compact_boundary":
            self._send_overdue()

    def everything(self) -> list[Said]:
        waiting = [each for _, said in self._queue for each in said]
        return sorted(self._said + waiting, key=lambda said: said.line or 0)

    def _assistant(self, content: object) -> None:
        if isinstance(content, str):
            self._reply = content
        for part in as_list(content):
            if type(part) is not dict:
                continue
            if part.get("type") == "text":
                self._reply = as_text(part.get("text"))
            elif part.get("name") == "AskUserQuestion":
                self._question_calls.add(as_text(part.get("id")))

    def _user(self, row: Json, line: int | None) -> None:
        content = as_dict(row.get("message")).get("content")
        said: list[Said] = []
        has_results = False
        for part in map(as_dict, as_list(content)):
            has_results = has_results or "tool_use_id" in part
            if part.get("is_error") is True:
                said += from_rejection("\n".join(texts_of(part.get("content"))), line)
            elif self._question_calls and as_text(part.get("tool_use_id")) in self._question_calls:
                said += _answers(as_dict(row.get("toolUseResult")), line)
        texts = texts_of(content)
        if texts and _is_by_the_person(row):
            said += from_message(texts, line, reply=self._reply)
        elif texts:
            self._forget_queued("\n".join(texts).strip())
        if not said or self._is_repeat(row):
            return
        is_prompt = said[0].how == "prompt" and not has_results
        if is_prompt:
            self._follow_branch(row)
        self._deliver(said, row)
        if is_prompt:
            self._sent_from_queue.clear()  # From here on, the same words are said anew.

    def _attachment(self, row: Json, line: int | None) -> None:
        attachment = as_dict(row.get("attachment"))
        if attachment.get("type") != "queued_command" or attachment.get("commandMode", "prompt") != "prompt":
            return
        if _is_by_the_person(attachment) and not self._is_repeat(row):
            self._deliver(_queued(attachment.get("prompt"), line), row)
        else:
            self._forget_queued("\n".join(texts_of(attachment.get("prompt"))).strip())

    def _is_repeat(self, row: Json) -> bool:
        """A resumed session can write its history again."""
        uuid = as_name(row.get("uuid"))
        if uuid is None or uuid in self._seen:
            return uuid is not None
        self._seen.add(uuid)
        return False

    def _follow_branch(self, prompt: Json) -> None:
        """A second prompt after one row means that the person went back there, and took back all since."""
        parent = as_name(prompt.get("parentUuid"))
        if parent in self._said_before:
            self._rewind_to(self._said_before[parent])
        if parent:
            self._said_before[parent] = len(self._said)

    def _deliver(self, said: list[Said], row: Json) -> None:
        """A row of the conversation stands in for the queue's entry of the same words."""
        self._hear([each for each in said if self._forget_queued(each.text)], row)

    def _forget_queued(self, text: str) -> bool:
        """False if it is too late, because the queue's entry has been handed on."""
        self._unqueue(text)
        sent = self._sent_from_queue.pop(text, None)
        if sent is None:
            return True
        for place in range(len(self._said) - 1, self._taken - 1, -1):
            if self._said[place] is sent:
                del self._said[place]
                return True
        return False

    def _queue_operation(self, row: Json, line: int | None) -> None:
        operation = row.get("operation")
        text = "\n".join(texts_of(row.get("content"))).strip()
        if operation == "enqueue":
            said = [] if text.startswith(("/", "!")) else _queued(text, line)
            self._queue.append((text, [replace(each, time=as_time(row.get("timestamp"))) for each in said]))
            if len(self._queue) > _LONGEST_QUEUE:
                self._send(self._queue.popleft()[1])
            return
        if not text and self._queue:
            text = self._queue[0][0]
        said = self._unqueue(text)
        # After "dequeue" it comes as a prompt, and after "popAll" it is back in the editor.
        if operation == "remove":
            self._send(said)

    def _unqueue(self, text: str) -> list[Said]:
        for entry in self._queue:
            if entry[0] == text:
                self._queue.remove(entry)
                return entry[1]
        return []

    def _send_overdue(self) -> None:
        """What has waited through a call was sent, although no row says so."""
        for text, said in list(self._queue):
            if said and (said[0].line or 0) < self._last_call_line:
                self._send(self._unqueue(text))

    def _send(self, said: list[Said]) -> None:
        self._said += said
        self._sent_from_queue.update((each.text, each) for each in said)


def _is_by_the_person(row: Json) -> bool:
    if row.get("isMeta") or row.get("isCompactSummary") or row.get("promptSource") == "system":
        return False
    return as_dict(row.get("origin")).get("kind") in (None, "human")


def _queued(content: object, line: int | None) -> list[Said]:
    return from_message(texts_of(content), line, how="queued")


def _answers(result: Json, line: int | None) -> list[Said]:
    said = []
    for question, answer in as_dict(result.get("answers")).items():
        notes = as_dict(as_dict(result.get("annotations")).get(question)).get("notes")
        given = dict.fromkeys(map(as_text, [*(as_list(answer) or [answer]), notes]))
        if text := "; ".join(filter(None, given)):
            said.append(Said(text=text, line=line, how="answer", question=question))
    return said
