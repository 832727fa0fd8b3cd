"""What the person said in a Codex rollout."""

from __future__ import annotations

from inspector.ingest.json_values import Json, as_count, as_dict, as_list, as_text
from inspector.ingest.said.listener import RowListener, texts_of
from inspector.ingest.said.wording import from_codex_answers, from_message


class CodexListener(RowListener):
    def __init__(self) -> None:
        super().__init__()
        self._is_sub_agent: bool | None = None
        """Its prompts are another agent's. None before the first `session_meta`."""
        self._questions: dict[str, str] = {}
        """By call id, the arguments of each call that asks the person."""
        self._prompt_starts: list[int] = []
        """How much had been said before each prompt."""

    def feed(self, row: Json, line: int | None) -> None:
        kind = row.get("type")
        payload = as_dict(row.get("payload"))
        if self._is_sub_agent:
            return
        if kind == "response_item":
            self._item(payload, row, line)
        elif kind == "session_meta" and self._is_sub_agent is None:
            self._is_sub_agent = "subagent" in as_dict(payload.get("source"))
        elif payload.get("type") == "thread_rolled_back":
            self._roll_back(as_count(payload.get("num_turns")) or 0)

    def _item(self, item: Json, row: Json, line: int | None) -> None:
        role = item.get("role")
        if role == "assistant":
            self._reply = "\n".join(texts_of(item.get("content")))
        elif role == "user":
            if said := from_message(_typed_texts(item), line, reply=self._reply):
                self._prompt_starts.append(len(self._said))
                self._hear(said, row)
        elif item.get("name") == "request_user_input":
            self._questions[as_text(item.get("call_id"))] = as_text(item.get("arguments"))
        elif self._questions and (arguments := self._questions.pop(as_text(item.get("call_id")), None)):
            self._hear(from_codex_answers(arguments, as_text(item.get("output")), line), row)

    def _roll_back(self, prompts: int) -> None:
        if prompts and self._prompt_starts:
            self._rewind_to(self._prompt_starts[-prompts:][0])
            del self._prompt_starts[-prompts:]


def _typed_texts(message: Json) -> list[str]:
    """The newest files say where each part came from."""
    content = message.get("content")
    parts = as_list(content)
    kinds = as_list(as_dict(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds"))
    if not kinds or len(kinds) != len(parts):
        return texts_of(content)
    return texts_of([part for part, kind in zip(parts, kinds, strict=True) if kind == "user.text"])
