from pathlib import Path

from tests.analysis.stale.sessions import CODE, RENAMED, declared, follow, found, sha
from tests.traces import START, block, load


def test_findings_cover_only_the_thread_in_scope_and_are_sized_by_it():
    def turn(thread, tokens, bare):
        expired = block(f"{thread}-doc", "retrieval", tokens, source={"uri": "kb/1", "expires_at": START - 1})
        others = [block(f"{thread}-{n}", "retrieval") for n in range(bare)]
        return {"thread": thread, "timestamp": START, "blocks": [expired, *others]}

    records = [turn("a", 5000, bare=4), turn("b", 70, bare=1)]
    stale = found(records, "stale-source", thread="b")
    assert (stale.tokens, [turn.thread.name for turn in stale.turns]) == (70, ["b"])
    assert found(records, "no-invalidation", thread="b").evidence.count == 1
    assert [state.block.id for state in load(records, thread="b").report.sources] == ["b-doc"]


def test_a_result_stays_as_it_was_while_the_trace_grows():
    def described(report):
        return [(state.state, state.last.number, state.left_at, state.newer) for state in report.sources]

    nine, ten = ({"uri": "kb/1", "version": version} for version in ("9", "10"))
    first, _, last = follow([declared(nine), declared(nine, ten), declared(ten)])
    assert described(first) == [("fresh", 1, None, None)]
    assert [state.reason for state in last.sources] == ["superseded", None]


def test_a_finding_lists_each_turn_once_and_only_while_a_copy_was_stale():
    def turn(*numbers):
        source = {"expires_at": START - 1}
        blocks = [block(f"doc{n}", "retrieval", source={"uri": f"kb/{n}", **source}) for n in numbers]
        return {"timestamp": START, "blocks": [block("rules", "system"), *blocks]}

    stale = found([turn(1), turn(1, 2, 3), turn(1, 3), turn(3), turn(), turn(4)], "stale-source")
    assert [turn.number for turn in stale.turns] == [1, 2, 3, 4, 6]


def test_no_finding_leads_to_disk_content():
    Path("api.py").write_text(RENAMED)
    records = [declared({"path": "api.py", "sha256": sha(CODE)}, answer="Call fetch_user(7).")]
    assert load(records).report.sources[0].on_disk == RENAMED.encode()
    stale = found(records, "stale-source")
    assert (stale.diff, stale.evidence.states[0].on_disk) == (None, None)
    assert found(records, "stale-name-used").evidence.state.on_disk is None
