"""A day, project, model, agent, saving or finding: what it comes to, and the sessions that it leads to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.finding import Severity
from inspector.index.savings import NetSaving, Savings
from inspector.index.totals import UNKNOWN, CommonFinding, Group, Totals
from inspector.index.words import cost_of, project_names
from inspector.present.catalogue.titles import finding_title
from inspector.present.figures import about, dollars, percent, plural
from inspector.tui.home.figures import day_name, in_cents
from inspector.tui.home.panes import AGENTS, DAYS, FINDINGS, MODELS, PROJECTS, SAVINGS

# What the names of many models share, and a narrow pane has no room for.
_MAKER_OR_DATE = r"^.*/|claude-|-20\d\d-?\d\d-?\d\d$"


class Topic(Struct, frozen=True, kw_only=True, eq=False):
    pane: str
    name: str
    """Unique within its pane, and the same from one overview to the next."""
    label: str
    aside: str | None = None
    usd: float | None
    figure: str
    sessions: Mapping[str, float | None]
    """By their keys. For a saving or a finding, with their dollars of it, the most first."""
    severity: Severity | None = None
    sentences: Sequence[str] = ()
    fix: str = ""
    paste: str | None = None

    @property
    def is_advice(self) -> bool:
        return self.pane in (SAVINGS, FINDINGS)


def topics_of(totals: Totals) -> dict[str, list[Topic]]:
    """By their panes. Savings come later."""
    days = [group for group in totals.by("day") if group.name != UNKNOWN]
    projects = totals.by("project")
    models = totals.by("model")
    project_labels = project_names([group.name for group in projects])
    model_labels = _model_labels([group.name for group in models])
    # A lost decision costs no dollars, and must not lie under notes that ask for nothing.
    findings = sorted(totals.findings(), key=lambda finding: finding.severity == "info")
    return {
        DAYS: [_of_group(DAYS, group, day_name(date.fromisoformat(group.name))) for group in days],
        PROJECTS: [_of_group(PROJECTS, group, project_labels[group.name]) for group in projects],
        MODELS: [_of_group(MODELS, group, model_labels[group.name]) for group in models],
        AGENTS: [_of_group(AGENTS, group, group.name) for group in totals.by("agent")],
        FINDINGS: [_of_finding(finding) for finding in findings],
    }


def _model_labels(models: Sequence[str]) -> dict[str, str]:
    """Shortened, unless two would then be the same."""
    labels = {model: re.sub(_MAKER_OR_DATE, "", model) for model in models}
    uses = Counter(labels.values())
    return {model: label if label and uses[label] == 1 else model for model, label in labels.items()}


def _of_group(pane: str, group: Group, label: str) -> Topic:
    sums = group.sums
    figure = cost_of(sums, any(session.record.is_estimated for session in group.sessions))
    sentence = f"{figure} in {plural(sums.turns, 'turn')}. Cache hit rate: {percent(sums.cache_hit_rate)}."
    whole_name = f"{date.fromisoformat(group.name):%A %d %B %Y}" if pane == DAYS else group.name
    return Topic(
        pane=pane,
        name=group.name,
        label=label,
        usd=sums.cost_usd,
        figure=in_cents(figure, sums.cost_usd),
        sessions=dict.fromkeys(str(session.file.path) for session in group.sessions),
        sentences=[sentence] if label == whole_name else [whole_name, sentence],
    )


def _of_finding(common: CommonFinding) -> Topic:
    sessions: dict[str, float | None] = {}
    for occurrence in common.occurrences:
        key = str(occurrence.session.file.path)
        before = sessions.get(key)
        sessions[key] = before if occurrence.usd is None else (before or 0) + occurrence.usd
    example = common.occurrences[0].finding
    return Topic(
        pane=FINDINGS,
        name=common.code,
        label=finding_title(common.code),
        usd=common.usd,
        figure="" if common.usd is None else in_cents(dollars(common.usd), common.usd),
        sessions=dict(sorted(sessions.items(), key=lambda item: -(item[1] or 0))),
        severity=common.severity,
        sentences=[f"For example: {example.message}" if len(common.occurrences) > 1 else example.message],
        fix=example.fix,
        paste=example.paste,
    )


def saving_topics(savings: Savings, totals: Totals) -> list[Topic]:
    """A cache lifetime that does not pay is listed too, since that answers whether to set it."""
    names_agent = len({session.record.agent for session in totals.sessions}) > 1
    paying = [_of_saving(saving, names_agent=names_agent) for saving in savings.paying]
    others = [_of_saving(saving, names_agent=names_agent) for saving in savings.not_paying]
    return paying + [replace(topic, figure="no gain", severity="info", fix="", paste=None) for topic in others]


def _of_saving(saving: NetSaving, *, names_agent: bool) -> Topic:
    worded = saving.worded
    return Topic(
        pane=SAVINGS,
        name=f"{saving.name} {saving.agent}",
        label=saving.name,
        aside=saving.agent if names_agent else None,
        usd=worded.usd,
        figure=in_cents(about(dollars(worded.usd)), worded.usd),
        sessions={str(part.session.file.path): part.usd for part in saving.parts},
        sentences=[f"{worded.summary} {saving.spread} {worded.forgets} {worded.assumes}"],
        fix=worded.fix,
        paste=worded.paste,
    )
