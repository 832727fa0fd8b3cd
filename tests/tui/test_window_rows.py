import pytest

from inspector.present.wording import Quoter
from inspector.session.demos import DEMOS, demo_path
from inspector.session.session import Options, Session
from inspector.tui.window_rows import ARRANGEMENTS, WindowRows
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
