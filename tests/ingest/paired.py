"""Comparing the windows that are rebuilt from an agent's own files with the requests that it really sent."""

from itertools import takewhile

import inspector
from tests.traces import REAL


def recording(folder, pattern, **options):
    """A paired recording: the session that `pattern` finds in it, and the log of its requests."""
    folder = REAL / "paired" / folder
    return inspector.load(next(folder.glob(pattern)), **options), inspector.load(folder / "wire.jsonl")


def head(turn):
    """The tools and the opening system text. Claude Code's billing header is added on the way out."""
    blocks = takewhile(_is_of_head, turn.window.blocks())
    return [block for block in blocks if block.kind != "missing" and block.name != "billing header"]


def conversation(turn):
    blocks = list(turn.window.blocks())
    start = len(list(takewhile(_is_of_head, blocks)))
    return [block for block in blocks[start:] if block.kind != "missing"]


def _is_of_head(block):
    return block.lane == "tools" or block.role == "system" or block.kind == "missing"


def exactly(turn):
    return [(block.lane, block.kind, block.text) for block in (*head(turn), *conversation(turn))]


def messages(turn):
    """For a file that stores no system text or tools."""
    return [(block.role, block.text) for block in conversation(turn)]


def assert_holds_the_wire(session, wire, *, view=exactly, numbers=None, unrecorded=(), size_only=()):
    """Each call of the session holds what its request did, as `view` shows a turn, and has the same prompt size.

    `numbers` gives each turn's call on the wire, counted from 1. Without them, the response ids pair the calls.
    `unrecorded` are the wire's calls that are no turns of the session, such as those for a title or a summary.
    `size_only` are those that are turns, although the file lacks the instruction that asked for the summary.
    """
    sent = dict(enumerate(wire.turns, 1))
    if numbers is None:
        by_id = {turn.id: number for number, turn in sent.items()}
        numbers = [by_id[turn.id] for turn in session.turns]
    assert sorted([*numbers, *unrecorded]) == list(sent)
    assert session.report.trace.skipped == ()
    for number, turn in zip(numbers, session.turns, strict=True):
        assert view(turn), f"call {number} is empty"
        assert number in size_only or view(turn) == view(sent[number]), f"call {number}"
        assert turn.tokens == sent[number].tokens, f"call {number}"
