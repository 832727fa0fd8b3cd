"""What the keys that change the what-if do."""

from __future__ import annotations

from pathlib import Path

from inspector.assembly.policy import POLICIES
from inspector.errors import InspectorError
from inspector.text import parse_tokens
from inspector.tui.actions import VIEW_NAMES
from inspector.tui.lab import Study
from inspector.tui.stage import Stage
from inspector.tui.views.window import WindowView

_BUDGET_STEP = 0.85
_RESERVES = (0, 256, 512, 1000, 2000, 4000, 8000, 16000, 32000, 64000)


class WhatIfKeys(Stage):
    def _budget(self) -> int:
        """Where a step starts from. A window far larger than the trace needs would take many steps to matter."""
        scene = self._scene
        turn, peak = scene.turn.recorded, scene.recording.summary.peak_tokens or 1
        recorded = scene.recording.budget_of(turn)
        return scene.what_if.resolved().budget or (recorded if recorded and recorded <= peak * 1.25 else peak)

    def _step_budget(self, factor: float) -> None:
        what_if = self._scene.what_if
        budget = int(float(f"{self._budget() * factor:.2g}"))
        self.set_what_if(what_if._replace(budget=min(max(budget, (what_if.resolved().reserve or 0) + 10), 1 << 30)))

    def action_lower_budget(self) -> None:
        self._step_budget(_BUDGET_STEP)

    def action_raise_budget(self) -> None:
        self._step_budget(1 / _BUDGET_STEP)

    def action_type_budget(self) -> None:
        def set_budget(typed: str) -> None:
            if not (budget := parse_tokens(typed)):
                raise InspectorError("A budget is a number of tokens, such as 8000 or 60k.")
            self.set_what_if(self._scene.what_if._replace(budget=budget))

        self._ask("Budget in tokens, such as 60k", set_budget)

    def action_raise_reserve(self, lower: bool = False) -> None:
        scene, budget = self._scene, self._budget()
        reserve = scene.what_if.resolved().reserve
        if reserve is None:
            reserve = scene.turn.reserve if scene.recording.trace.declares_lanes else 0
        steps = [step for step in _RESERVES if (step < reserve if lower else reserve < step < budget)] or [reserve]
        self.set_what_if(scene.what_if._replace(budget=budget, reserve=steps[-1 if lower else 0]))

    def action_lower_reserve(self) -> None:
        self.action_raise_reserve(lower=True)

    def action_next_policy(self) -> None:
        what_if, names = self._scene.what_if, list(POLICIES)
        now = what_if.resolved()
        following = (
            names[(names.index(now.name) + 1) % len(names)] if now.name in names and what_if.is_budgeted else names[0]
        )
        self.set_what_if(
            what_if._replace(
                policy=POLICIES[following]._replace(pin=now.pin, drop=now.drop),
                budget=self._budget(),
                reserve=now.reserve,
            )
        )

    def action_pin_block(self, drop: bool = False) -> None:
        scene = self._scene
        view = self.view(scene)
        if not isinstance(view, WindowView) or not self.rows.count:
            self.tell("Select a block in the Window or Budget view first.")
            return
        policy, scene.target = scene.what_if.resolved(), view.block(self.selected)
        name = scene.report.name(scene.target)
        pin, dropped = (tuple(other for other in names if other != name) for names in (policy.pin, policy.drop))
        if name not in (policy.drop if drop else policy.pin):
            pin, dropped = (pin, (*dropped, name)) if drop else ((*pin, name), dropped)
        self.set_what_if(scene.what_if._replace(policy=policy._replace(pin=pin, drop=dropped)))

    def action_drop_block(self) -> None:
        self.action_pin_block(drop=True)

    def action_try_fix(self) -> None:
        scene = self._scene
        selected = self.view(scene).finding(self.selected)
        offered = [each.fixes for each in scene.recording.findings if each.fixes]
        wanted = [
            each.fixes for each in scene.recording.findings if selected and each.code == selected.code and each.fixes
        ]
        untried = [fixes for fixes in (*wanted, *offered) if not set(fixes) <= set(scene.what_if.fixes)]
        if untried or scene.what_if.fixes:
            self.set_what_if(
                scene.what_if._replace(
                    fixes=tuple(dict.fromkeys((*scene.what_if.fixes, *untried[0]))) if untried else ()
                )
            )
        else:
            self.tell("No replayable fix would help this trace.")

    def _study(self, study: Study) -> None:
        scene = self._scene
        scene.study = None if scene.study == study else study
        self.view_number = VIEW_NAMES.index("Budget")
        self.set_what_if(scene.what_if._replace(budget=self._budget()) if scene.study == "compare" else scene.what_if)

    def action_compare(self) -> None:
        self._study("compare")

    def action_sweep(self) -> None:
        self._study("sweep")

    def action_save_policy(self) -> None:
        from inspector.output.design_sheet import save_design

        def save(name: str) -> None:
            scene = self._scene
            sheet = save_design(Path(name).expanduser(), scene.what_if.resolved(), scene.recording, scene.report)
            self.tell(f"Wrote {name} and {sheet}.")

        if self._scene.what_if.is_budgeted and not self._scene.working:
            self._ask("Write the policy to", save, "policy.toml")
        else:
            self.tell("Try a budget or a policy first.")
