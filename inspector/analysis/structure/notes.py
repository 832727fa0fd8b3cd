"""Gathering the same problem on many turns into one finding."""

from inspector.analysis.finding import Finding, Runbook, Severity
from inspector.model.blocks import Block
from inspector.model.names import name_of
from inspector.model.trace import Trace, Turn

KINDS: dict[str, tuple[Runbook, Severity, str]] = {
    "over-budget": ("R3", "error", "Evict before sending, by a policy that protects the rules and the task."),
    "no-reserve": ("R3", "warning", "Take the output reserve off the budget first."),
    "cannot-fit": ("R3", "error", "Raise the budget, or shrink what is protected."),
    "severed-pair": ("R3", "error", "Cut only between whole groups of calls and results."),
    "system-evicted": ("R3", "error", "Protect the system rules; never trade them for space."),
    "task-evicted": ("R3", "error", "Protect this turn's task; never trade it for space."),
    "silent-eviction": ("R3", "warning", "Report every eviction in the turn's `evicted` list."),
    "crowding-result": ("R3", "warning", "Cap or page tool output, or have a sub-agent read it."),
    "duplicate-content": ("R3", "info", "Send it once, and keep the copy that has a source."),
    "buried": ("R3", "info", "Put it first or last; models attend least to the middle."),
    "question-not-last": ("R3", "info", "Put the question after the material that it is about."),
    "invalid-breakpoints": ("R1", "error", "Count the markers on the wire, after adapters have copied them."),
    "unstable-first": ("R1", "warning", "Put stable content strictly first and changing content last."),
}


class Notes:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self.found: dict[tuple[str, object], Finding] = {}

    def add(self, code: str, turn: Turn, message: str, block: Block | None = None, tokens: int = 0) -> None:
        """The first turn words the finding. `{block}` in the message stands for the block's name."""
        key = code, turn.thread.own_file and turn.thread
        if key not in self.found:
            runbook, severity, fix = KINDS[code]
            message = message.replace("{block}", name_of(block, self._trace.cwd)) if block else message
            self.found[key] = Finding(code, runbook, severity, [turn], message, fix, 0, block=block)
        finding = self.found[key]
        finding.tokens = (finding.tokens or 0) + tokens
        if finding.turns[-1] is not turn:
            finding.turns.append(turn)
