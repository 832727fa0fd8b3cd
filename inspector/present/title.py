"""What to call a coding agent's session, whose file is named by an id: its project, first prompt and day."""

from __future__ import annotations

from msgspec import Struct

from inspector.analysis.report import Report
from inspector.model.agents import agent_of
from inspector.model.names import title_of
from inspector.model.paths import project_name
from inspector.present.figures import day
from inspector.present.wording import Quoter

_PROMPT_WIDTH = 80


class Title(Struct, frozen=True, kw_only=True):
    name: str
    """The project's folder, or else the file's name."""
    prompt: str = ""
    day: str = ""

    def __str__(self) -> str:
        return " · ".join(filter(None, (self.name, self.prompt, self.day)))


def title_for(file_name: str, report: Report, quoter: Quoter) -> Title:
    """Any other trace keeps its file's name, which its owner chose."""
    if not _is_an_agents_own_file(report):
        return Title(name=file_name)
    project = project_name(report.cwd or "")
    started = report.timeline[0].time
    return Title(
        name=quoter.label(project) or file_name,
        prompt=quoter.heading(first_prompt(report), _PROMPT_WIDTH),
        day=day(started, with_year=True) if started else "",
    )


def _is_an_agents_own_file(report: Report) -> bool:
    """The newest transcripts describe their requests, so their windows do not count as rebuilt."""
    agent = agent_of(report.trace)
    if agent is None or not report.timeline:
        return False
    return report.trace.facts.format == agent.key or report.timeline[0].rebuilt


def first_prompt(report: Report) -> str:
    """A command such as /model says little about the work, so it is taken only for want of anything else."""
    command = ""
    for turn in report.timeline:
        for said in turn.recorded.said or ():
            if said.how != "command":
                return said.text
            command = command or said.text
    return command or title_of(report.timeline[0])
