import pytest

from inspector.present.wording import Quoter
from inspector.session.demos import DEMOS, demo_path
from inspector.session.session import Options, Session
from inspector.tui.window_rows import ARRANGEMENTS, WindowRows
from tests.traces import block, write
from tests.tui.sessions import long_session


def leaves(branches):
    for branch in branches:
        if branch.children is None:
            yield from branch.item.members
            continue
        if branch.item.own is not None:
            yield branch.item.own
        yield from leaves(branch.children())


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("trace", [*DEMOS, "long"])
def test_every_block_is_in_exactly_one_row(trace, arrangement):
    session = Session(long_session() if trace == "long" else demo_path(trace), Options())
    session.read_all()
    for turn in session.recording().turns[::3]:
        rows = WindowRows(turn, Quoter(None))
        branches = rows.arranged(arrangement)
        assert sorted(leaves(branches)) == list(range(len(turn.window) + len(turn.evicted) + len(turn.reply)))
        evicted = sum(eviction.tokens for eviction in turn.evicted)
        assert sum(branch.item.tokens for branch in branches) == turn.tokens + evicted


@pytest.mark.parametrize("arrangement", ["size", "lane", "file"])
def test_a_long_list_by_size_folds_its_tail_and_loses_no_block(arrangement):
    blocks = [block("word " * (n + 1), "retrieval", source={"path": f"{n}.md"}) for n in range(400)]
    session = Session(write([{"blocks": blocks}]), Options())
    session.read_all()
    branches = WindowRows(session.recording().turns[0], Quoter(None)).arranged(arrangement)
    listed = branches[0].children() if arrangement == "lane" else branches
    assert len(listed) == 301
    assert listed[-1].item.label == "100 smaller blocks"
    assert sorted(listed[-1].item.members) == list(range(100))
    assert sorted(leaves(branches)) == list(range(400))
