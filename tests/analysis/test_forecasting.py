import pytest

from inspector.analysis.forecasting import Rooms
from inspector.session.session import Options, Session
from tests.companion.sessions import working
from tests.traces import START, block, chat, claude, marked, write


def read(records):
    session = Session(write(records), Options())
    session.read_all()
    report = session.recording(try_fixes=False)
    return report, session.forecast(report)


def test_growth_is_measured_since_the_last_compaction():
    session = working(160_000, grow=9000)
    session.compact("Work so far.", trigger="auto")
    for _ in range(3):
        session.say("Go on.")
        session.reply("Going.", grow=500)
    report, forecast = read(session.rows)
    assert (forecast.room.per_turn, forecast.room.limit, forecast.room.compacts) == (500, 167_000, True)
    assert Rooms(report).at(report.turn(4)).turns_left == 0


def test_without_an_agent_the_limit_is_the_budget_less_the_reserve():
    _, forecast = read([{"budget": 8000, "reserve": 1000, "blocks": [block("q", "task", 500)]}])
    assert (forecast.room.limit, forecast.room.compacts, forecast.turns_left) == (7000, False, None)


def test_a_sub_agent_in_the_file_is_not_the_session():
    session = working(100_000)
    session.tokens = 5000
    session.row("user", None, isSidechain=True, message={"role": "user", "content": "Search."})
    session.reply("Found.", isSidechain=True)
    assert read(session.rows)[1].room.tokens == 100_000


def test_a_prompt_that_breaks_its_cache_on_every_turn_will_do_so_again():
    def log(system):
        return [claude(marked(chat(20 + n)), system=system(n), at=START + n) for n in range(5)]

    steady = read(log(lambda n: "Be brief."))[1]
    broken = read(log(lambda n: f"It is 10:0{n}. Be brief."))[1]
    assert steady.warm_usd < steady.cold_usd / 2
    assert broken.warm_usd == pytest.approx(broken.cold_usd, rel=0.2)
