import gzip
from pathlib import Path

import pytest

import inspector
from inspector.ingest.loader import Loader
from inspector.ingest.sources.files import DiskFile
from inspector.model.tokens import Tokenizer
from tests.ingest.reading import loaded, read_all, skipped
from tests.traces import codex, codex_count, codex_says, run, texts, write


def rollout_file(name, start, *exchanges, base=None):
    """Each exchange is three records."""
    pointer = {"history_base": {"thread_id": base, "end_ordinal_exclusive": start}} if base else {}
    records = [codex("session_meta", id="aa", **pointer)]
    for words in exchanges:
        tokens = 1000 * (start + len(records))
        records += [codex_says("user", words), codex_says("assistant", "Yes."), codex_count(tokens, tokens)]
    return write([record | {"ordinal": ordinal} for ordinal, record in enumerate(records, start)], name)


def test_history_comes_through_a_chain_of_files_and_its_calls_are_not_turns():
    first = rollout_file("archived_sessions/rollout-1-aa.jsonl", 0, "Use PostgreSQL.", "Taken back.")
    Path(f"{first}.gz").write_bytes(gzip.compress(first.read_bytes()))
    first.unlink()
    rollout_file("sessions/2026/09/01/rollout-2-aa_bb.jsonl", 4, "Second.", "Taken back too.", base="aa")
    last = rollout_file("sessions/2026/09/02/rollout-3-aa_cc.jsonl", 8, "Third.", base="bb")
    trace = loaded(last).trace
    (turn,) = trace.turns
    assert (texts(turn), trace.skipped) == (["Use PostgreSQL.", "Yes.", "Second.", "Yes.", "Third."], [])
    assert inspector.load(last).find("PostgreSQL").present


@pytest.mark.parametrize(
    ("base", "fault"), [("zz", "not found"), ("*", "not found"), ("bb", "not found"), ("aa", "cut short")]
)
def test_history_that_cannot_be_had_is_listed_and_no_check_passes(base, fault):
    rollout_file("rollout-1-aa.jsonl", 0, "First.")
    path = rollout_file("rollout-2-aa_bb.jsonl", 7, "Use PostgreSQL.", base=base)
    ((line, reason),) = skipped(loaded(path).trace)
    assert (line, fault in reason, run("check", path, "--keep", "PostgreSQL").exit_code) == (1, True, 2)


def test_a_rollout_is_followed_into_the_archive_and_out_of_its_compressed_form():
    name = "rollout-2026-09-01T09-00-00-aa.jsonl"
    path = rollout_file(f"sessions/2026/09/01/{name}", 0, "First.")
    file = DiskFile(path)
    loader = read_all(Loader(path, Tokenizer("estimate"), file))
    content = path.read_bytes()
    path.unlink()
    assert not loader.was_replaced()

    packed = write([], f"archived_sessions/{name}.gz")
    packed.write_bytes(gzip.compress(content))
    assert loader.was_replaced()
    loader = read_all(Loader(path, Tokenizer("estimate"), file))
    assert (len(loader.trace.turns), loader.was_replaced()) == (1, False)

    packed.unlink()
    rollout_file(f"sessions/2026/09/01/{name}", 0, "First.", "Resumed.")
    assert loader.was_replaced()
    assert len(read_all(Loader(path, Tokenizer("estimate"), file)).trace.turns) == 2
