import pytest

from inspector.assembly.policy import FIXES
from inspector.assembly.what_if import WhatIf
from inspector.errors import InspectorError
from inspector.session.session import Options, Session
from inspector.simulation.fixes import fixed_turns
from inspector.simulation.replay import Replay
from tests.simulation.blocks import HEAD, TASK
from tests.simulation.sessions import Work
from tests.traces import chat, claude, load, texts, write


def recording_of(records):
    session = Session(write(records), Options())
    session.read_all()
    return session.recording(try_fixes=False)


def replayed(recording, what_if, turns=None):
    replay = Replay(recording.trace, recording.budgets, what_if)
    for turn in turns or recording.turns:
        replay.add(turn, None)
    return replay.trace.turns


def ticking(count):
    return [claude(chat(n), system=f"Be brief.\nIt is 10:0{n}.", read=0, write=500 * n) for n in range(1, count + 1)]


@pytest.mark.parametrize("what_if", [WhatIf(), WhatIf(reserve=0)], ids=["fixes", "engine"])
def test_with_nothing_changed_the_windows_are_the_recorded_ones(what_if):
    recording = recording_of(ticking(3))
    for recorded, turn in zip(recording.turns, replayed(recording, what_if), strict=True):
        assert list(turn.window) == list(recorded.window)
        assert (turn.recorded, turn.thread, turn.usage) == (recorded, recorded.thread, None)


def test_the_budget_applies_to_the_fixed_windows():
    recording = recording_of(ticking(3))
    last = replayed(recording, WhatIf(budget=900, fixes=("move-volatile",)))[-1]
    assert texts(last)[0] == "Be brief.\n"
    assert "It is 10:03." in texts(last)
    assert last.tokens <= 900 < last.recorded.tokens
    assert last.recorded is recording.turns[-1]


@pytest.mark.parametrize("what_if", [WhatIf(budget=10**6), *(WhatIf(fixes=(fix,)) for fix in FIXES)])
def test_a_replay_can_start_at_any_turn(what_if):
    recording = recording_of([claude(chat(n)) for n in (1, 2, 3)])
    turns = replayed(recording, what_if, recording.turns[1:])
    assert [texts(turn) for turn in turns] == [texts(turn) for turn in recording.turns[1:]]


def test_a_longer_lifetime_alone_reuses_the_recorded_windows():
    recording = recording_of(ticking(2))
    for recorded, turn in zip(recording.turns, fixed_turns(recording.trace, ("ttl-1h",)), strict=True):
        assert (turn.window, turn.settings["ttl"], turn.usage) == (recorded.window, "1h", None)


@pytest.mark.parametrize(
    ("what_if", "message"),
    [
        (WhatIf(fixes=("magic",)), "unknown fix 'magic'; the fixes are move-volatile"),
        (WhatIf(fixes=("ttl-5m", "ttl-1h")), "ttl-1h and ttl-5m cannot be tried together"),
        (WhatIf(max_result=0), "must be 1 token or more"),
        (WhatIf(budget=100, reserve=100), "a reserve of 100 leaves nothing"),
    ],
)
def test_a_what_if_that_makes_no_sense_is_refused(what_if, message):
    with pytest.raises(InspectorError, match=message):
        replayed(recording_of(ticking(1)), what_if)


def test_a_long_what_if_reports_its_progress():
    session = Session(write([{"blocks": [HEAD, TASK]}] * 250), Options())
    session.read_all()
    shares = []
    assert len(session.simulate(WhatIf(budget=500), shares.append).turns) == 250
    assert shares == [0.4, 0.8]


@pytest.mark.parametrize("policy", ["as-recorded", "priority"])
@pytest.mark.parametrize("budget", [900, 10**5])
def test_moved_text_stays_last_under_a_budget_even_while_it_does_not_change(policy, budget):
    records = [claude(chat(n), system=f"Be brief.\nIt is 10:0{n // 3}.") for n in range(1, 7)]
    what_if = load(records).simulate(budget=budget, policy=policy, fixes="move-volatile")
    assert [texts(turn)[-1] for turn in what_if.turns] == [f"It is 10:0{n // 3}." for n in range(1, 7)]


@pytest.mark.parametrize("fix", FIXES)
def test_a_fix_alone_leaves_sizes_and_compactions_as_they_were(fix):
    recording = Work().read(15).compacts("auto").read(2).loaded()
    for recorded, turn in zip(recording.turns, recording.simulate(fixes=fix).turns, strict=True):
        assert (turn.tokens, turn.evicted, turn.compacted) == (recorded.tokens, recorded.evicted, recorded.compacted)
