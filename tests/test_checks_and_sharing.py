import re
from pathlib import Path

import pytest

import inspector
from inspector.output.shared_finding import as_markdown
from inspector.samples import demo_path
from tests.traces import (
    RULES,
    block,
    chat,
    claude,
    codex,
    codex_count,
    codex_says,
    finding,
    load,
    rollout,
    run,
    run_json,
    write,
)

KEY = "sk-ant-api03-Zq8LmN3vB7xT1cR5yW9kD2fH6jP0sA4e"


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


def leaky():
    system = (
        "<script>alert(1)</script> ``` key {} password: hunter2hunter2 at 09:0{}\n"
        + RULES
        + "an unrelated private remark"
    )
    return [claude(chat(n), system.format(KEY, n)) for n in (1, 2, 3)]


def test_the_page_is_self_contained_escaped_masked_and_holds_only_excerpts():
    assert run("report", write(leaky()), "--html", "page.html").exit_code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert ("<ins>2</ins>" in page, "[masked]" in page, "<svg" in page) == (True, True, True)
    assert not re.search(r"<script|https?://|src=|href=|hunter2|unrelated private|Answer 0", page)
    assert KEY[-10:] not in page


def test_a_secret_that_is_itself_the_change_is_masked_even_where_the_quote_cuts_it():
    records = [claude(chat(n), f"token={KEY * 2}{n}{KEY[13:]}\n{RULES}") for n in (1, 2)]
    copied = as_markdown(load(records).findings[0])
    assert not any(KEY[at : at + 8] in copied for at in range(13, len(KEY) - 8))


def test_markdown_keeps_trace_text_inside_its_fence():
    copied = as_markdown(finding(load(leaky()), "volatile-text"))
    assert copied.startswith("### R1 volatile-text, turns 2-3")
    assert ("\n````diff\n" in copied, "hunter2" in copied) == (True, False)


def test_no_export_holds_disk_content():
    Path("a.py").write_text("only on the disk today")
    path = write([{"blocks": [block("doc", "retrieval", source={"path": "a.py", "sha256": "0" * 64})]}])
    printed = run("report", path, "--json", "--html", "page.html").output + Path("page.html").read_text(
        encoding="utf-8"
    )
    assert ("file-changed" in printed, "only on the disk" in printed) == (True, False)


def test_the_page_never_replaces_the_trace_and_stays_small_for_5000_turns():
    path = write(
        [
            {
                "blocks": [
                    block("rules", "system", text=f"It is {n}."),
                    block(f"h{n}", "history", text=f"Never touch table_{n} again."),
                    block("m", "memory"),
                ]
            }
            for n in range(5000)
        ]
    )
    assert (run("report", path, "--html", path).exit_code, run("report", path, "--html", "page.html").exit_code) == (
        2,
        0,
    )
    assert Path("page.html").stat().st_size < 2_000_000
    assert len(inspector.load(path).turns) == 5000


@pytest.mark.parametrize(
    "spelling",
    [
        "redis://:{}@cache",
        'password    = "two words {}"',
        "API key: {}",
        "**Password:** {}",
        "Authorization: Token {}",
        "DB_PASS={}",
        "mysql --password {}",
        "AccountKey={};",
    ],
)
def test_spellings_of_a_credential(spelling):
    records = [claude(chat(n), f"{spelling.format('hunter2hunter2')} at 09:0{n}\n{RULES}") for n in (1, 2)]
    copied = as_markdown(load(records).findings[0])
    assert ("hunter2" in copied, "at 09:02" in copied) == (False, True)
