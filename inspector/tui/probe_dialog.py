"""The dialog of a probe: its form, its plan to agree to, and its answers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

from msgspec.structs import asdict
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Label, RadioButton, RadioSet, Static

from inspector.config import ProbeSettings, user_probe_settings
from inspector.errors import InspectorError
from inspector.present.figures import parse_tokens, place
from inspector.present.safe_text import visible
from inspector.tui.palette import Palette
from inspector.tui.probe_run import ProbeRunner, Stage, Subject
from inspector.tui.text import line

# Each field's label, and its hint or its choices.
_FIELDS: dict[str, tuple[str, str | tuple[str, ...]]] = {
    "ask": ("Question", "Which database did we choose?"),
    "expect": ("Expect", "what a right answer holds"),
    "kind": ("Probe", ("once", "over turns", "positions", "blame")),
    "plant": ("Plant", "the fact to plant at five depths"),
    "repeat": ("Repeat", "1"),
    "endpoint": ("Endpoint", "the base URL, as the API's SDK takes it"),
    "model": ("Model", "its name there"),
    "api": ("API", ("openai", "anthropic")),
}
_POSITIONS = 5
_KEYS: dict[Stage, tuple[tuple[str, str], ...]] = {
    "form": (("enter", "see the cost"), ("tab", "next field"), ("←→ space", "choose"), ("esc", "close")),
    "planning": (("…", "working out the cost"),),
    "planned": (("y", "send"), ("n", "back"), ("esc", "close")),
    "sending": (("s", "stop"), ("esc", "go on in the background")),
    "done": (("a", "ask again"), ("esc", "close")),
}


class ProbeDialog(ModalScreen[None]):
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("y", "send"),
        Binding("n,a", "edit"),
        Binding("s,ctrl+c", "stop"),
    ]
    DEFAULT_CSS = """
    ProbeDialog { align: center bottom; background: transparent; }
    ProbeDialog #frame { height: auto; padding: 0 1; border: round $primary; background: $background; }
    ProbeDialog #frame { border-title-style: bold; }
    ProbeDialog #form, ProbeDialog Horizontal { height: auto; }
    ProbeDialog Label { width: 10; }
    ProbeDialog Input { width: 1fr; }
    ProbeDialog RadioSet { layout: horizontal; width: 1fr; height: 1; }
    ProbeDialog RadioSet > RadioButton { width: auto; margin-right: 2; }
    ProbeDialog #scroll { height: auto; max-height: 60vh; scrollbar-size-vertical: 1; }
    ProbeDialog #keys { margin-top: 1; }
    """

    def __init__(self, runner: ProbeRunner, subject: Subject, palette: Palette) -> None:
        super().__init__()
        self._runner = runner
        self._subject = subject
        self._palette = palette
        # A plan is agreed to only where it was made.
        if runner.stage in ("form", "planned"):
            runner.edit()
        if not runner.typed:
            # A fault in the config is told when the plan is made.
            with suppress(InspectorError):
                runner.typed = {name: value for name, value in asdict(user_probe_settings()).items() if value}

    def compose(self) -> ComposeResult:
        with Vertical(id="frame"):
            with Vertical(id="form"):
                for name, (label, _) in _FIELDS.items():
                    yield Horizontal(Label(label), self._field(name), id=f"{name}-row")
            yield VerticalScroll(Static(id="lines"), id="scroll")
            yield Static(id="keys")

    def _field(self, name: str) -> Input | RadioSet:
        _, hint = _FIELDS[name]
        typed = self._runner.typed.get(name, "")
        if isinstance(hint, str):
            return Input(typed, placeholder=hint, id=name, compact=True)
        chosen = typed if typed in hint else hint[0]
        return RadioSet(*(RadioButton(each, each == chosen, compact=True) for each in hint), id=name, compact=True)

    def on_mount(self) -> None:
        self._runner.watcher = self._draw
        self._draw()

    def on_unmount(self) -> None:
        self._runner.watcher = None
        if self._runner.stage == "done":
            self._runner.edit()  # The answers have been seen.

    def _draw(self) -> None:
        runner = self._runner
        is_form = runner.stage == "form"
        what_if = ", under the what-if" if self._subject.report.what_if else ""
        title = f"Ask a model about {place(self._subject.turn)}{what_if}"
        is_earlier = runner.stage in ("sending", "done")
        self.query_one("#frame").border_title = Content(visible("Answers" if is_earlier else title))
        self.query_one("#form").display = is_form
        self.query_one("#plant-row").display = runner.typed.get("kind") == "positions"
        scroll = self.query_one("#scroll", VerticalScroll)
        scroll.display = bool(runner.lines)
        self.query_one("#lines", Static).update(Text("\n").join(self._lines()))
        scroll.scroll_end(animate=False)
        keys = (("…", "stopping after this call"),) if runner.stage == "sending" and runner.is_stopping else None
        hints = [part for key, label in keys or _KEYS[runner.stage] for part in (self._palette.key(key), f" {label}  ")]
        self.query_one("#keys", Static).update(line(*hints))
        self.set_focus(self.query_one("#ask") if is_form else scroll)

    def _lines(self) -> Iterator[Text]:
        for words in self._runner.lines:
            text = line((words, self._palette.bad if self._runner.stage == "form" else ""))
            text.highlight_words(["✓"], self._palette.good)
            text.highlight_words(["✗"], self._palette.bad)
            yield text

    def on_input_changed(self, event: Input.Changed) -> None:
        self._runner.typed[event.input.id or ""] = event.value.strip()

    def on_radio_set_changed(self, event: RadioSet.Changed) -> None:
        self._runner.typed[event.radio_set.id or ""] = str(event.pressed.label)
        self.query_one("#plant-row").display = self._runner.typed.get("kind") == "positions"

    def on_input_submitted(self) -> None:
        typed = self._runner.typed
        needed = ["ask", "expect", *(["plant"] if typed.get("kind") == "positions" else []), "endpoint", "model"]
        if missing := next((name for name in needed if not typed.get(name)), None):
            self.set_focus(self.query_one(f"#{missing}"))
        elif self._runner.stage == "form":
            settings = ProbeSettings(endpoint=typed["endpoint"], model=typed["model"], api=typed.get("api"))
            self._runner.plan(self._subject, settings, _question_fields(typed))

    def action_send(self) -> None:
        self._runner.send()

    def action_edit(self) -> None:
        if self._runner.stage in ("planned", "done"):
            self._runner.edit()

    def action_stop(self) -> None:
        if self._runner.stage == "sending":
            self._runner.stop()
            self._draw()


def _question_fields(typed: dict[str, str]) -> dict[str, Any]:
    kind = typed.get("kind")
    planting = {"positions": _POSITIONS, "plant": typed["plant"]} if kind == "positions" else {}
    return {
        "ask": typed["ask"],
        "expect": typed["expect"],
        "over_turns": kind == "over turns",
        "blame": kind == "blame",
        "repeat": parse_tokens(typed.get("repeat") or "1") or 0,
        **planting,
    }
