"""The main screen: it hands each key, click and piece of news to the collaborator for it, and has the result drawn."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.model.blocks import Block
from inspector.model.names import one_line
from inspector.present.figures import parse_tokens
from inspector.present.profile import NamedProfile
from inspector.present.safe_text import visible
from inspector.present.savings import NO_SAVING, STILL_REPLAYING, leading_saving, word_saving
from inspector.session.demos import display_name
from inspector.session.session import Options
from inspector.tui import chrome
from inspector.tui.actions import ACTIONS
from inspector.tui.bars import block_at
from inspector.tui.copying import copy
from inspector.tui.inbox import Inbox, Replaced
from inspector.tui.painter import Painter
from inspector.tui.palette import palette_of
from inspector.tui.phrases import Searched
from inspector.tui.playback import Playback
from inspector.tui.probe_run import ProbeRunner, Subject
from inspector.tui.savings_worker import Saved, SavingsWorker
from inspector.tui.simulation_worker import Outcome, Study
from inspector.tui.timeline_grid import position_at
from inspector.tui.trace_worker import TraceUpdate, TraceWorker
from inspector.tui.view_state import ViewState
from inspector.tui.views.cost import CostView
from inspector.tui.views.evictions import EvictionsView
from inspector.tui.views.window import WindowView
from inspector.tui.what_if_controller import WhatIfController
from inspector.tui.widgets import Clicked, Wheeled, row_within
from inspector.tui.window_rows import ARRANGEMENTS, Arrangement

_NOTICE_SECONDS = 4
_STATUS_SECONDS = 10
_NOTICE_WIDTH = 200
_ACTIONS_WITHOUT_A_TRACE = ("help", "view", "pick_thread", "toggle_bell")
_VIEWS_OF_FINDINGS = ("Cache", "Stale", "Evictions", "Findings")

News = TraceUpdate | Outcome | NamedProfile | Saved | Searched | Exception


class Published(Message):
    """Carries a worker's news over to the screen's thread."""

    def __init__(self, news: News) -> None:
        super().__init__()
        self.news = news


class TraceScreen(Screen[None]):
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(action.keys, action.call, show=False) for action in ACTIONS.values()
    ]
    DEFAULT_CSS = """
    TraceScreen { overflow: hidden hidden; }
    TraceScreen Lines { padding: 0 1; }
    TraceScreen #panes { height: 1fr; }
    TraceScreen #detail { width: 1fr; padding-left: 1; }
    """

    def __init__(self, path: Path, options: Options) -> None:
        """Raises `InspectorError` if the path is a file of no use."""
        super().__init__()
        self._trace_worker = TraceWorker(path, options, self._publish)
        self._what_ifs = WhatIfController(self._publish)
        self._savings_worker = SavingsWorker(self._publish)
        self._inbox = Inbox(self._what_ifs, options.what_if)
        self._playback = Playback(self, self._play_on)
        self._probes = ProbeRunner(self.call_later, self._draw, self._tell, options.config)
        self._painter = Painter(self, display_name(path))

    @property
    def state(self) -> ViewState:
        assert self._inbox.state, "check_action holds actions back until there is a state"
        return self._inbox.state

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._inbox.state is not None or action in _ACTIONS_WITHOUT_A_TRACE

    def compose(self) -> ComposeResult:
        return self._painter.compose()

    def on_mount(self) -> None:
        self._trace_worker.start()
        self._what_ifs.start()
        self._savings_worker.start()
        self.set_interval(_STATUS_SECONDS, self._draw_status)
        self.app.theme_changed_signal.subscribe(self, lambda _theme: self._draw())

    def on_unmount(self) -> None:
        # The signal would keep this screen, and with it the whole trace.
        self.app.theme_changed_signal.unsubscribe(self)
        self._probes.stop()
        self._savings_worker.stop()
        self._what_ifs.stop()
        self._trace_worker.stop()

    def on_key(self) -> None:
        self._trace_worker.give_way()
        self._savings_worker.give_way()

    def on_resize(self) -> None:
        self._draw()

    # Drawing, telling and asking.

    def _draw(self, *, reselect: bool = False, keep_place: bool = True) -> None:
        palette = palette_of(self.app)
        update = self._inbox.update
        if update is None:
            self._painter.draw_loading(palette)
        elif update.report is None:
            self._painter.draw_waiting(update.waiting, palette)
        else:
            self.state.palette = palette
            if self._is_on_cost and (work := self.state.cost.work_for(self.state.report)):
                self.run_worker(lambda: self._publish(work()), thread=True)
            if search := self.state.phrases.work_for(self.state.report):
                self.run_worker(lambda: self._publish(search()), thread=True)
            status = chrome.status(self.state, update, self._playback)
            self._painter.draw(self.state, status, reselect=reselect, keep_place=keep_place)

    def _draw_status(self) -> None:
        """A session stops being live with no news to say so."""
        if self._inbox.state and self._inbox.update:
            self._painter.draw_header(self.state, chrome.status(self.state, self._inbox.update, self._playback))

    def _tell(self, message: str) -> None:
        self.notify(visible(message), markup=False, timeout=_NOTICE_SECONDS)

    def _ask(self, question: str, then: Callable[[str], None], suggestion: str = "") -> None:
        """`then` gets the answer, if there is one, and may refuse it with an `InspectorError`."""
        from inspector.tui.dialogs import Question

        def answered(answer: str | None) -> None:
            if answer and self._inbox.state:
                try:
                    then(answer)
                except InspectorError as error:
                    self._tell(str(error))

        self.app.push_screen(Question(question, suggestion), answered)

    # News from the workers.

    def _publish(self, news: News) -> None:
        self.post_message(Published(news))

    def on_published(self, event: Published) -> None:
        news = event.news
        if isinstance(news, TraceUpdate):
            self._painter.forecast.take(news)
            self._draw_news(self._inbox.take_update(news, palette_of(self.app)))
            self._savings_worker.follow(news)
        elif isinstance(news, Saved):
            self._inbox.take_savings(news)
            self._draw()
        elif isinstance(news, NamedProfile):
            self._take_profile(news)
        elif isinstance(news, Searched):
            self._take_search(news)
        elif isinstance(news, InspectorError):
            self._take_refusal(news)
        elif isinstance(news, Exception):
            raise news
        elif replaced := self._inbox.take_outcome(news):
            self._draw_news(replaced)

    def _draw_news(self, replaced: Replaced) -> None:
        """The selected row stays, unless its list is a new one."""
        self._draw(reselect=replaced == "trace" or (replaced == "window" and self._painter.follows_turn))

    def _take_search(self, searched: Searched) -> None:
        """The first answer to a new search moves the cursor. Those for a newer report do not."""
        if self._inbox.state:
            self.state.phrases.take(searched)
            found = self.state.phrases.newly_found()
            if found:
                self.state.go_to_phrase(found)
            self._draw(reselect=found is not None)

    def _take_refusal(self, error: InspectorError) -> None:
        """The what-if cannot be simulated, as when its reserve is larger than its budget."""
        self._tell(str(error))
        if self._inbox.state:
            self._what_ifs.change_to(self.state, WhatIf())
            self._draw(reselect=True)

    # Turns.

    def _go(self, position: int) -> None:
        self.state.go(position)
        self._draw(reselect=True)

    def action_step(self, direction: int) -> None:
        if self._is_on_cost:
            self.action_zoom_cost(direction)
        else:
            self.action_leap(direction)

    def action_leap(self, turns: int) -> None:
        self._go(self.state.position + turns)

    def action_first_turn(self) -> None:
        self._go(0)

    def action_last_turn(self) -> None:
        self._go(len(self.state.turns) - 1)

    def action_jump(self) -> None:
        def jump(typed: str) -> None:
            self.state.go_to(self.state.report.turn(parse_tokens(typed) or 0))
            self._draw(reselect=True)

        self._ask("Go to turn", jump)

    def action_go_to_stop(self, direction: int) -> None:
        if stop := self.state.next_stop(backwards=direction < 0):
            self.state.go_to(stop)
            self._draw(reselect=True)
        else:
            self._tell("No window held this phrase." if self.state.phrases.search else "No turn has a problem.")

    def action_zoom_timeline(self, closer: bool) -> None:
        zoom = self.state.zoom.closer if closer else self.state.zoom.wider
        zoom(len(self.state.turns))
        self._draw()

    def action_play(self) -> None:
        if self._playback.is_playing:
            self._playback.pause()
        else:
            if self.state.is_on_newest:
                self.state.go(0)
            self._playback.play()
        self._draw(reselect=True)

    def action_speed(self, factor: float) -> None:
        self._playback.change_speed(factor)
        self._draw(reselect=True)
        if not self._playback.is_playing:
            self._tell(f"Replay speed: {self._playback.speed:g} turns a second")

    def _play_on(self, turns: int) -> None:
        if self._inbox.state:
            self.state.go(self.state.position + turns)
        if self._inbox.state is None or self.state.is_on_newest:
            self._playback.pause()
        self._draw(reselect=True)

    def action_pick_thread(self) -> None:
        from inspector.tui.dialogs import ThreadChoice

        if update := self._inbox.update:
            choice = ThreadChoice(
                update.trace, update.thread_name, palette_of(self.app), self._trace_worker.pick_thread
            )
            self.app.push_screen(choice)

    def action_probe(self) -> None:
        from inspector.tui.probe_dialog import ProbeDialog

        state = self.state
        if state.working:
            self._tell("The what-if is still being worked out.")
        elif update := self._inbox.update:
            subject = Subject(file=update.file, report=state.report, turn=state.turn, marks=state.probed)
            self.app.push_screen(ProbeDialog(self._probes, subject, state.palette))

    # Views, lists and text.

    def action_view(self, name: str) -> None:
        self._painter.open_view(name)
        self._draw(reselect=True)

    def _select(self, index: int) -> None:
        view = self._painter.view(self.state)
        self._painter.selected = row_within(index, view.row_count)
        if view.row_moves_cursor and (evidence := view.evidence(self._painter.selected)):
            self.state.go_to(evidence.turn)
        self._draw(keep_place=False)

    def action_step_row(self, step: int) -> None:
        if self._painter.rows.display:
            self._select(self._painter.selected + step)
        else:
            self._painter.detail.move(step)

    def action_page_rows(self, direction: int) -> None:
        page = max(self._painter.rows.page, 1)
        self._select(self._painter.selected + direction * page)

    def action_page_detail(self, direction: int) -> None:
        page = max(self._painter.detail.size.height - 1, 1)
        self._painter.detail.move(direction * page)

    def action_zoom(self) -> None:
        self._painter.zoomed = not self._painter.zoomed
        self._draw()

    def action_open_evidence(self) -> None:
        view = self._painter.view(self.state)
        if view.toggle_fold(self._painter.selected):
            self._draw()
            return
        evidence = view.evidence(self._painter.selected)
        if evidence is None:
            if self._is_on_cost:
                self.action_zoom_cost(1)
            else:
                self.action_zoom()
            return
        if evidence.turn not in self.state.turns:
            self._trace_worker.pick_thread(evidence.turn.thread.name)
        self.state.go_to(evidence.turn, evidence.block)
        self.action_view("Window")

    def action_find(self) -> None:
        def search(phrase: str) -> None:
            self.state.phrases.start_search(phrase)
            self.action_view("Window")

        self._ask("Follow a phrase", search, self.state.phrases.search or "")

    def action_pin_phrase(self) -> None:
        if self.state.phrases.search:
            self.state.phrases.pin_search()
        elif self.state.phrases.pinned:
            self.state.phrases.pinned.pop()
        else:
            self._tell("Press / to follow a phrase, then * to pin it.")
        self._draw()

    def action_copy_finding(self, excerpts: bool = False) -> None:
        from inspector.present.export_quoters import export_quoter
        from inspector.present.shared_finding import as_markdown

        view = self._painter.view(self.state)
        if finding := view.finding(self._painter.selected):
            markdown = as_markdown(finding, export_quoter(view.report, excerpts=excerpts))
            holds = "with masked excerpts" if excerpts else "with no prompt text; Y adds excerpts"
            copy(self.app, markdown, f"{finding.code} as Markdown, {holds}.")
        else:
            self._tell("There is no finding here to copy.")

    def action_copy_paste(self) -> None:
        if paste := self._paste_at_hand():
            copy(self.app, visible(paste), one_line(paste, _NOTICE_WIDTH))
        else:
            self._tell("There is nothing to paste here.")

    def _paste_at_hand(self) -> str | None:
        """The selected finding's where the view lists findings, and elsewhere the saving's first."""
        view = self._painter.view(self.state)
        saving = self.state.saving_at_hand
        of_row = view.paste(self._painter.selected)
        of_saving = word_saving(saving, view.quoter.reader).paste if saving else None
        if view.name in _VIEWS_OF_FINDINGS and not self.state.tried_saving:
            return of_row
        return of_saving or of_row

    def action_back(self) -> None:
        state = self.state
        if self._painter.zoomed:
            self._painter.zoomed = False
        elif state.study and self._painter.view_name == "Budget":
            state.study = None
        elif self._is_on_cost and state.cost.path:
            self._painter.selected = state.cost.zoom_out(self._painter.selected)
        elif state.phrases.search:
            state.phrases.search = None
        elif state.zoom.span:
            state.zoom.span = None
        else:
            self._what_ifs.leave(state)
            self._draw_what_if()
            return
        self._draw()

    def action_toggle_bell(self) -> None:
        forecast = self._painter.forecast
        forecast.rings = not forecast.rings
        forecast.redraw()
        if forecast.rings:
            self._tell("The bell will ring for a new warning, and shortly before the cache expires or a compaction.")
        else:
            self._tell("The bell is off.")

    def action_help(self) -> None:
        from inspector.tui.dialogs import Help

        self.app.push_screen(Help(palette_of(self.app)))

    # The Evictions view.

    def action_tick(self) -> None:
        view = self._painter.view(self.state)
        said = set(view.said_at(self._painter.selected)) if isinstance(view, EvictionsView) else set()
        if not said:
            self._tell("Select something that you said in the Evictions view first.")
        elif said <= self.state.ticked:
            self.state.ticked -= said
        else:
            self.state.ticked |= said
        self._draw()

    def action_copy_said(self, for_compact: bool) -> None:
        from inspector.present.recall import for_agent

        view = self._painter.view(self.state)
        if isinstance(view, EvictionsView) and (said := view.said_to_copy(self._painter.selected)):
            lines = for_agent(said, view.quoter.reader, for_compact=for_compact)
            copy(self.app, visible(lines.text), lines.notice)
        else:
            self._tell("Tick lines in the Evictions view with m first.")

    # Grouping, and the Cost view.

    @property
    def _is_on_cost(self) -> bool:
        return self._painter.view_name == CostView.name

    def _take_profile(self, shown: NamedProfile) -> None:
        if self._inbox.state:
            selected = self.state.cost.take(shown, self._painter.selected)
            if self._is_on_cost:
                self._painter.selected = selected
                self._draw()

    def action_zoom_cost(self, direction: int) -> None:
        if self._is_on_cost:
            zoom = self.state.cost.zoom_in if direction > 0 else self.state.cost.zoom_out
            self._select(zoom(self._painter.selected))

    def action_step_out(self) -> None:
        if self._is_on_cost:
            self.action_zoom_cost(-1)
        else:
            self._select(self._painter.view(self.state).close_around(self._painter.selected))

    def action_regroup(self, step: int) -> None:
        if self._is_on_cost:
            self.state.cost.regroup(step)
            self.action_view(CostView.name)
        else:
            place = ARRANGEMENTS.index(self.state.arrangement) + step
            self._arrange(ARRANGEMENTS[place % len(ARRANGEMENTS)])

    def action_sort(self) -> None:
        if self._is_on_cost:
            self._select(self.state.cost.sort())
        else:
            self._arrange("prompt" if self.state.arrangement == "size" else "size")

    def _arrange(self, arrangement: Arrangement) -> None:
        self.state.arrangement = arrangement
        self.state.target = None
        self.action_view(self._painter.view_name if self._painter.follows_turn else WindowView.name)

    def _click_icicle(self, view: CostView, event: Clicked) -> None:
        if event.double:
            # The first click has zoomed in, or has selected a leaf.
            if view.was_leaf_clicked:
                self.action_open_evidence()
        elif (row := view.click_chart(event.x, event.y)) is not None:
            self._select(row)

    # What if.

    def _draw_what_if(self) -> None:
        """The recording is back at once. A simulation comes later, and its row is chosen then."""
        self._draw(reselect=not self.state.what_if.changes_anything)

    def action_step_budget(self, direction: int) -> None:
        self._what_ifs.step_budget(self.state, up=direction > 0)
        self._draw_what_if()

    def action_type_budget(self) -> None:
        def set_budget(typed: str) -> None:
            self._what_ifs.set_budget(self.state, typed)
            self._draw_what_if()

        self._ask("Budget in tokens, such as 60k", set_budget)

    def action_step_reserve(self, direction: int) -> None:
        self._what_ifs.step_reserve(self.state, up=direction > 0)
        self._draw_what_if()

    def action_next_policy(self) -> None:
        self._what_ifs.next_policy(self.state)
        self._draw_what_if()

    def _change_selected_block(self, change: Callable[[ViewState, Block], None]) -> None:
        view = self._painter.view(self.state)
        if isinstance(view, WindowView) and (block := view.block(self._painter.selected)):
            change(self.state, block)
            self._draw_what_if()
        else:
            self._tell("Select a block in the Window or Budget view first.")

    def action_pin_block(self) -> None:
        self._change_selected_block(self._what_ifs.toggle_pin)

    def action_drop_block(self) -> None:
        self._change_selected_block(self._what_ifs.toggle_drop)

    def action_try_fix(self) -> None:
        selected = self._painter.view(self.state).finding(self._painter.selected)
        if self._what_ifs.try_next_fix(self.state, selected):
            self._draw_what_if()
        else:
            self._tell("No replayable fix would help this trace.")

    def action_try_saving(self) -> None:
        if self.state.savings:
            self._what_ifs.try_next_saving(self.state)
            self._draw_what_if()
        else:
            self._tell(STILL_REPLAYING if self.state.savings is None else NO_SAVING)

    def action_study(self, study: Study) -> None:
        self._what_ifs.toggle_study(self.state, study)
        self._painter.view_name = "Budget"
        self._draw_what_if()

    def action_save_policy(self) -> None:
        def save(name: str) -> None:
            sheet = self._what_ifs.save(self.state, Path(os.path.expanduser(name)))
            self._tell(f"Wrote {name} and {sheet}.")

        if self.state.what_if.changes_anything and not self.state.working:
            self._ask("Write the policy to", save, "policy.toml")
        else:
            self._tell("Try a budget or a policy first.")

    # The mouse.

    def on_wheeled(self, event: Wheeled) -> None:
        if self._inbox.state and event.widget.id == "timeline" and not self._is_on_cost:
            self.action_zoom_timeline(event.is_up)

    def on_clicked(self, event: Clicked) -> None:
        if self._inbox.state is None:
            return
        view = self._painter.view(self.state)
        match event.widget.id:
            case "tabs":
                if name := chrome.tab_at(event.x, self.state, self._painter.width):
                    self.action_view(name)
            case "headline":
                is_about_money = event.y > 0 or leading_saving(self.state.savings or (), self.state.recording)
                self.action_view(CostView.name if is_about_money else "Findings")
            case "timeline" if isinstance(view, CostView):
                self._click_icicle(view, event)
            case "rows" if isinstance(view, CostView) and event.y < 0:
                self._select(view.explorer.sort(view.order_at(event.x, self._painter.rows.width)))
            case "timeline":
                self._go(position_at(self.state, self._painter.width, event.x))
            case "lead":
                _, turn = self.state.shown
                if isinstance(view, WindowView) and view.name == WindowView.name and len(turn.window):
                    self._select(view.row_of(block_at(turn, event.x, self._painter.width)))
            case "rows":
                self._select(event.y)
                if event.double:
                    self.action_open_evidence()
