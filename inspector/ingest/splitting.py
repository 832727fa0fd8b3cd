"""Splitting a message's text into lanes by its wording. The segments put together are the text."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.ingest.chunks.announced import CLOSING, HEADING
from inspector.ingest.chunks.finding import find_certain, find_pasted
from inspector.ingest.chunks.found import Found
from inspector.ingest.chunks.wording import COLON
from inspector.model.blocks import Kind, Lane, Source
from inspector.model.file_events import ChangeNotice, FileEvent, PastedFile
from inspector.model.patterns import lazy_pattern
from inspector.model.split_rule import SplitRule

_CLIENT_NOTE = lazy_pattern(
    r"\s*(?:<(?:system-reminder|local-command-\w+|command-\w+|task-notification|environment_context|turn_aborted"
    r"|recommended_plugins|subagent_notification|user_shell_command|bash-\w+|ide_\w+|[\w-]+-hook|skill)>"
    r"|Caveat: The messages below|\[Request interrupted|Called the \w+ tool with|Result of calling the \w+ tool"
    r"|The user (?:opened|selected) the "
    r"|<skill name=|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT|Pre-compaction memory flush\."
    r"|(?:<session_context>\s*)?This is the Gemini CLI\. We are setting up)"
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
_MEMORY = lazy_pattern(r"\s*<(?:user_|core_)?memor(?:y|ies)\b")
_PASTED_REPLY = lazy_pattern(
    r"\s*(?:<(?:doc|context|memor|retrieved|search_result)|(?:## )?(?:Retrieved \w+|Relevant documents)[:\n]|Context:"
    r"|\[?Source: |file_path: |Context information is below|Here (?:is|are) the retrieved )"
)
_WRAPPING = lazy_pattern(
    rf"""(?i){CLOSING}|{HEADING}(?:{COLON})?|(?:Helpful )?Answer:|</?[\w-]+>|```\w*|## \]\]"""
    r"""|["']\w+["']:|[\s\[\]{},"=*_-]"""
)
_CLOSERS = lazy_pattern(rf"""(?i)\s*(?:(?:{CLOSING}|</[\w-]+>|[\]}}]|[-=]{{3,80}}|(?:```|"{{3}})(?=\s))\s*){{0,8}}""")
_CHANGE_NOTICE = lazy_pattern(
    r"Note: (\S[^\n]{0,400}?) (?:was modified, either by the user or by a linter"
    r"|changed on disk since you last read it)"
)
_REMINDER_END = "</system-reminder>"
# A text says what it is within this many characters.
_OPENING = 600


class Segment(Struct, frozen=True, kw_only=True):
    lane: Lane
    kind: Kind
    role: str
    span: tuple[int, int] | None = None
    """None for the whole text."""
    name: str | None = None
    source: Source | None = None
    chunk: str | None = None
    pasted: tuple[int, int, str] | None = None
    score: float | None = None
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
    if _MEMORY.match(text) and "</" not in text:
        return Segment(lane="memory", kind="text", role="system")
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
    return [_PROMPT]


def _split_client_note(text: str) -> list[Segment]:
    """A client's note, which the user's own words may follow."""
    if files := _pasted_files(text):
        return [_instruction_files(files)]
    note = _NOTE
    if notice := _CHANGE_NOTICE.search(text, 0, _OPENING):
        note = replace(note, file_events=(ChangeNotice(path=notice[1]),))
    _, closed, typed = text.rpartition("</skill>" if text.startswith("<skill name=") else _REMINDER_END)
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


def split_pasted(around: Segment, text: str, rules: Sequence[SplitRule], known: Sequence[Found]) -> list[Segment]:
    """A message's first segment, which has this text, with its chunks and memory set apart. Empty if it has none."""
    if around.kind not in ("text", "prompt", "reply"):
        return []
    # A model's own answer may list sources and quote them. What a program put in its mouth starts with them.
    if around.kind == "reply" and not _PASTED_REPLY.match(text):
        found = find_certain(text, rules, known) if rules else []
    else:
        found = find_pasted(text, rules, known)
    return _pieces(text, found, around) if found else []


def _pieces(text: str, found: Sequence[Found], around: Segment) -> list[Segment]:
    """`around` is what the rest of the text is. Headings, rules and tags are no pieces, and go with a neighbour."""
    starts: list[tuple[int, Segment]] = []
    done = 0
    for each in found:
        start = each.start
        if not _only_wraps(text[done:start]):
            starts.append((done, around))
        elif not starts or starts[-1][1].lane != each.lane:
            start = done
        starts.append((start, _pasted(each, around.role)))
        done = each.end
    if not _only_wraps(text[done:]):
        closers = _CLOSERS.match(text, done)
        starts.append((closers.end() if closers else done, around))
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [replace(segment, span=(start, end)) for (start, segment), end in zip(starts, ends, strict=True)]


def _only_wraps(text: str) -> bool:
    return len(text.strip()) < _OPENING and not _WRAPPING.sub("", text)


def _pasted(found: Found, role: str) -> Segment:
    source = Source(uri=found.source) if found.source else None
    chunk = found.body if found.lane == "retrieval" else None
    return Segment(
        lane=found.lane,
        kind="text",
        role=role,
        source=source,
        chunk=chunk,
        pasted=(found.start, found.end, found.body),
        score=found.score,
    )
