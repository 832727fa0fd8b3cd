import pytest

from inspector.ingest.block_factory import BlockFactory


@pytest.mark.parametrize(
    ("role", "text", "lanes"),
    [
        ("user", "Just a question.", ["history"]),
        ("user", "<system-reminder>Mind the time.</system-reminder> Go on.", ["history", "history"]),
        ("user", 'See <doc id="a">A</doc> and <doc id="b">B</doc>', ["history", "retrieval", "history", "retrieval"]),
        ("user", "<documents><doc>A</doc></documents>", ["retrieval"]),
        ("user", "An open <doc> tag.", ["history"]),
        ("system", "Be brief.\n\nConversation summary: we spoke.", ["system", "history"]),
    ],
)
def test_the_blocks_of_a_text_are_its_spans_and_nothing_is_lost(role, text, lanes):
    blocks = BlockFactory().text(role, text)
    assert [block.lane for block in blocks] == lanes
    assert "".join(block.text for block in blocks) == text
    assert all(text[slice(*block.span or (None,))] == block.text for block in blocks)
