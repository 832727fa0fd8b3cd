from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace

from inspector.analysis.stale.notes import ChangedSinceCommit, PlainNote, Unreadable
from inspector.present.catalogue.stale import ENTRIES, condition_of, note_of
from inspector.present.wording import Quoter
from tests.analysis.stale.sessions import CODE, RENAMED, declared, found, reading, sha
from tests.traces import START, block, load


class Withholding(Quoter):
    def name(self, block):
        return "?"

    def path(self, path):
        return "?"

    def text(self, text, width=None):
        return "?"


def edited():
    session = reading()
    session.use("Write", "Done.", file_path="api.py", content=RENAMED)
    return session.done()


def overwritten():
    session = reading()
    session.use("Bash", " api.py | 2 +-", command="git pull")
    session.use("Write", "Done.", file_path="api.py", content=RENAMED)
    return session.done()


def dangling():
    session = reading()
    session.reply("Seen.")
    session.compact("We read a file.")
    session.use("Read", "File unchanged since last read.", file_path="api.py")
    return session.done()


def expired(count):
    return [declared(*({"uri": f"kb/{n}", "expires_at": START - 90} for n in range(count)), timestamp=START)]


# In braces is what comes from the trace.
@pytest.mark.parametrize(
    ("records", "code", "sentence", "quoted"),
    [
        (expired(1), "stale-source", "{} is stale (expired): already 1.5 min past its expiry at turn 1.", ["kb/0"]),
        (expired(5), "stale-source", "5 sources are stale (expired): {}.", ["kb/0, kb/1, kb/2 and 2 more"]),
        (
            overwritten(),
            "stale-write",
            "The agent overwrote {} from a stale copy: git pull changed the file. That change may be lost.",
            ["api.py"],
        ),
        (
            dangling(),
            "dangling-read",
            'A read of {} only answered "unchanged", but the earlier read had left the window.',
            ["api.py"],
        ),
        (
            [declared({"path": "api.py", "sha256": sha(CODE)}, answer="Call fetch_user(7).")],
            "stale-name-used",
            "The model used `{}`, which is only in the stale copy of {}; today's version lacks it.",
            ["fetch_user", "api.py"],
        ),
        (
            [{"blocks": [block("doc-1", "retrieval")], "answer": "See [doc-9]."}],
            "absent-source-cited",
            "An answer cites {}, which was never in the window.",
            ["doc-9"],
        ),
        (
            [declared({"uri": "kb/1"}, {"uri": "kb/2", "ttl": 5}, {"uri": "kb/3"})],
            "no-invalidation",
            "2 retrieved sources with no invalidation condition, such as {}.",
            ["s0, s2"],
        ),
    ],
)
def test_each_finding_is_worded_with_all_trace_text_through_the_quoter(records, code, sentence, quoted):
    Path("api.py").write_text(RENAMED)
    finding = found(records, code)
    assert ENTRIES[code](finding, Quoter("/elsewhere/project")).message == sentence.format(*quoted)
    assert ENTRIES[code](finding, Withholding(None)).message == sentence.format("?", "?")


def test_every_note_has_words_of_its_own():
    (state,) = load(edited()).report.sources
    notes = [*get_args(PlainNote), *get_args(Unreadable)]
    assert len({note_of(replace(state, note=note), Quoter(None)) for note in notes}) == len(notes)


def test_notes_that_name_a_tool_a_commit_or_a_version():
    (state,) = load(edited()).report.sources
    assert note_of(state, Quoter(None)) == "the agent changed the file with Write"
    deleted = ChangedSinceCommit(commit="0123456789", deleted=True)
    assert note_of(replace(state, note=deleted), Quoter(None)) == "deleted between 01234567 and HEAD"
    old, _ = load([declared({"uri": "kb/1", "version": "9"}, {"uri": "kb/1", "version": "10"})]).report.sources
    assert note_of(old, Quoter(None)) == "version 9; 10 appeared at turn 1"


def test_conditions():
    sources = load([declared({"uri": "kb/1"}, {"ttl": 0, "expires_at": START, "sha256": "ab" * 32})]).report.sources
    assert list(map(condition_of, sources)) == ["none", "ttl 0 s, expiry time, sha256 abababababab"]
    assert condition_of(load(edited()).report.sources[0]) == "the file changes"
