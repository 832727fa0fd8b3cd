from pathlib import Path

import pytest

from tests.analysis.stale.sessions import declared, states
from tests.traces import START, block, data


@pytest.mark.parametrize("source", [{"fetched_at": START, "ttl": 100}, {"expires_at": START + 100}, {"ttl": 100}])
def test_expiry_is_judged_at_each_turns_own_time(source):
    records = [declared({"uri": "kb/1", **source}, timestamp=START + seconds) for seconds in (0, 99, 101, 200)]
    assert data(records[:2])["stale"] == []
    (stale,) = data(records)["stale"]
    assert (stale["block"], stale["source"], stale["reason"], stale["since_turn"]) == ("s0", "kb/1", "expired", 3)


def test_a_source_that_is_fetched_again_is_fresh_and_one_with_no_times_unchecked():
    def turn(seconds):
        return {
            "timestamp": START + seconds,
            "blocks": [block("doc", "retrieval", source={"fetched_at": START + seconds, "ttl": 60})],
        }

    assert states([turn(0), turn(500)]) == ["fresh", "fresh"]
    assert states([declared({"uri": "kb/1", "ttl": 60})]) == ["unchecked"]


def test_a_version_is_superseded_from_the_turn_where_the_newer_one_appears():
    nine, ten = ({"uri": "kb/1", "version": version} for version in ("9", "10"))
    assert [
        (each["block"], each["reason"], each["since_turn"])
        for each in data([declared(nine), declared(nine, ten)])["stale"]
    ] == [("s0", "superseded", 2)]
    assert states([declared(ten), declared(ten, nine)]) == ["fresh", "superseded"]
    assert states([declared(nine), declared(ten)]) == ["fresh", "fresh"]


def test_the_config_gives_conditions_to_a_trace_that_declares_none():
    Path("inspector.toml").write_text('[[sources]]\nlane = "memory"\nttl = 60\n[[sources]]\nuri = "kb/*"\nttl = 10\n')
    blocks = [
        block("m", "memory"),
        block("a", "retrieval", source={"uri": "kb/a"}),
        block("b", "retrieval", source={"uri": "web/b"}),
    ]
    stale = data([{"timestamp": START + seconds, "blocks": blocks} for seconds in (0, 30, 90)])["stale"]
    assert [(each["block"], each["since_turn"]) for each in stale] == [("m", 3), ("a", 2)]


def test_one_version_in_two_spellings():
    spellings = ({"uri": "kb/1", "version": version} for version in ("1.0", "1.0.0", "v1"))
    assert states([declared(*spellings)]) == ["fresh"] * 3
