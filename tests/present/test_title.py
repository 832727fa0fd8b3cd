from pathlib import Path

from msgspec.structs import replace

from inspector.present.title import title_for
from inspector.present.wording import Quoter
from inspector.session.demos import demo_path
from tests.present.test_timeline import report_of
from tests.traces import Transcript, run, write


def session():
    rows = Transcript(cwd="C:\\work\\shop")
    rows.say("<command-name>/model</command-name>\n<command-args>opus</command-args>")
    rows.say("Mend the basket, zebra.")
    return write(rows.done(), "3f2a9c1e.jsonl")


def test_a_report_is_titled_by_project_first_prompt_and_day_and_still_names_its_file():
    title, facts, *_ = run("report", session()).stdout.splitlines()
    assert (title.startswith("shop · Mend the basket, zebra. · "), title.endswith("Aug 2026")) == (True, True)
    assert facts.startswith("3f2a9c1e.jsonl · claude-code")


def test_a_page_has_the_prompt_in_its_title_only_with_excerpts():
    run("report", session(), "--html", "page.html")
    page = Path("page.html").read_text()
    assert ("<h1>shop · 2" in page, "zebra" in page) == (True, False)
    run("report", session(), "--html", "page.html", "--excerpts")
    assert "<h1>shop · Mend the basket, zebra. · " in Path("page.html").read_text()


def test_a_transcript_that_describes_its_requests_is_titled_too():
    report = report_of(session())
    described = replace(report, timeline=tuple(replace(turn, rebuilt=False) for turn in report.timeline))
    assert title_for("3f2a9c1e.jsonl", described, Quoter.of(report)).name == "shop"


def test_any_other_trace_keeps_its_files_name():
    assert run("report", demo_path("r1")).stdout.startswith("r1-low-cache-hit-rate.jsonl · ")
