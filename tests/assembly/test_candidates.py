import pytest

from inspector.model.blocks import missing_history
from tests.assembly.offers import Offers


def cutting():
    return Offers("pack", caps={})


@pytest.mark.parametrize(("lane", "kept"), [("history", "6789"), ("tool_output", "0123")])
def test_history_keeps_its_end_and_anything_else_its_start(lane, kept):
    offers = cutting()
    offers.add("long", lane, 20, text="0123456789")
    (cut,) = offers.fit(9).blocks
    assert (cut.id, cut.text, cut.tokens) == ("long", kept, 9)


@pytest.mark.parametrize("fields", [{"kind": "call"}, {"kind": "media"}, {"kind": "tool"}, {"opaque": True}])
def test_what_is_of_no_use_in_part_is_dropped_whole(fields):
    offers = Offers(actions={"history": "truncate", "tools": "truncate"})
    offers.add("whole", size=20, **fields)
    assert offers.held(19) == []


def test_a_pair_is_cut_in_its_result_and_goes_when_none_of_that_is_left():
    offers = cutting()
    offers.add_pair("a")
    assert offers.fit(11).sizes == [10, 1]
    assert offers.fit(10).sizes == []


def test_cuts_are_the_same_content_only_if_they_keep_as_much_of_the_same_block():
    def key_of_cut(owner, room):
        engine = cutting().engine
        engine.offer(missing_history("earlier", owner), 100, 1)
        return engine.fit(room).blocks[0].key

    assert key_of_cut("a", 50) == key_of_cut("a", 50)
    assert len({key_of_cut("a", 100), key_of_cut("a", 50), key_of_cut("a", 51), key_of_cut("b", 50)}) == 4


def test_a_block_that_a_cap_has_cut_can_be_cut_again():
    offers = Offers("pack", caps={"tool_output": 8})
    offers.add("long", "tool_output", 10, text="0123456789")
    assert [block.text for block in offers.fit(4).blocks] == ["0123"]
