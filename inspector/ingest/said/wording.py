"""Telling the person's words from the wording that clients wrap them in, whichever file holds them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from inspector.ingest.json_values import RecordError, as_dict, as_list, as_text, decode
from inspector.ingest.splitting import split
from inspector.model.patterns import lazy_pattern
from inspector.model.said import HowSaid, Said

# Sent in the user's role, but written by a client, a hook or another agent.
_NOT_TYPED = lazy_pattern(
    r"</?(?:image|user_action|hook_prompt|hook_context|goal_context|codex_\w+|teammate-message|agent-message|channel|tick)[\s>]"
    r"|Base directory for this skill:|\w+ hook (?:feedback|additional context|blocking error)|\[Image(?::| source:)"
    r"|Warning: (?:apply_patch was|The maximum number of unified exec)|Unknown (?:skill|slash command):|Tool loaded\.\Z"
    r"|Generate a title for this conversation:\Z"
)
_EDITOR_CONTEXT = ("# Context from my IDE setup", "# Files mentioned by the user", "# In app browser")
_AFTER_EDITOR_CONTEXT = lazy_pattern(r"^## My request(?: for Codex)?:", re.MULTILINE)
# Gemini CLI's wording of what was typed while it worked.
_STEERING = lazy_pattern(r"User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>", re.DOTALL)
_PLAN_OPENINGS = ("Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN", "A previous agent produced the plan")
_PLAN_FEEDBACK = "\nUser feedback on this plan:"

_COMMAND_NAME = lazy_pattern(r"<command-name>([^<]*)</command-name>")
# Their arguments are for the client, and mean nothing to the model.
_SETTINGS_COMMAND = lazy_pattern(
    r"/?(?:model|effort|config|theme|color|login|mcp|plugins?|resume|rename|export|copy|add-dir|autocompact|fast|btw)"
)

_REJECTION_OPENINGS = ("The user doesn't want to proceed with this tool use", "Permission for this tool use was denied")
_REASON_FOLLOWS = lazy_pattern(r"the user said:\n|The user provided the following reason for the rejection:")
_AFTER_REASON = lazy_pattern(r"\n\nNote: The user's next message may contain|\n*<system-reminder>")
_FORM_LEFT_OPEN = ("The user wants to clarify these questions.", "The user has indicated they have provided enough")
_ANSWER_IN_FORM = lazy_pattern(r'^\s*- "(.*)"\n\s*(Answer: .*)', re.MULTILINE)

# A longer prompt explains itself.
_SHORT_ANSWER = 200
# An agent asks near the end of its reply, and lists the options not long before.
_QUESTION_REACH = 400
_OPTIONS_REACH = 3000
_LONGEST_QUESTION = 200
_SENTENCE_START = lazy_pattern(r"\n|[.!。！]\s|。")
_PICK = lazy_pattern(r"(?:(?i:option|let's (?:do|go with)|go with) )?([A-Fa-f1-9])(?:[,.):;!]|\s*\Z|(?<![Aa]) )")


def from_message(texts: Sequence[str], line: int | None, *, reply: str = "", how: HowSaid = "prompt") -> list[Said]:
    """From the text parts of a message in the user's role, less the client's notes and summaries."""
    commands = [said for text in texts for said in from_command(text, line)]
    typed = (part for part in map(_typed_part, texts) if not _NOT_TYPED.match(part))
    return commands + from_prompt("\n".join(typed), line, reply=reply, how=how)


def _typed_part(text: str) -> str:
    kept = (segment for segment in split("user", text) if segment.kind not in ("note", "summary"))
    return "".join(text[slice(*segment.span)] if segment.span else text for segment in kept).strip()


def from_prompt(text: str, line: int | None, *, reply: str = "", how: HowSaid = "prompt") -> list[Said]:
    """`reply` is what the agent said last."""
    text = text.strip()
    if text.startswith(_EDITOR_CONTEXT):
        text = _AFTER_EDITOR_CONTEXT.split(text, maxsplit=1)[-1].strip()
    if steering := _STEERING.match(text):
        return [Said(text=steering[1], line=line, how="queued")]
    if not text or _NOT_TYPED.match(text):
        return []
    if text.startswith(_PLAN_OPENINGS):
        plan, _, feedback = text.partition(_PLAN_FEEDBACK)
        return [Said(text=plan.strip(), line=line, how=how, is_plan=True), *from_prompt(feedback, line)]
    return [Said(text=text, line=line, how=how, question=_question_before(text, reply))]


def from_command(text: str, line: int | None) -> list[Said]:
    """From Claude Code's echo of a slash command."""
    name = _COMMAND_NAME.search(text) if text.startswith("<command-") else None
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    if not name or not arguments or _SETTINGS_COMMAND.fullmatch(name[1]):
        return []
    return [Said(text=f"{name[1]} {arguments}", line=line, how="command")]


def from_rejection(error: str, line: int | None) -> list[Said]:
    """From the error that Claude Code gives a tool call that the person refused."""
    found = _REASON_FOLLOWS.search(error) if error.startswith(_REJECTION_OPENINGS) else None
    if not found:
        return []
    reason = _AFTER_REASON.split(error[found.end() :], maxsplit=1)[0].strip()
    if reason.startswith(_FORM_LEFT_OPEN):
        answered = _ANSWER_IN_FORM.findall(reason)
        return [Said(text=answer, line=line, how="answer", question=question) for question, answer in answered]
    return [Said(text=reason, line=line, how="rejection")] if reason else []


def from_codex_answers(arguments: str, output: str, line: int | None) -> list[Said]:
    """From a call of `request_user_input` and its output."""
    try:
        asked = map(as_dict, as_list(as_dict(decode(arguments)).get("questions")))
        answers = as_dict(as_dict(decode(output)).get("answers"))
    except RecordError:
        return []  # The person closed the form, and the output is a sentence that says so.
    said = []
    for question in asked:
        given = as_list(as_dict(answers.get(as_text(question.get("id")))).get("answers"))
        if text := "; ".join(as_text(each).removeprefix("user_note: ") for each in given):
            said.append(Said(text=text, line=line, how="answer", question=as_text(question.get("question"))))
    return said


def _question_before(answer: str, reply: str) -> str:
    """The last question of the reply, and the option that an answer such as "B, but later" picks."""
    if not reply or len(answer) > _SHORT_ANSWER:
        return ""
    ending = reply[-_QUESTION_REACH:]
    mark = max(ending.rfind("?"), ending.rfind("？"))
    question = _SENTENCE_START.split(ending[: mark + 1])[-1] if mark >= 0 else ""
    pick = _PICK.match(answer)
    option = _option(pick[1], reply[-_OPTIONS_REACH:]) if pick else ""
    parts = dict.fromkeys(part.replace("**", "").strip(" #-")[:_LONGEST_QUESTION] for part in (question, option))
    return " ".join(filter(None, parts))


def _option(label: str, reply: str) -> str:
    lines = re.findall(rf"^[ #*(-]*(?:option )?{label}[*]*[.):].*", reply, re.MULTILINE | re.IGNORECASE)
    return lines[-1] if lines else ""
