"""What a charge is called at each level of a profile. Every word of the trace's goes through the quoter."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from inspector.analysis.cost.profile_charges import Blockless, Charge, Prompt
from inspector.analysis.cost.profile_tree import Level, Path
from inspector.model.blocks import Block, Kind, Lane
from inspector.model.file_events import (
    ChangeNotice,
    FileEvent,
    FileRead,
    FileWrite,
    PastedFile,
    RefusedEdit,
    ShellCommand,
    UnchangedRead,
)
from inspector.model.names import one_line, subject_of
from inspector.present.figures import place
from inspector.present.wording import Quoter

_BLOCKLESS: dict[Blockless, str] = {
    "other-calls": "other calls billed with a turn",
    "summary-calls": "calls that write summaries (simulated)",
    "unseen-prompt": "prompts (not in the file)",
    "unseen-reply": "replies (not in the file)",
}
_BY_LANE: dict[Lane, str] = {
    "system": "system text",
    "tools": "tool definitions",
    "memory": "memory and instruction files",
    "retrieval": "retrieved text",
    "history": "conversation",
    "scratchpad": "thinking",
    "tool_output": "tool results",
    "task": "user prompts",
    "unrecorded": "content (not in the file)",
}
_BY_KIND: dict[Kind, str] = {
    "prompt": "user prompts",
    "reply": "replies",
    "note": "notes from the client",
    "media": "attachments",
    "summary": "summaries",
}
# In these lanes a block is one of a few that last, so it is worth a name of its own.
_NAMED_LANES = ("system", "tools", "memory", "retrieval")
_FILE_EVENTS = (FileRead, FileWrite, UnchangedRead, RefusedEdit, PastedFile, ChangeNotice)
_MCP_TOOL = re.compile(r"mcp__(?P<server>.+?)__(?P<tool>.+)")
# A program and its subcommands, after any change of folder, variable, comment or wrapper: "go test", "npm run".
_PROGRAM = re.compile(
    r"""\s*(?:cd (?:"[^"]*"|'[^']*'|[^\s;&]+)\s*(?:&&|;|\n)\s*|\w+=[^\s(`;]*[;\s]\s*(?:&&\s*)?"""
    r"|#[^\n]*\n\s*|\(\s*|(?:env|sudo|time|timeout \w+) +)*"
    r"(?:\S*/)?(?P<program>[\w.+-]+(?: (?:-m )?[a-z][\w:.-]*(?![^\s;|&)])){0,2})"
)
_COMMAND_LOOKED_AT = 400
_NAME_WIDTH = 120


class Namer:
    def __init__(self, levels: Sequence[Level], quoter: Quoter) -> None:
        self._quoter = quoter
        namers: dict[Level, Callable[[Charge, Block], Path]] = {
            "lane": self._lane,
            "tool": self._tool,
            "source": self._source,
            "prompt": self._prompt,
        }
        self._namers = [namers[level] for level in levels]
        self._is_by_prompt_first = levels[0] == "prompt"
        self._tool_names: dict[str, str] = {}
        self._subjects: dict[Block, str] = {}
        self._prompt_names: dict[Prompt | None, str] = {None: "before the first prompt"}

    def path(self, charge: Charge) -> Path:
        """A level that has nothing to add to an earlier one is left out."""
        if charge.blockless:
            under = (self._prompt_name(charge.prompt),) if self._is_by_prompt_first else ()
            return (*under, _BLOCKLESS[charge.blockless])
        assert charge.block, "a charge has a block or says why not"
        path: Path = ()
        for namer in self._namers:
            for name in namer(charge, charge.block):
                if name not in path:
                    path += (name,)
        return path

    def block_name(self, charge: Charge) -> str:
        """For one charge among those of a leaf."""
        if charge.block is None:
            return place(charge.turn)
        return f"{place(charge.turn)}: {self._quoter.name(charge.block)}"

    @staticmethod
    def _lane(charge: Charge, block: Block) -> Path:
        return (charge.lane or block.lane,)

    def _prompt(self, charge: Charge, _block: Block) -> Path:
        return (self._prompt_name(charge.prompt),)

    def _prompt_name(self, prompt: Prompt | None) -> str:
        if prompt and prompt not in self._prompt_names:
            said = self._quoter.name(prompt.block).removeprefix("User: ").removeprefix("Note: ")
            self._prompt_names[prompt] = f"{place(prompt.turn)}: {said}"
        return self._prompt_names[prompt]

    def _tool(self, charge: Charge, block: Block) -> Path:
        """The tool or its MCP server, or else what kind of thing the block is."""
        tool = charge.piece.tool if charge.piece else (block.call or block).tool
        if tool:
            if tool not in self._tool_names:
                mcp = _MCP_TOOL.fullmatch(tool)
                self._tool_names[tool] = self._quoter.label(f"{mcp['server']} (MCP)" if mcp else tool)
            return (self._tool_names[tool],)
        if charge.piece:
            return (charge.piece.kind,)
        if block.kind == "missing" and block.name:
            return (block.name,)  # Our own words, and not the trace's.
        if block.lane == "history":
            return (_BY_KIND.get(block.kind, _BY_LANE["history"]),)
        return (_BY_LANE[block.lane],)

    def _source(self, charge: Charge, block: Block) -> Path:
        """The file or the command. What has neither is called as on the level of tools."""
        call = block.call or block
        name = ""
        if piece := charge.piece:
            name = self._quoter.path(piece.path) if piece.path else self._mcp_tool(piece.tool)
        elif call.kind == "call":
            if call not in self._subjects:
                self._subjects[call] = self._subject(call, charge.events)
            name = self._subjects[call]
        elif block.kind == "tool":
            name = self._mcp_tool(block.tool)
        elif block.file_events:
            name = self._files(block.file_events)
        elif block.lane in _NAMED_LANES and block.kind != "missing":
            name = self._quoter.name(block).removeprefix("System: ")
        return (name,) if name else self._tool(charge, block)

    def _subject(self, call: Block, events: Sequence[FileEvent]) -> str:
        is_command = any(isinstance(event, ShellCommand) for event in events)
        if is_command:
            # A patch is about its files. Any other command is about more than the files that it is seen to change.
            events = [event for event in events if isinstance(event, FileWrite) and event.edits]
        if files := self._files(events):
            return files
        if is_command:
            return self._command(call)
        if path := self._quoter.path_given_to(call):
            return path
        if name := self._mcp_tool(call.tool):
            return name
        return one_line(self._quoter.subject(subject_of(call)), _NAME_WIDTH)

    def _command(self, call: Block) -> str:
        command = self._quoter.subject(subject_of(call))
        if not command:
            return "commands"
        found = _PROGRAM.match(command, 0, _COMMAND_LOOKED_AT)
        return found["program"] if found else one_line(command, _NAME_WIDTH)

    def _files(self, events: Sequence[FileEvent]) -> str:
        paths = list({event.path: None for event in events if isinstance(event, _FILE_EVENTS)})
        if not paths:
            return ""
        first = self._quoter.path(paths[0])
        return first if len(paths) == 1 else f"{first} and {len(paths) - 1} more"

    def _mcp_tool(self, tool: str | None) -> str:
        mcp = _MCP_TOOL.fullmatch(tool or "")
        return self._quoter.label(mcp["tool"]) if mcp else ""
