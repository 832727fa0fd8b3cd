import pytest

from tests.analysis.stale.sessions import CODE, RENAMED, notify, numbered, reading, settings, verdicts
from tests.traces import codes, load


def pulled(content=CODE):
    session = reading(content)
    session.use("Bash", " api.py | 2 +-", command="git pull")
    return session


def read_page(session, first, last, **changed):
    page = numbered(settings(first, last, **changed), first)
    session.use("Read", page, file_path="api.py", offset=first, limit=last - first + 1)


def test_a_fresh_read_clears_the_alarm():
    session = pulled()
    session.reply("Pulled.")
    session.use("Read", numbered(RENAMED), file_path="api.py")
    inspection = load(session.done())
    report = inspection.report
    assert [report.sources[0].stale_at(turn) for turn in report.turns] == [False, False, True, True, False]
    assert "stale-source" not in codes(inspection)
    assert report.runbooks["R2"].status == "ok"
    assert inspection.check(no_stale=True)[0].status == "pass"


def test_a_fresh_read_of_the_same_lines_shows_that_nothing_was_stale():
    session = pulled()
    session.use("Read", numbered(CODE), file_path="api.py")
    assert verdicts(session) == [None, None]


@pytest.mark.parametrize(("pages", "fails"), [([(1, 30)], True), ([(1, 30), (31, 60)], False)])
def test_pages_clear_an_alarm_once_they_cover_the_read(pages, fails):
    session = pulled(settings())
    for first, last in pages:
        read_page(session, first, last, line45="theirs = 1")
    assert verdicts(session)[0] == ("file-changed", 3, fails)


def test_reading_the_changed_lines_clears_that_change_and_not_the_next():
    session = reading(settings())
    session.reply("Seen.")
    notify(session, (settings(1, 10, line5="theirs = 1"), 1))
    read_page(session, 4, 6, line5="theirs = 1")
    notify(session, (settings(1, 10, line5="theirs = 1"), 1))
    assert verdicts(session)[0] == ("file-changed", 3, False)
    notify(session, (settings(40, 50, line45="more = 2"), 40))
    assert verdicts(session)[0] == ("file-changed", 5, True)


def test_a_name_that_was_used_stays_reported():
    session = pulled()
    session.reply("Call fetch_user(7).")
    session.use("Read", numbered(RENAMED), file_path="api.py")
    inspection = load(session.done())
    assert "stale-name-used" in codes(inspection)
    assert inspection.report.runbooks["R2"].status == "problem"
    assert inspection.check(no_stale=True)[0].status == "pass"


@pytest.mark.parametrize(("kept", "harm"), [({}, [("error", 3)]), ({"line5": "theirs = 1"}, [])])
def test_a_write_that_lost_a_change_stays_reported(kept, harm):
    session = reading(settings())
    session.reply("Seen.")
    notify(session, (settings(1, 10, line5="theirs = 1"), 1))
    content = settings(line9="mine = 0", **kept)
    session.use("Write", "Done.", file_path="api.py", content=content)
    session.use("Read", numbered(content), file_path="api.py")
    findings = [each for each in load(session.done()).report.findings if each.runbook == "R2"]
    assert [(each.severity, each.turns[0].number) for each in findings] == harm


def test_an_edit_in_place_or_a_write_after_a_fresh_read_does_no_harm():
    session = pulled()
    session.use("Edit", "Done.", file_path="api.py", old_string="len", new_string="size")
    session.use("Read", numbered(RENAMED), file_path="api.py")
    session.use("Write", "Done.", file_path="api.py", content="")
    assert "stale-write" not in codes(load(session.done()))
