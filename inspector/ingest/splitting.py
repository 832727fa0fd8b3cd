"""Splitting a message's text into lanes by its wording. The segments put together are the text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.model.blocks import Kind, Lane, Source
from inspector.model.file_events import ChangeNotice, FileEvent, PastedFile
from inspector.model.patterns import lazy_pattern

_CLIENT_NOTE = lazy_pattern(
    r"\s*(?:<(?:system-reminder|local-command-\w+|command-\w+|task-notification|environment_context|turn_aborted"
    r"|recommended_plugins|subagent_notification|user_shell_command|bash-\w+|ide_\w+|[\w-]+-hook|skill)>"
    r"|Caveat: The messages below|\[Request interrupted|Called the \w+ tool with|Result of calling the \w+ tool"
    r"|The user (?:opened|selected) the )"
)
_INSTRUCTIONS = lazy_pattern(r"# AGENTS\.md instructions(?: for (.*))?\s*<INSTRUCTIONS>\n|<user_instructions>")
_PASTED_FILE = lazy_pattern(r"^Contents of (\S.*?\.md)(?: \([^\n]*\))?:\n\n", re.MULTILINE)
_AFTER_PASTED_FILE = lazy_pattern(
    r"\n(?:# (?:currentDate|userEmail|important-instruction-reminders)\n| *IMPORTANT: this context)"
)
_SUMMARY = lazy_pattern(
    r"[\s\[<(#*]*(?:This session is being continued from|Another language model started to solve"
    r"|The conversation history before this point was compacted|(?:Here is|Here's|This is) a summary of (?:the|our) "
    r"(?:\w+ )?conversation|(?:(?:previous|prior|earlier) )?(?:conversation|context|chat"
    r"|session)[ _-](?:summary|compaction)"
    r"|summary of (?:(?:the|our) )?(?:(?:previous|prior|earlier) \w+|conversation|work so far)|summary so far"
    r"|Here(?: is|'s) what (?:has )?happened (?:earlier|so far)|context[ _]checkpoint|summary[>\]])",
    re.IGNORECASE,
)
# Some clients keep the summary of a compaction at the end of the system text.
_FOLDED_SUMMARY = lazy_pattern(
    r"\n[#* ]*(?:Summary of (?:the |our )?(?:earlier|previous|prior) conversation[^\n]{0,20}[:\n]"
    r"|<conversation_summary>"
    r"|(?:Previous conversation|Conversation) [sS]ummary:)"
)
_OBSERVATION = ("OBSERVATION:", "Observation:", "<tool_response>", "<tool_result", "<function_results>")
_DOCUMENT_START = lazy_pattern(r"<(document|doc|search_result|chunk|passage|retrieved[\w-]*|context)(\s[^<>]{0,500})?>")
_DOCUMENT_NAME = lazy_pattern(
    r"""\b(?:id|source|uri|url|path|title)=["']([^"']{1,200})|<source>\s*([^<]{1,200}?)\s*<"""
)
_MEMORY = lazy_pattern(r"\s*<(?:user_|core_)?memor(?:y|ies)\b")
_ONLY_TAGS = lazy_pattern(r"\s*(?:</?\w+>\s*)*")
_CHANGE_NOTICE = lazy_pattern(
    r"Note: (\S[^\n]{0,400}?) (?:was modified, either by the user or by a linter"
    r"|changed on disk since you last read it)"
)
_REMINDER_END = "</system-reminder>"
# A text says what it is within this many characters, and a document names itself within this many of its tag.
_OPENING = 600
_DOCUMENT_NAME_REACH = 300


class Segment(Struct, frozen=True, kw_only=True):
    lane: Lane
    kind: Kind
    role: str
    span: tuple[int, int] | None = None
    """None for the whole text."""
    name: str | None = None
    source: Source | None = None
    file_events: tuple[FileEvent, ...] = ()


_PROMPT = Segment(lane="history", kind="prompt", role="user")
_NOTE = Segment(lane="history", kind="note", role="user")
_REPLY = Segment(lane="history", kind="reply", role="assistant")


def split(role: str, text: str) -> Sequence[Segment]:
    if not text:
        return ()
    if role in ("system", "developer"):
        return _split_system(text)
    if role in ("assistant", "model"):
        return [replace(_REPLY, kind="summary") if _SUMMARY.match(text) else _REPLY]
    return _split_user(text)


def _split_system(text: str) -> list[Segment]:
    folded = _FOLDED_SUMMARY.search(text) if "ummary" in text else None
    if not folded:
        return [_system_segment(text)]
    rules = text[: folded.start()].rstrip()
    summary = Segment(lane="history", kind="summary", role="system", span=(len(rules), len(text)))
    if not rules:
        return [summary]
    return [replace(_system_segment(rules), span=(0, len(rules))), summary]


def _system_segment(text: str) -> Segment:
    if _SUMMARY.match(text):
        return Segment(lane="history", kind="summary", role="system")
    if _MEMORY.match(text):
        return Segment(lane="memory", kind="text", role="system")
    if text.lstrip().startswith("<doc") and _DOCUMENT_START.search(text, 0, _OPENING):
        return Segment(lane="retrieval", kind="text", role="system")
    return Segment(lane="system", kind="text", role="system")


def _split_user(text: str) -> list[Segment]:
    if _CLIENT_NOTE.match(text):
        return _split_client_note(text)
    if found := _INSTRUCTIONS.match(text):
        path = f"{found[1].strip()}/AGENTS.md" if found[1] else "AGENTS.md"
        body = text[found.end() :].rpartition("</")[0]
        return [_instruction_files([PastedFile(path=path, text=body)])]
    if _SUMMARY.match(text):
        return [Segment(lane="history", kind="summary", role="user")]
    if text.startswith(_OBSERVATION):
        return [Segment(lane="tool_output", kind="result", role="user")]
    if _MEMORY.match(text) and text.rstrip().endswith(">"):
        return [Segment(lane="memory", kind="text", role="user")]
    return _split_documents(text)


def _split_client_note(text: str) -> list[Segment]:
    """A client's note, which the user's own words may follow."""
    if files := _pasted_files(text):
        return [_instruction_files(files)]
    note = _NOTE
    if notice := _CHANGE_NOTICE.search(text, 0, _OPENING):
        note = replace(note, file_events=(ChangeNotice(path=notice[1]),))
    _, closed, typed = text.rpartition(_REMINDER_END)
    if not closed or not typed.strip() or _CLIENT_NOTE.match(typed):
        return [note]
    typed_from = len(text) - len(typed)
    return [replace(note, span=(0, typed_from)), replace(_PROMPT, span=(typed_from, len(text)))]


def _instruction_files(files: Sequence[PastedFile]) -> Segment:
    names = dict.fromkeys(re.split(r"[/\\]", file.path)[-1] for file in files)
    return Segment(lane="memory", kind="note", role="user", name=", ".join(names), file_events=tuple(files))


def _pasted_files(text: str) -> list[PastedFile]:
    if "Contents of " not in text:
        return []
    pieces = _PASTED_FILE.split(text.rpartition(_REMINDER_END)[0])
    paths_and_bodies = zip(pieces[1::2], pieces[2::2], strict=True)
    return [PastedFile(path=path, text=_AFTER_PASTED_FILE.split(body)[0]) for path, body in paths_and_bodies]


def _split_documents(text: str) -> list[Segment]:
    """Tagged documents become retrieval, and the text around them stays the user's."""
    segments = []
    done = 0
    while opening := _DOCUMENT_START.search(text, done):
        closing_tag = f"</{opening[1]}>"
        closing = text.find(closing_tag, opening.end())
        if closing < 0:
            break
        start = opening.start()
        end = closing + len(closing_tag)
        # Tags that only wrap the documents go with the nearest one.
        if _ONLY_TAGS.fullmatch(text, done, start):
            start = done
        else:
            segments.append(replace(_PROMPT, span=(done, start)))
        if _ONLY_TAGS.fullmatch(text, end):
            end = len(text)
        named = _DOCUMENT_NAME.search(text, opening.start(), min(opening.end() + _DOCUMENT_NAME_REACH, end))
        source = Source(uri=named[1] or named[2]) if named else None
        segments.append(Segment(lane="retrieval", kind="text", role="user", span=(start, end), source=source))
        done = end
    if not segments:
        return [_PROMPT]
    if done < len(text):
        segments.append(replace(_PROMPT, span=(done, len(text))))
    return segments
