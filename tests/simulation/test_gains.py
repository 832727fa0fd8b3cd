import json

import pytest

from inspector.session.session import Options, Session
from inspector.simulation import gains
from tests.analysis.cache.logs import loop
from tests.traces import RULES, chat, claude, finding, gpt, load, write


def with_a_clock(turns=4, **per_turn):
    return loop(turns, system=lambda n: f"It is 09:0{n}. {RULES}", **per_turn)


def append(session, records):
    with session.path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    while session.loader.read(1):
        pass


@pytest.fixture
def replays(monkeypatch):
    """The fixes of each replay that has been run."""
    run = []
    fixed_turns = gains.fixed_turns

    def spy(recording, fixes):
        run.append(fixes)
        return fixed_turns(recording, fixes)

    monkeypatch.setattr(gains, "fixed_turns", spy)
    return run


def test_a_gain_is_measured_once_for_each_length_and_quoted_in_between(replays):
    records = with_a_clock(6)
    session = Session(write([]), Options())

    def gain(measure):
        return session.recording(try_fixes=measure).findings[0].gain

    append(session, records[:4])
    assert gain(measure=False) is None
    measured = gain(measure=True)
    assert gain(measure=True) is measured
    append(session, records[4:])
    assert gain(measure=False) is measured
    assert gain(measure=True).tokens > measured.tokens
    assert replays == [("move-volatile",)] * 2


def test_a_what_if_is_not_replayed_again(replays):
    recording = load(with_a_clock())
    replays.clear()
    assert finding(recording.simulate(fixes=["sort-tools"]), "volatile-text").fixes == ()
    assert replays == []


def test_a_fix_that_the_provider_does_not_offer_is_not_tried(replays):
    expired = load([gpt(chat(n), 3000 + n * 400, 0, at=n * 900) for n in (1, 2)])
    assert finding(expired, "expired").fixes == ()
    assert replays == []


def test_breakpoints_are_added_where_moving_the_text_is_not_enough():
    unmarked = load(with_a_clock(mark=lambda n: None))
    assert finding(unmarked, "volatile-text").fixes == ("move-volatile", "add-breakpoints")


def test_the_gain_for_one_thread_counts_only_its_turns():
    paused = [claude(chat(n), at=n * 600) for n in range(1, 7)]
    busy = [claude(chat(n, "other"), f"Other. {RULES}", at=4000 + n) for n in range(1, 4)]
    report = load([*paused, *busy], thread="t1").report
    gain = report.findings[0].gain
    assert gain.before.prompt == gain.after.prompt == sum(turn.tokens for turn in report.turns)
    assert gain.tokens == sum(turn.tokens for turn in report.turns[:-1])


def test_a_longer_lifetime_is_replayed_only_where_it_could_pay(replays):
    def expired_with_gain(times):
        session = Session(write(loop(len(times), at=times.__getitem__)), Options())
        session.read_all()
        (expired,) = [each for each in session.recording().findings if each.code == "expired"]
        return expired.gain is not None

    # One early pause cannot make up for the dearer writes of all the quick turns after it.
    assert not expired_with_gain([0, *range(600, 630)])
    assert replays == []
    assert expired_with_gain([0, 600, 1200, 1800, 2400])
    assert replays == [("ttl-1h",)]
