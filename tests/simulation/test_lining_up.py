from hypothesis import given
from hypothesis import strategies as st

from inspector.assembly.kept_blocks import Edits
from inspector.ingest.thread_window import ThreadWindow
from inspector.model.turns import Thread, Turn
from inspector.simulation.lining_up import difference_after, difference_to
from tests.assembly.offers import make_block


def holding(blocks):
    state = ThreadWindow(Thread(name="main"))
    step = state.extend(blocks, [1] * len(blocks))
    state.last = Turn(index=0, number=1, thread=state.thread, parent=None, window=step.window, change=step.change)
    return state


@given(st.lists(st.tuples(st.sampled_from(["stays", "leaves", "arrives"]), st.sampled_from("abcdefgh"))))
def test_edits_give_the_difference_that_a_search_finds(fates):
    blocks = [(fate, make_block(str(number), text=text)) for number, (fate, text) in enumerate(fates)]
    old = [(fate, block) for fate, block in blocks if fate != "arrives"]
    new = [(fate, block) for fate, block in blocks if fate != "leaves"]
    edits = Edits(
        left=[at for at, (fate, _) in enumerate(old) if fate == "leaves"],
        arrived=[at for at, (fate, _) in enumerate(new) if fate == "arrives"],
    )
    last = holding([block for _, block in old])
    window = [block for _, block in new]
    assert difference_after(last, window, edits) == difference_to(last, window)


def test_a_block_that_comes_back_to_its_place_has_not_moved():
    blocks = [make_block(name) for name in "abc"]
    difference = difference_after(holding(blocks), blocks, Edits(left=[1], arrived=[1]))
    assert (difference.kept, difference.moved) == ([(0, 0, 3)], [])
