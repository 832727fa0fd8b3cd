"""One table of actions drives the keys, the footer, the help and the palette."""

from typing import NamedTuple


class Action(NamedTuple):
    name: str
    keys: str
    shown_as: str
    """The keys as the help shows them."""
    description: str
    footer: tuple[str, str] | None = None


VIEW_NAMES = ("Window", "Cache", "Stale", "Evictions", "Budget", "Findings")

GROUPS: dict[str, list[Action]] = {
    "Turns": [
        Action("next_turn", "right,l", "→ l", "Next turn", ("←→", "turn")),
        Action("previous_turn", "left,h", "← h", "Previous turn"),
        Action("leap(10)", "shift+right,right_square_bracket", "]", "Ten turns on"),
        Action("leap(-10)", "shift+left,left_square_bracket", "[", "Ten turns back"),
        Action("first_turn", "g,home", "g", "First turn"),
        Action("last_turn", "G,end", "G", "Last turn, and follow the file"),
        Action("jump", "colon", ":", "Go to a turn by number"),
        Action("next_problem", "n", "n", "Next problem, or next match", ("n/N", "problem")),
        Action("previous_problem", "N", "N", "Previous problem, or previous match"),
        Action("play", "space", "space", "Play or pause", ("space", "play")),
        Action("speed(2)", "greater_than_sign", ">", "Play faster"),
        Action("speed(0.5)", "less_than_sign", "<", "Play slower"),
        Action("pick_thread", "t", "t", "Switch thread", ("t", "thread")),
    ],
    "Views": [Action(f"view({at})", str(at + 1), str(at + 1), f"{name} view") for at, name in enumerate(VIEW_NAMES)],
    "Lists and text": [
        Action("next_row", "down,j", "↓ j", "Next row", ("↑↓", "select")),
        Action("previous_row", "up,k", "↑ k", "Previous row"),
        Action("page_rows(1)", "ctrl+d", "ctrl+d", "A page of rows down"),
        Action("page_rows(-1)", "ctrl+u", "ctrl+u", "A page of rows up"),
        Action("open_evidence", "enter", "enter", "Go to the evidence", ("enter", "evidence")),
        Action("scroll_down", "pagedown,J", "pgdn J", "Scroll the detail down", ("J/K", "scroll")),
        Action("scroll_up", "pageup,K", "pgup K", "Scroll the detail up"),
        Action("zoom", "z", "z", "Enlarge the detail, or restore it"),
        Action("find", "slash", "/", "Follow a phrase through the turns", ("/", "find")),
        Action("pin_phrase", "asterisk", "*", "Pin the phrase, or unpin the last", ("*", "pin phrase")),
        Action("copy_finding", "y", "y", "Copy the finding as Markdown", ("y", "copy")),
    ],
    "What if": [
        Action("lower_budget", "minus", "-", "Smaller budget", ("+/-", "budget")),
        Action("raise_budget", "plus,equals_sign", "+", "Larger budget"),
        Action("type_budget", "b", "b", "Type a budget"),
        Action("raise_reserve", "r", "r", "Larger output reserve", ("r/R", "reserve")),
        Action("lower_reserve", "R", "R", "Smaller output reserve"),
        Action("next_policy", "P", "P", "Next policy", ("P", "policy")),
        Action("pin_block", "p", "p", "Pin the selected block", ("p", "pin")),
        Action("drop_block", "x", "x", "Drop the selected block", ("x", "drop")),
        Action("try_fix", "f", "f", "Try the cache fix, or undo it", ("f", "try the fix")),
        Action("compare", "c", "c", "Compare every policy", ("c", "compare")),
        Action("sweep", "s", "s", "Chart cost and losses against budget", ("s", "sweep")),
        Action("save_policy", "w", "w", "Write the policy and its design sheet", ("w", "save")),
        Action("back", "escape", "esc", "Leave the zoom, search or what-if", ("esc", "back")),
    ],
    "App": [
        Action("app.sessions", "o", "o", "Open another session"),
        Action("app.switch_theme", "T", "T", "Dark or light theme"),
        Action("app.command_palette", "ctrl+p", "ctrl+p", "Command palette"),
        Action("help", "question_mark", "?", "Help", ("?", "help")),
        Action("app.quit", "q,ctrl+c", "q", "Quit", ("q", "quit")),
    ],
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
