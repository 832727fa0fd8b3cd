"""The coding agents that we know: how to tell that one wrote a trace, and when it compacts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice
from typing import Literal

from msgspec import Struct

from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern
from inspector.model.trace import TraceSnapshot
from inspector.model.turns import Turn

# A client's first calls may be side jobs, such as making a title, with system text of their own.
_THREADS_SEARCHED = 20
# An agent says who it is at the start of a system text.
_INTRODUCTION_LENGTH = 300
# The prompt that crosses a trigger is never sent, so the last one recorded falls a little short of it.
_JUST_SHORT = 0.95
# Versions of a client differ in their margins. A compaction earlier than this share of the trigger has another cause.
_NEAR_TRIGGER = 0.8
# The agents' margins were chosen for large windows. In a smaller one than this they shrink with it.
_SMALL_WINDOW = 100_000
# Claude Code gives these models more than 200k only if the user picks their long window, and then all of it.
_LONG_WINDOW_ON_REQUEST = re.compile(r"claude-(?:opus|sonnet)-4[-.]6")
# These models take no more input than their window less their longest answer.
_LIMITS_INPUT = lazy_pattern(r"gpt-[5-9]")
_KEPT_FOR_OUTPUT = 128_000

CLAUDE_STREAM = "claude-stream-json"
"""The format of what Claude Code prints when a program runs it."""
MCP_PREFIX = "mcp__"
_SHELL_TOOLS = ("Bash", "shell", "shell_command", "exec_command", "write_stdin", "exec", "run_shell_command", "bash")
OutputKind = Literal["shell", "mcp", "other"]


class Agent(Struct, frozen=True, kw_only=True):
    key: Literal["claude-code", "codex", "pi", "openclaw", "gemini-cli", "opencode", "cline"]
    """Also the name of the format of its own session files."""
    name: str
    instruction_file: str
    introductions: tuple[str, ...]
    """Words by which its system text is known in a request log."""
    usual_window: int
    """Assumed where the model's window is unknown."""
    default_window_cap: int | None = None
    """It treats a larger window as this one, unless it is told otherwise."""
    least_window: int = 0
    """The smallest window that its settings accept."""
    trigger_share: float = 1.0
    trigger_margin: int = 0
    input_limit_margin: int | None = None
    """Where a model limits its input apart from its window, the agent goes by that limit, with this margin."""
    keeps_prompts: int = 0
    """How many tokens of the user's newest messages stay beside a summary."""
    keeps_recent: int = 0
    """The same for the end of the conversation, whoever said it."""
    keeps_share: float = 0.0
    """The same, as a share of the conversation."""
    compaction_takes_instruction: bool = False

    def trigger(self, window: int) -> int:
        """The size of prompt at which today's client compacts."""
        return round(window * self.trigger_share) - self.trigger_margin

    def window_for(self, trigger: int) -> int:
        return round((trigger + self.trigger_margin) / self.trigger_share)


CLAUDE_CODE = Agent(
    key="claude-code",
    name="Claude Code",
    instruction_file="CLAUDE.md",
    introductions=("You are Claude Code", "built on Anthropic's Claude Agent SDK"),
    usual_window=200_000,
    default_window_cap=400_000,
    least_window=100_000,
    # 20,000 for the answer, and 13,000 to spare.
    trigger_margin=33_000,
    compaction_takes_instruction=True,
)
CODEX = Agent(
    key="codex",
    name="Codex",
    instruction_file="AGENTS.md",
    introductions=("You are Codex", "running in the Codex CLI"),
    usual_window=258_400,
    # It reports 95% of the model's window, and compacts at 90%.
    trigger_share=90 / 95,
    keeps_prompts=20_000,
)
PI = Agent(
    key="pi",
    name="pi",
    instruction_file="AGENTS.md",
    introductions=("inside pi, a coding agent",),
    usual_window=200_000,
    trigger_margin=16_384,
    keeps_recent=20_000,
    compaction_takes_instruction=True,
)
OPENCLAW = Agent(
    key="openclaw",
    name="OpenClaw",
    instruction_file="AGENTS.md",
    introductions=("running inside OpenClaw",),
    usual_window=200_000,
    trigger_margin=20_000,
    keeps_recent=20_000,
    compaction_takes_instruction=True,
)
GEMINI_CLI = Agent(
    key="gemini-cli",
    name="Gemini CLI",
    instruction_file="GEMINI.md",
    introductions=("You are Gemini CLI",),
    usual_window=1_048_576,
    trigger_share=0.5,
    keeps_share=0.3,
)
OPENCODE = Agent(
    key="opencode",
    name="opencode",
    instruction_file="AGENTS.md",
    introductions=("You are OpenCode", "You are opencode"),
    usual_window=200_000,
    # The most that it asks a model to write.
    trigger_margin=32_000,
    input_limit_margin=20_000,
    keeps_recent=15_000,
)
CLINE = Agent(
    key="cline",
    name="Cline",
    instruction_file="AGENTS.md",
    introductions=("You are Cline",),
    usual_window=200_000,
    trigger_share=0.9,
    input_limit_margin=0,
    keeps_recent=20_000,
)
# Claude Code comes last, because for some providers the others open with its words before their own.
AGENTS = (PI, OPENCLAW, OPENCODE, CLINE, GEMINI_CLI, CODEX, CLAUDE_CODE)


def agent_of(trace: TraceSnapshot) -> Agent | None:
    """The coding agent whose session file this is, or whose requests it logs."""
    if trace.facts.format == CLAUDE_STREAM:
        return CLAUDE_CODE
    for agent in AGENTS:
        if agent.key == trace.facts.format:
            return agent
    if trace.facts.declares_lanes:
        return None
    openings = list(_system_openings(trace))
    for agent in AGENTS:
        if any(words in opening for words in agent.introductions for opening in openings):
            return agent
    return None


def _system_openings(trace: TraceSnapshot) -> Iterator[str]:
    for thread in islice(trace.threads.values(), _THREADS_SEARCHED):
        first = thread.turns[0]
        for block in first.window.blocks(first.tools_end, first.head_end):
            yield block.text[:_INTRODUCTION_LENGTH]


def output_kind(result: Block) -> OutputKind:
    """The agents limit the output of these kinds of tool by different settings."""
    tool = (result.call or result).tool or ""
    if tool.startswith(MCP_PREFIX):
        return "mcp"
    return "shell" if tool in _SHELL_TOOLS else "other"


class Trigger(Struct, frozen=True, kw_only=True):
    """When the agent compacted in one session, or would have."""

    agent: Agent
    window: int
    """The window that it went by, which may be less than the model's."""
    tokens: int

    def at(self, window: int) -> int:
        """Where the trigger would be in another window."""
        usual = self.agent.trigger(self.window)
        if self.tokens < usual * _NEAR_TRIGGER:
            # No margin explains so early a trigger. It was set as a share.
            return self.tokens * window // self.window
        small = min(_SMALL_WINDOW, self.window)
        if window < small:
            return self.at(small) * window // small
        return self.agent.trigger(window) + self.tokens - usual


def trigger_of(agent: Agent, turns: Sequence[Turn], model_window: int | None) -> Trigger:
    """For recorded turns that had this window. Their own automatic compactions outrank the agent's formula."""
    peak = max((turn.tokens for turn in turns), default=0)
    usual = usual_trigger(agent, {turn.model for turn in turns if turn.model}, peak, model_window)
    window = usual.window
    reached = max((turn.parent.tokens for turn in turns if turn.parent and is_automatic(turn, usual)), default=None)
    if reached is None or usual.tokens * _JUST_SHORT <= reached <= usual.tokens:
        return usual
    chosen_window = agent.window_for(reached)
    if reached < usual.tokens * _NEAR_TRIGGER and chosen_window >= _SMALL_WINDOW:
        window = chosen_window
    return Trigger(agent=agent, window=window, tokens=reached)


def usual_trigger(agent: Agent, models: Set[str], peak: int, model_window: int | None) -> Trigger:
    """In the agent's default window for the models, unless a prompt of `peak` tokens outgrew that."""
    window = model_window or max(agent.usual_window, agent.window_for(peak))
    cap = agent.default_window_cap
    if agent is CLAUDE_CODE and models and all(map(_LONG_WINDOW_ON_REQUEST.search, models)):
        cap = agent.usual_window
    if cap and peak <= agent.trigger(cap):
        window = min(window, cap)
    if agent.input_limit_margin is not None and models and all(map(_LIMITS_INPUT.search, models)):
        tokens = round((window - _KEPT_FOR_OUTPUT) * agent.trigger_share) - agent.input_limit_margin
        if peak < window - _KEPT_FOR_OUTPUT:
            return Trigger(agent=agent, window=agent.window_for(tokens), tokens=tokens)
    return Trigger(agent=agent, window=window, tokens=agent.trigger(window))


def is_automatic(turn: Turn, trigger: Trigger) -> bool:
    """Whether the agent compacted by itself before this turn. Where the file does not say, the size does."""
    if not turn.compacted or turn.parent is None:
        return False
    if turn.compacted_by:
        return turn.compacted_by == "agent"
    return turn.parent.tokens >= trigger.tokens * _NEAR_TRIGGER
