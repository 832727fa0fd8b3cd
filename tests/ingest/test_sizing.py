import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.builder import Builder
from inspector.ingest.sizing import Sizer
from inspector.model.blocks import missing_head, missing_history
from inspector.model.calls import ModelCall, Usage
from inspector.model.shares import share
from inspector.model.tokens import Tokenizer
from tests.traces import prose

FACTORY = BlockFactory()


def said(topic, tokens):
    return FACTORY.text("user", prose(topic, tokens))[0]


def fitted(blocks, reported):
    return Sizer().sizes(blocks, None, usage=Usage(input=reported))


def sizes_after(*calls):
    """Each call is its reported size and the blocks that it appends."""
    builder = Builder(Tokenizer("estimate"))
    for reported, blocks in calls:
        turn = builder.add_appended(ModelCall(usage=Usage(input=reported)), "main", blocks)
    return [placed.tokens for placed in turn.window]


@given(st.integers(0, 10**6), st.lists(st.integers(0, 1000), min_size=1, max_size=20))
def test_shares_add_up_and_are_within_one_of_proportion(total, weights):
    shares = share(total, weights)
    assert sum(shares) == total
    if any(weights):
        assert all(abs(part - total * weight / sum(weights)) <= 1 for part, weight in zip(shares, weights, strict=True))


def test_reported_growth_is_shared_in_proportion():
    assert fitted([said("a", 100), said("b", 300)], 800) == [200, 600]


@pytest.mark.parametrize(("reported", "expected"), [(3500, 200), (1500, 100), (100_000, 100), (100, 100)])
def test_the_sizer_learns_the_providers_ratio_but_not_from_an_outlier(reported, expected):
    sizer = Sizer()
    sizer.sizes([said("a", 1500)], None, usage=Usage(input=reported))
    assert sizer.sizes([said("b", 100)], None, usage=None) == [expected]


def test_what_is_encrypted_takes_what_the_visible_cannot_account_for():
    assert fitted([said("a", 100), FACTORY.thinking("", "sealed")], 900) == [100, 800]


def test_missing_system_text_takes_its_typical_size_where_history_is_missing_too():
    blocks = [missing_head("head", "t"), missing_history("history", "t"), said("a", 100)]
    assert fitted(blocks, 50_100) == [20_000, 30_000, 100]


def test_a_prompt_that_shrinks_loses_thinking_before_anything_else():
    first = [missing_head("head", "t"), said("a", 100), FACTORY.thinking(prose("t", 1000))]
    assert sizes_after((6100, first), (5600, [said("b", 100)])) == [5000, 100, 400, 100]


def test_growth_that_nothing_visible_explains_goes_to_what_the_file_lacks():
    first = [missing_head("head", "t"), said("a", 100)]
    assert sizes_after((5100, first), (15_200, [said("b", 100)])) == [15_000, 100, 100]
