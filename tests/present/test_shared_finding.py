import re
from pathlib import Path

import pytest

import inspector
from inspector.present.shared_finding import as_markdown
from inspector.present.wording import Quoter
from tests.traces import (
    RULES,
    block,
    chat,
    claude,
    load,
    run,
    write,
)

KEY = "sk-ant-api03-Zq8LmN3vB7xT1cR5yW9kD2fH6jP0sA4e"


def copy_of_worst(records):
    return as_markdown(load(records).report.findings[0], Quoter(None))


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
    copied = copy_of_worst(records)
    assert not any(KEY[at : at + 8] in copied for at in range(13, len(KEY) - 8))


def test_markdown_keeps_trace_text_inside_its_fence():
    copied = copy_of_worst(leaky())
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
    copied = copy_of_worst(records)
    assert ("hunter2" in copied, "at 09:02" in copied) == (False, True)
