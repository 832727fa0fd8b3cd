"""Handing the person's words back: as `inspector recall` prints them, and as text for an agent."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from inspector.analysis.decisions.fates import Entry
from inspector.analysis.report import Report
from inspector.model.agents import Agent
from inspector.model.said import Said
from inspector.model.tokens import estimate
from inspector.model.turns import Turn
from inspector.present.catalogue.judgements import why
from inspector.present.figures import plural
from inspector.present.said import list_said
from inspector.present.wording import Quoter

_HEADING = "Earlier I said this. Later lines override earlier ones; do not redo finished tasks."
# Under a limit this tight, the heading would take the place of the words themselves.
_ROOM_FOR_A_HEADING = 100
_WORDS_NOT_SEEN = (
    "not-captured",
    "unseen-loss",
    "prompt-not-in-file",
    "said-before-the-file",
    "may-have-been-summarised",
)


class Recall(Struct, frozen=True, kw_only=True):
    turn: Turn
    text: str
    """Ready to paste to the agent. Empty if there is nothing to hand back."""
    entries: tuple[Entry, ...]
    """What the text holds."""
    left_out: int
    """How many more there are that did not fit."""
    unknown: str | None = None
    """Why more may be missing than the file shows."""


def recall(report: Report, turn: Turn, max_tokens: int | None = None, *, reworded: bool = False) -> Recall:
    """What the turn's window no longer holds. The whole text is within `max_tokens`, by our estimate."""
    entries = {entry.said: entry for entry in report.ledger.recall(turn, reworded=reworded)}
    heading = _HEADING + "\n" if max_tokens is None or max_tokens >= _ROOM_FOR_A_HEADING else ""
    limit = None if max_tokens is None else max_tokens - estimate(heading)
    listed = list_said(list(entries), limit, size_of=estimate)
    return Recall(
        turn=turn,
        text=heading + listed.text if listed.said else "",
        entries=tuple(entries[said] for said in listed.said),
        left_out=listed.left_out,
        unknown=_why_unknown(report, turn),
    )


def _why_unknown(report: Report, turn: Turn) -> str | None:
    """A later loss has no bearing on this window."""
    for judged in (report.gaps.content, report.gaps.unseen_loss, report.runbooks["R3"]):
        if judged and judged.ground in _WORDS_NOT_SEEN and judged.turn and judged.turn.index <= turn.index:
            return why(judged, Quoter.of(report))
    return None


def entry_data(entry: Entry) -> dict[str, Any]:
    said = entry.item.said
    return {
        "line": said.line,
        "turn": entry.item.turn.number,
        "text": said.text,
        "fate": entry.fate,
        "match": entry.match,
        "how": said.how,
        "question": said.question or None,
        "plan": said.is_plan,
    }


def recall_data(recalled: Recall) -> dict[str, Any]:
    return {
        "turn": recalled.turn.number,
        "thread": recalled.turn.thread.name,
        "text": recalled.text,
        "tokens": estimate(recalled.text),
        "said": [entry_data(entry) for entry in recalled.entries],
        "left_out": recalled.left_out,
        "unknown": recalled.unknown,
    }


class Copy(NamedTuple):
    text: str
    notice: str


def for_agent(said: Sequence[Said], agent: Agent | None, *, for_compact: bool) -> Copy:
    """As an instruction for the next compaction, or else as lines for the file that the agent always loads."""
    listed = list_said(said)
    lines = plural(len(listed.said), "line")
    if not for_compact:
        return Copy(listed.text, f"{lines} for {agent.instruction_file if agent else 'the system prompt'}.")
    instruction = f"Keep these words of mine in the summary, word for word:\n{listed.text}"
    if agent and not agent.compaction_takes_instruction:
        return Copy(instruction, f"{lines}. {agent.name}'s /compact takes no instruction, so send this before it.")
    return Copy(f"/compact {instruction}", f"{lines} as a /compact instruction.")
