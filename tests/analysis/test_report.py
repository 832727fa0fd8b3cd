import json

from inspector.present.json_data import found_data, report_data
from inspector.session.session import Options, Session
from tests.traces import Transcript, assistant, claude, codes, load, prose, tool_result, tool_use, user, write


def test_a_report_stays_as_it_was_when_the_file_grows():
    transcript = Transcript()
    transcript.say("We will use PostgreSQL 16 for the ledger.")
    transcript.use("Read", "1\tx = 1", file_path="/elsewhere/project/a.py")
    transcript.reply("Nearly", "done.")
    cut = len(transcript.rows) - 1
    transcript.use("Write", "ok", file_path="/elsewhere/project/a.py", content="x = 2")
    transcript.reply("Written.")
    transcript.compact("The work goes on.")
    path = write(transcript.done()[:cut])
    session = Session(path, Options())
    session.loader.read(1)
    report = session.recording()
    before = report_data(report), found_data(report, report.find("PostgreSQL"))

    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in transcript.rows[cut:])
    session.read_all()
    later = session.recording()

    assert (report_data(report), found_data(report, report.find("PostgreSQL"))) == before
    assert (len(report.turns), len(report.stale), report.summary.decisions_lost) == (2, 0, 0)
    assert (len(later.turns), len(later.stale), later.summary.decisions_lost) == (5, 1, 1)


def test_a_report_on_one_thread_holds_nothing_of_another():
    def with_result(topic, tokens):
        question = user(prose(f"About {topic}", 100))
        answered = [question, assistant([tool_use(topic)]), user([tool_result(topic, prose(topic, tokens))])]
        return [claude([question]), claude(answered)]

    records = [*with_result("apples", 50_000), *with_result("pears", 9000), *with_result("plums", 10)]
    assert [each.tokens for each in load(records, thread="t2").findings if each.code == "crowding-result"] == [9000]
    assert "crowding-result" not in codes(load(records, thread="t3"))
