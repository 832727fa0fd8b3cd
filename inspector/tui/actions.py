"""One table of actions drives the keys, the footer, the help and the command palette."""

from typing import NamedTuple

from msgspec import Struct


class Hint(NamedTuple):
    """An entry of the footer."""

    keys: str
    label: str


class Action(Struct, frozen=True, kw_only=True):
    name: str
    runs: str | None = None
    """What Textual is to run, if not the name itself. "leap(1)" is the screen's `action_leap(1)`."""
    keys: str
    shown_as: str
    """The keys as the help shows them."""
    description: str
    hint: Hint | None = None

    @property
    def call(self) -> str:
        return self.runs or self.name


VIEW_NAMES = ("Window", "Cache", "Stale", "Evictions", "Budget", "Findings", "Cost")

GROUPS: dict[str, list[Action]] = {
    "Turns": [
        Action(
            name="next_turn",
            runs="step(1)",
            keys="right,l",
            shown_as="→ l",
            description="Next turn",
            hint=Hint("←→", "turn"),
        ),
        Action(name="previous_turn", runs="step(-1)", keys="left,h", shown_as="← h", description="Previous turn"),
        Action(
            name="ten_turns_on",
            runs="leap(10)",
            keys="shift+right,right_square_bracket",
            shown_as="]",
            description="Ten turns on",
        ),
        Action(
            name="ten_turns_back",
            runs="leap(-10)",
            keys="shift+left,left_square_bracket",
            shown_as="[",
            description="Ten turns back",
        ),
        Action(name="first_turn", keys="g,home", shown_as="g", description="First turn"),
        Action(name="last_turn", keys="G,end", shown_as="G", description="Last turn, and follow the file"),
        Action(name="jump", keys="colon", shown_as=":", description="Go to a turn by number"),
        Action(
            name="next_problem",
            runs="go_to_stop(1)",
            keys="n",
            shown_as="n",
            description="Next problem, or next match",
            hint=Hint("n/N", "problem"),
        ),
        Action(
            name="previous_problem",
            runs="go_to_stop(-1)",
            keys="N",
            shown_as="N",
            description="Previous problem, or previous match",
        ),
        Action(
            name="zoom_timeline",
            runs="zoom_timeline(True)",
            keys="full_stop",
            shown_as=".",
            description="Zoom the timeline in",
            hint=Hint(",/.", "zoom"),
        ),
        Action(name="zoom_timeline(False)", keys="comma", shown_as=",", description="Zoom the timeline out"),
        Action(name="play", keys="space", shown_as="space", description="Play or pause", hint=Hint("space", "play")),
        Action(name="faster", runs="speed(2)", keys="greater_than_sign", shown_as=">", description="Play faster"),
        Action(name="slower", runs="speed(0.5)", keys="less_than_sign", shown_as="<", description="Play slower"),
        Action(name="probe", keys="a", shown_as="a", description="Ask a model about this turn"),
        Action(name="pick_thread", keys="t", shown_as="t", description="Switch thread", hint=Hint("t", "thread")),
    ],
    "Views": [
        Action(name=name, runs=f"view({name!r})", keys=str(number), shown_as=str(number), description=f"{name} view")
        for number, name in enumerate(VIEW_NAMES, 1)
    ],
    "Lists and text": [
        Action(
            name="next_row",
            runs="step_row(1)",
            keys="down,j",
            shown_as="↓ j",
            description="Next row",
            hint=Hint("↑↓", "select"),
        ),
        Action(name="previous_row", runs="step_row(-1)", keys="up,k", shown_as="↑ k", description="Previous row"),
        Action(
            name="page_down", runs="page_rows(1)", keys="ctrl+d", shown_as="ctrl+d", description="A page of rows down"
        ),
        Action(name="page_up", runs="page_rows(-1)", keys="ctrl+u", shown_as="ctrl+u", description="A page of rows up"),
        Action(
            name="open_evidence",
            keys="enter",
            shown_as="enter",
            description="Open a group, or go to the evidence",
            hint=Hint("enter", "open"),
        ),
        Action(
            name="scroll_down",
            runs="page_detail(1)",
            keys="pagedown,J",
            shown_as="pgdn J",
            description="Scroll the detail down",
            hint=Hint("J/K", "scroll"),
        ),
        Action(
            name="scroll_up",
            runs="page_detail(-1)",
            keys="pageup,K",
            shown_as="pgup K",
            description="Scroll the detail up",
        ),
        Action(
            name="zoom",
            keys="z",
            shown_as="z",
            description="Enlarge the detail, or restore it",
            hint=Hint("z", "detail"),
        ),
        Action(
            name="find",
            keys="slash",
            shown_as="/",
            description="Follow a phrase through the turns",
            hint=Hint("/", "find"),
        ),
        Action(
            name="pin_phrase",
            keys="asterisk",
            shown_as="*",
            description="Pin the phrase, or unpin the last",
            hint=Hint("*", "pin phrase"),
        ),
        Action(
            name="copy_finding",
            keys="y",
            shown_as="y",
            description="Copy the finding, with no prompt text",
            hint=Hint("y", "copy"),
        ),
        Action(name="copy_finding(True)", keys="Y", shown_as="Y", description="Copy it with masked excerpts"),
        Action(
            name="copy_paste",
            keys="C",
            shown_as="C",
            description="Copy the setting, command or line to paste",
            hint=Hint("C", "copy fix"),
        ),
    ],
    "Evictions view": [
        Action(name="tick", keys="m", shown_as="m", description="Tick a line, or untick it", hint=Hint("m", "tick")),
        Action(
            name="copy_for_compact",
            runs="copy_said(True)",
            keys="i",
            shown_as="i",
            description="Copy lines as a /compact instruction",
            hint=Hint("i", "/compact"),
        ),
        Action(
            name="copy_for_instructions",
            runs="copy_said(False)",
            keys="I",
            shown_as="I",
            description="Copy lines for CLAUDE.md or AGENTS.md",
            hint=Hint("I", "as rules"),
        ),
    ],
    "Window and Cost views": [
        Action(
            name="zoom_out",
            runs="step_out",
            keys="backspace",
            shown_as="bksp",
            description="Close the group; in Cost, zoom out",
            hint=Hint("←→", "zoom"),
        ),
        Action(
            name="regroup",
            runs="regroup(1)",
            keys="v",
            shown_as="v",
            description="Group by prompt, lane, tool or file",
            hint=Hint("v", "group"),
        ),
        Action(name="regroup(-1)", keys="V", shown_as="V", description="The grouping before"),
        Action(
            name="sort",
            keys="S",
            shown_as="S",
            description="Sort by size; in Cost, the next column",
            hint=Hint("S", "sort"),
        ),
    ],
    "What if": [
        Action(
            name="lower_budget",
            runs="step_budget(-1)",
            keys="minus",
            shown_as="-",
            description="Smaller budget",
            hint=Hint("+/-", "budget"),
        ),
        Action(
            name="raise_budget",
            runs="step_budget(1)",
            keys="plus,equals_sign",
            shown_as="+",
            description="Larger budget",
        ),
        Action(name="type_budget", keys="b", shown_as="b", description="Type a budget"),
        Action(
            name="raise_reserve",
            runs="step_reserve(1)",
            keys="r",
            shown_as="r",
            description="Larger output reserve",
            hint=Hint("r/R", "reserve"),
        ),
        Action(
            name="lower_reserve", runs="step_reserve(-1)", keys="R", shown_as="R", description="Smaller output reserve"
        ),
        Action(name="next_policy", keys="P", shown_as="P", description="Next policy", hint=Hint("P", "policy")),
        Action(name="pin_block", keys="p", shown_as="p", description="Pin the selected block", hint=Hint("p", "pin")),
        Action(
            name="drop_block", keys="x", shown_as="x", description="Drop the selected block", hint=Hint("x", "drop")
        ),
        Action(
            name="try_fix",
            keys="f",
            shown_as="f",
            description="Try the cache fix, or undo it",
            hint=Hint("f", "try the fix"),
        ),
        Action(
            name="try_saving",
            keys="dollar_sign",
            shown_as="$",
            description="Try the best saving, then the next",
            hint=Hint("$", "try saving"),
        ),
        Action(
            name="compare",
            runs="study('compare')",
            keys="c",
            shown_as="c",
            description="Compare every policy",
            hint=Hint("c", "compare"),
        ),
        Action(
            name="sweep",
            runs="study('sweep')",
            keys="s",
            shown_as="s",
            description="Chart cost and losses against budget",
            hint=Hint("s", "sweep"),
        ),
        Action(
            name="save_policy",
            keys="w",
            shown_as="w",
            description="Write the policy and its design sheet",
            hint=Hint("w", "save"),
        ),
        Action(
            name="back",
            keys="escape",
            shown_as="esc",
            description="Leave the zoom, search or what-if",
            hint=Hint("esc", "back"),
        ),
    ],
    "App": [
        Action(name="sessions", runs="app.sessions", keys="o", shown_as="o", description="Open another session"),
        Action(name="toggle_bell", keys="B", shown_as="B", description="Ring the bell at warnings, or stop"),
        Action(name="switch_theme", runs="app.switch_theme", keys="T", shown_as="T", description="Dark or light theme"),
        Action(
            name="command_palette",
            runs="app.command_palette",
            keys="ctrl+p",
            shown_as="ctrl+p",
            description="Command palette",
        ),
        Action(name="help", keys="question_mark", shown_as="?", description="Help", hint=Hint("?", "help")),
        Action(name="quit", runs="app.quit", keys="q,ctrl+c", shown_as="q", description="Quit", hint=Hint("q", "quit")),
    ],
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
