"""What the person said in answer to a tool, where a file holds only the tool's result."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.ingest.json_values import as_dict, as_list, as_text
from inspector.ingest.said.wording import from_codex_answers, from_rejection
from inspector.model.blocks import Block
from inspector.model.names import arguments
from inspector.model.patterns import lazy_pattern
from inspector.model.said import Said

_ANSWER = lazy_pattern(r'"([^"]*)"="(.*?)"(?=, "|\. You can now| user notes:| selected preview:|\.?\Z)', re.DOTALL)
_OPENCODE_NO_ANSWER = "Unanswered"
_OPENCODE_REJECTION = "The user rejected permission to use this specific tool call with the following feedback: "
_GEMINI_PLAN_REJECTION = lazy_pattern(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at: ", re.DOTALL)


def said_in_result(result: Block) -> Sequence[Said]:
    text = result.text
    line = result.line
    if text.startswith(_OPENCODE_REJECTION):
        return [Said(text=text.removeprefix(_OPENCODE_REJECTION), line=line, how="rejection")]
    if result.failed:
        return from_rejection(text, line)
    call = result.call
    if call is None:
        return ()
    if call.tool == "request_user_input":
        return from_codex_answers(call.text, text, line)
    if call.tool == "exit_plan_mode" and (rejection := _GEMINI_PLAN_REJECTION.match(text)):
        return [Said(text=rejection[1], line=line, how="rejection")]
    answered = _questions_and_answers(call, result)
    return [Said(text=answer, line=line, how="answer", question=question) for question, answer in answered if answer]


def _questions_and_answers(call: Block, result: Block) -> Sequence[tuple[str, str]]:
    """From the tools of Claude Code, opencode, Gemini CLI and Cline, in this order."""
    if call.tool == "AskUserQuestion":
        return _ANSWER.findall(result.text)
    if call.tool == "question" and result.text.startswith("User has answered"):
        return [pair for pair in _ANSWER.findall(result.text) if pair[1] != _OPENCODE_NO_ANSWER]
    if call.tool == "ask_user":
        answers = as_dict(arguments(result).get("answers"))
        asked = (as_text(as_dict(each).get("question")) for each in as_list(arguments(call).get("questions")))
        return [(question, as_text(answers.get(str(place)))) for place, question in enumerate(asked)]
    if call.tool == "ask_question" and "options" in (given := arguments(call)):
        return [(as_text(given.get("question")), result.text)]
    return ()
