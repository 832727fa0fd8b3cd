import re

import pytest

import inspector
from inspector.session.demos import demo_path
from tests.traces import (
    block,
    chat,
    claude,
    codex,
    codex_count,
    codex_says,
    rollout,
    run,
    run_json,
    write,
)


@pytest.mark.parametrize(
    ("demo", "options", "code", "evidence"),
    [
        ("healthy", [], 0, "no error-level finding"),
        ("r1", [], 1, "volatile-text: turns 2-24"),
        ("healthy", ["--stable-prefix", "--min-hit-rate", 0.9, "--max-tokens", "6k"], 0, "PASS max-tokens"),
        ("r1", ["--stable-prefix"], 1, "turn 2 (and 22 more): A clock in the prefix. At character 75"),
        ("r1", ["--stable-prefix", "--min-hit-rate", 0.9, "--fix", "move-volatile"], 0, "predicted hit rate"),
        ("r1", ["--min-hit-rate", 0.5], 1, "the hit rate is 0.0%"),
        ("r2", ["--no-stale"], 1, "turn 9: docs/charges is superseded"),
        ("healthy", ["--no-stale"], 2, "no source to check"),
        ("r3", ["--keep", "postgresql 16"], 1, "turn 20: compacted with q2"),
        ("r3", ["--keep", "never store money as floats"], 1, "reworded as"),
        ("r3", ["--keep", "You maintain a billing service"], 0, "held from turn 1"),
        ("r3", ["--keep", "Oracle"], 2, "no window ever held"),
        ("r3", ["--max-tokens", 15_000], 1, "turn 14 holds"),
    ],
)
def test_check(demo, options, code, evidence):
    result = run("check", demo_path(demo), *options)
    assert (result.exit_code, evidence in result.output) == (code, True), result.output


def test_what_the_trace_cannot_answer_never_passes():
    compacted = codex("compacted", replacement_history=[{"type": "compaction", "encrypted_content": "x"}])
    encrypted = [*rollout(), compacted, codex_says("assistant", "Yes."), codex_count(5020, 1)]
    cases = [
        ([], []),
        (rollout()[:2], []),
        ([claude(chat(1))], ["--stable-prefix"]),
        ([claude(chat(1))], ["--min-hit-rate", 0]),
        (encrypted, ["--keep", "PostgreSQL"]),
    ]
    assert {run("check", write(records), *options).exit_code for records, options in cases} == {2}


def test_a_stable_prefix_allows_changing_content_at_the_end_and_needs_no_usage():
    def turn(n, chunks_first):
        history = [block(f"{who}{k}", "history", text=f"{who} {k}") for k in range(n) for who in "qa"]
        chunk = [block(f"doc{n}", "retrieval")]
        return {
            "blocks": [
                block("rules", "system"),
                *(chunk + history if chunks_first else history + chunk),
                block(f"q{n}", "task", text=f"q {n}"),
            ]
        }

    assert [
        run("check", write([turn(n, first) for n in range(4)]), "--stable-prefix").exit_code for first in (False, True)
    ] == [0, 1]


def test_the_same_checks_from_python():
    inspection = inspector.load(demo_path("r3"))
    with pytest.raises(AssertionError, match="turn 20"):
        inspection.check(keep="PostgreSQL 16")
    with pytest.raises(inspector.UnanswerableError):
        inspection.check(keep=["Oracle"])


def test_two_recordings_side_by_side():
    arguments = ("report", demo_path("healthy"), "--baseline", demo_path("r1"))
    assert re.search(r"Hit rate +0% +94%\n.*volatile-text +23 turns +0 turns", run(*arguments).output, re.DOTALL)
    assert run_json(*arguments)["baseline"]["cache_hit_rate"] == 0
