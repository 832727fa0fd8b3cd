"""One table of actions drives the keys, the footer, the help and the command palette."""

from typing import NamedTuple

from msgspec import Struct
from textual.actions import parse


class Hint(NamedTuple):
    """An entry of the footer."""

    keys: str
    label: str


class Action(Struct, frozen=True, kw_only=True):
    name: str
    runs: str | None = None
    """What to run, if not the name itself.

    "view('Cost')" is the screen's `action_view`, "app.quit" the app's `action_quit`, and "turns.leap(1)" the method
    `leap` in `handlers/turns.py`.
    """
    keys: str
    shown_as: str
    """The keys as the help shows them."""
    description: str
    hint: Hint | None = None

    @property
    def call(self) -> str:
        """As Textual takes it."""
        runs = self.runs or self.name
        owner, _, _ = parse(runs)
        return runs if owner in ("", "app") else f"handle({runs!r})"


_VIEWS = {
    "Window": "what the model was sent",
    "Cache": "what was paid for again",
    "Stale": "what is out of date",
    "Evictions": "what was forgotten",
    "Budget": "try a smaller window",
    "Findings": "all, the worst first",
    "Cost": "where the money went",
}
VIEW_NAMES = tuple(_VIEWS)

GROUPS: dict[str, list[Action]] = {
    "Turns": [
        Action(
            name="next_turn",
            runs="turns.step(1)",
            keys="right,l",
            shown_as="→ l",
            description="Next turn",
            hint=Hint("←→", "turn"),
        ),
        Action(name="previous_turn", runs="turns.step(-1)", keys="left,h", shown_as="← h", description="Previous turn"),
        Action(
            name="ten_turns_on",
            runs="turns.leap(10)",
            keys="shift+right,right_square_bracket",
            shown_as="]",
            description="Ten turns on",
        ),
        Action(
            name="ten_turns_back",
            runs="turns.leap(-10)",
            keys="shift+left,left_square_bracket",
            shown_as="[",
            description="Ten turns back",
        ),
        Action(name="first_turn", runs="turns.first_turn", keys="g,home", shown_as="g", description="First turn"),
        Action(
            name="last_turn",
            runs="turns.last_turn",
            keys="G,end",
            shown_as="G",
            description="Last turn, and follow the file",
        ),
        Action(name="jump", runs="turns.jump", keys="colon", shown_as=":", description="Go to a turn by number"),
        Action(
            name="next_problem",
            runs="turns.go_to_stop(1)",
            keys="n",
            shown_as="n",
            description="Next problem, or next match",
            hint=Hint("n/N", "problem"),
        ),
        Action(
            name="previous_problem",
            runs="turns.go_to_stop(-1)",
            keys="N",
            shown_as="N",
            description="Previous problem, or previous match",
        ),
        Action(
            name="zoom_timeline",
            runs="turns.zoom_timeline(True)",
            keys="full_stop",
            shown_as=".",
            description="Zoom the timeline in",
            hint=Hint(",/.", "zoom"),
        ),
        Action(
            name="widen_timeline",
            runs="turns.zoom_timeline(False)",
            keys="comma",
            shown_as=",",
            description="Zoom the timeline out",
        ),
        Action(
            name="play",
            runs="turns.play",
            keys="space",
            shown_as="space",
            description="Play or pause",
            hint=Hint("space", "play"),
        ),
        Action(name="faster", runs="turns.speed(2)", keys="greater_than_sign", shown_as=">", description="Play faster"),
        Action(name="slower", runs="turns.speed(0.5)", keys="less_than_sign", shown_as="<", description="Play slower"),
        Action(name="probe", keys="a", shown_as="a", description="Ask a model about this turn"),
        Action(name="pick_thread", keys="t", shown_as="t", description="Switch thread", hint=Hint("t", "thread")),
    ],
    "Views": [
        Action(
            name=name,
            runs=f"view({name!r})",
            keys=str(number),
            shown_as=str(number),
            description=f"{name} view: {shows}",
        )
        for number, (name, shows) in enumerate(_VIEWS.items(), 1)
    ],
    "Lists and text": [
        Action(
            name="next_row",
            runs="lists.step_row(1)",
            keys="down,j",
            shown_as="↓ j",
            description="Next row",
            hint=Hint("↑↓", "select"),
        ),
        Action(name="previous_row", runs="lists.step_row(-1)", keys="up,k", shown_as="↑ k", description="Previous row"),
        Action(
            name="page_down",
            runs="lists.page_rows(1)",
            keys="ctrl+d",
            shown_as="ctrl+d",
            description="A page of rows down",
        ),
        Action(
            name="page_up",
            runs="lists.page_rows(-1)",
            keys="ctrl+u",
            shown_as="ctrl+u",
            description="A page of rows up",
        ),
        Action(
            name="open_evidence",
            runs="lists.open_evidence",
            keys="enter",
            shown_as="enter",
            description="Open a group, or go to the evidence",
            hint=Hint("enter", "open"),
        ),
        Action(
            name="scroll_down",
            runs="lists.page_detail(1)",
            keys="pagedown,J",
            shown_as="pgdn J",
            description="Scroll the detail down",
            hint=Hint("J/K", "scroll"),
        ),
        Action(
            name="scroll_up",
            runs="lists.page_detail(-1)",
            keys="pageup,K",
            shown_as="pgup K",
            description="Scroll the detail up",
        ),
        Action(
            name="enlarge_detail",
            runs="lists.enlarge_detail",
            keys="z",
            shown_as="z",
            description="Enlarge the detail, or restore it",
            hint=Hint("z", "detail"),
        ),
        Action(
            name="find",
            runs="turns.find",
            keys="slash",
            shown_as="/",
            description="Follow a phrase through the turns",
            hint=Hint("/", "find"),
        ),
        Action(
            name="pin_phrase",
            runs="turns.pin_phrase",
            keys="asterisk",
            shown_as="*",
            description="Pin the phrase, or unpin the last",
            hint=Hint("*", "pin phrase"),
        ),
        Action(
            name="copy_finding",
            runs="clipboard.copy_finding",
            keys="y",
            shown_as="y",
            description="Copy the finding, with no prompt text",
            hint=Hint("y", "copy"),
        ),
        Action(
            name="copy_with_excerpts",
            runs="clipboard.copy_finding(True)",
            keys="Y",
            shown_as="Y",
            description="Copy it with masked excerpts",
        ),
        Action(
            name="copy_paste",
            runs="clipboard.copy_paste",
            keys="C",
            shown_as="C",
            description="Copy the setting, command or line to paste",
            hint=Hint("C", "copy fix"),
        ),
    ],
    "Evictions view": [
        Action(
            name="tick",
            runs="clipboard.tick",
            keys="m",
            shown_as="m",
            description="Tick a line, or untick it",
            hint=Hint("m", "tick"),
        ),
        Action(
            name="copy_for_compact",
            runs="clipboard.copy_said(True)",
            keys="i",
            shown_as="i",
            description="Copy lines as a /compact instruction",
            hint=Hint("i", "/compact"),
        ),
        Action(
            name="copy_for_instructions",
            runs="clipboard.copy_said(False)",
            keys="I",
            shown_as="I",
            description="Copy lines for CLAUDE.md or AGENTS.md",
            hint=Hint("I", "as rules"),
        ),
    ],
    "Window and Cost views": [
        Action(
            name="zoom_out",
            runs="lists.step_out",
            keys="backspace",
            shown_as="bksp",
            description="Close the group; in Cost, zoom out",
            hint=Hint("←→", "zoom"),
        ),
        Action(
            name="regroup",
            runs="lists.regroup(1)",
            keys="v",
            shown_as="v",
            description="Group by prompt, lane, tool or file",
            hint=Hint("v", "group"),
        ),
        Action(
            name="regroup_back", runs="lists.regroup(-1)", keys="V", shown_as="V", description="The grouping before"
        ),
        Action(
            name="sort",
            runs="lists.sort",
            keys="S",
            shown_as="S",
            description="Sort by size; in Cost, the next column",
            hint=Hint("S", "sort"),
        ),
    ],
    "What if": [
        Action(
            name="lower_budget",
            runs="what_if.step_budget(-1)",
            keys="minus",
            shown_as="-",
            description="Smaller budget",
            hint=Hint("+/-", "budget"),
        ),
        Action(
            name="raise_budget",
            runs="what_if.step_budget(1)",
            keys="plus,equals_sign",
            shown_as="+",
            description="Larger budget",
        ),
        Action(name="type_budget", runs="what_if.type_budget", keys="b", shown_as="b", description="Type a budget"),
        Action(
            name="raise_reserve",
            runs="what_if.step_reserve(1)",
            keys="r",
            shown_as="r",
            description="Larger output reserve",
            hint=Hint("r/R", "reserve"),
        ),
        Action(
            name="lower_reserve",
            runs="what_if.step_reserve(-1)",
            keys="R",
            shown_as="R",
            description="Smaller output reserve",
        ),
        Action(
            name="next_policy",
            runs="what_if.next_policy",
            keys="P",
            shown_as="P",
            description="Next policy",
            hint=Hint("P", "policy"),
        ),
        Action(
            name="pin_block",
            runs="what_if.pin_block",
            keys="p",
            shown_as="p",
            description="Pin the selected block",
            hint=Hint("p", "pin"),
        ),
        Action(
            name="drop_block",
            runs="what_if.drop_block",
            keys="x",
            shown_as="x",
            description="Drop the selected block",
            hint=Hint("x", "drop"),
        ),
        Action(
            name="try_fix",
            runs="what_if.try_fix",
            keys="f",
            shown_as="f",
            description="Try the cache fix, or undo it",
            hint=Hint("f", "try the fix"),
        ),
        Action(
            name="try_saving",
            runs="what_if.try_saving",
            keys="dollar_sign",
            shown_as="$",
            description="Try the best saving, then the next",
            hint=Hint("$", "try saving"),
        ),
        Action(
            name="compare",
            runs="what_if.study('compare')",
            keys="c",
            shown_as="c",
            description="Compare every policy",
            hint=Hint("c", "compare"),
        ),
        Action(
            name="sweep",
            runs="what_if.study('sweep')",
            keys="s",
            shown_as="s",
            description="Chart cost and losses against budget",
            hint=Hint("s", "sweep"),
        ),
        Action(
            name="save_policy",
            runs="what_if.save_policy",
            keys="w",
            shown_as="w",
            description="Write the policy and its design sheet",
            hint=Hint("w", "save"),
        ),
        Action(
            name="back",
            runs="what_if.back",
            keys="escape",
            shown_as="esc",
            description="Leave the zoom, search or what-if",
            hint=Hint("esc", "back"),
        ),
    ],
    "App": [
        Action(
            name="sessions",
            runs="app.sessions",
            keys="o",
            shown_as="o",
            description="Open another session",
            hint=Hint(keys="o", label="sessions"),
        ),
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
