from tests.analysis.decisions.test_tracker import DECISION, compacted
from tests.traces import (
    load,
    run,
    run_json,
    user,
    write,
)


def test_find_ignores_case_and_spacing_and_follows_a_phrase_into_a_summary():
    path = write(
        compacted(
            DECISION, "Keep  amounts\nin Euros.", summary="We keep amounts in euros. The ledger runs on PostgreSQL 16."
        ).done()
    )

    def present(phrase):
        return [
            (each["thread"], each["from"], each["to"], each["left_by"])
            for each in run_json("find", path, phrase)["present"]
        ]

    assert present("keep amounts in euros") == [("main", 2, 4, None)]
    assert present("use postgresql 16") == [("main", 1, 3, "compacted")]
    assert present("(never said") == []
    assert "near match, turn 4, in Summary" in run("find", path, "use PostgreSQL 16").output


def test_find_reads_escapes_in_a_calls_arguments():
    call = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"q": "Gr\\u00f6\\u00dfe"}'}}],
    }
    assert len(load([{"model": "m", "messages": [user("hi"), call, user("so")]}]).find("größe").present) == 1
