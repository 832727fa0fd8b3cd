"""The home screen's keys, footer, help and commands."""

from inspector.tui.actions import ACTIONS as TRACE_ACTIONS
from inspector.tui.actions import Action, Hint
from inspector.tui.home.panes import AGENTS, DAYS, FINDINGS, MODELS, PROJECTS, SAVINGS, TOPIC_PANES

_PANE_DESCRIPTIONS = {
    DAYS: "Spend by day",
    PROJECTS: "Spend by project",
    MODELS: "Spend by model",
    SAVINGS: "What would have saved most",
    FINDINGS: "What went wrong, and its cost",
    AGENTS: "Spend by agent",
}

GROUPS: dict[str, list[Action]] = {
    "Lists": [
        Action(
            name="next_row",
            runs="step(1)",
            keys="down,j",
            shown_as="↓ j",
            description="Next row",
            hint=Hint("↑↓", "select"),
        ),
        Action(name="previous_row", runs="step(-1)", keys="up,k", shown_as="↑ k", description="Previous row"),
        Action(name="page(1)", keys="pagedown,ctrl+d", shown_as="pgdn", description="A page of rows down"),
        Action(name="page(-1)", keys="pageup,ctrl+u", shown_as="pgup", description="A page of rows up"),
        Action(name="end(-1)", keys="g,home", shown_as="g", description="First row"),
        Action(name="end(1)", keys="G,end", shown_as="G", description="Last row"),
        Action(
            name="choose",
            keys="enter",
            shown_as="enter",
            description="Open the session; o comes back",
            hint=Hint("enter", "open"),
        ),
        Action(name="scroll_detail(1)", keys="J", shown_as="J", description="Scroll the detail down"),
        Action(name="scroll_detail(-1)", keys="K", shown_as="K", description="Scroll the detail up"),
        Action(
            name="copy_paste",
            keys="C",
            shown_as="C",
            description="Copy the setting or command to paste",
            hint=Hint("C", "copy fix"),
        ),
    ],
    "Which sessions": [
        Action(
            name="filter",
            keys="slash",
            shown_as="/",
            description="Filter by anything that you typed",
            hint=Hint("/", "filter"),
        ),
        Action(
            name="sort",
            runs="sort(1)",
            keys="s",
            shown_as="s",
            description="Sort by the next column",
            hint=Hint("s", "sort"),
        ),
        Action(name="sort(-1)", keys="S", shown_as="S", description="Sort by the column before"),
        Action(name="reverse", keys="r", shown_as="r", description="Reverse the order"),
        Action(
            name="period",
            runs="period(1)",
            keys="p",
            shown_as="p",
            description="A longer period",
            hint=Hint("p", "period"),
        ),
        Action(name="period(-1)", keys="P", shown_as="P", description="A shorter period"),
        Action(
            name="back",
            keys="escape",
            shown_as="esc",
            description="Show all again, or back to the trace",
            hint=Hint("esc", "back"),
        ),
    ],
    "Panes": [
        Action(
            name="next_pane",
            runs="next_pane(1)",
            keys="tab",
            shown_as="tab",
            description="Next pane",
            hint=Hint("tab", "next pane"),
        ),
        Action(name="next_pane(-1)", keys="shift+tab", shown_as="⇧tab", description="The pane before"),
        Action(
            name="sideways",
            runs="sideways(1)",
            keys="right,l",
            shown_as="→ l",
            description="Next day, or next pane",
            hint=Hint("←→", "day"),
        ),
        Action(name="sideways(-1)", keys="left,h", shown_as="← h", description="The day or pane before"),
        *(
            Action(name=f"pane({name!r})", keys=str(number), shown_as=str(number), description=_PANE_DESCRIPTIONS[name])
            for number, name in enumerate(TOPIC_PANES, 1)
        ),
        Action(
            name="keep_topic",
            runs="choose",
            keys="enter",
            shown_as="enter",
            description="Go to the sessions of that row",
            hint=Hint("enter", "its sessions"),
        ),
    ],
    "App": [TRACE_ACTIONS[name] for name in ("switch_theme", "command_palette", "help", "quit")],
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
