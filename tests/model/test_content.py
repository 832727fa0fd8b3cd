import pytest

from inspector.model.blocks import missing_head
from inspector.model.content import ContentStore, content_key
from inspector.model.tokens import estimate, plain_estimate
from tests.test_project import python


def test_a_key_is_the_same_in_every_process():
    program = "from inspector.model.content import content_key; print(content_key('user', None, 'Größe'))"
    keys = {int(python("-c", program, PYTHONHASHSEED=seed)) for seed in ("1", "2")}
    assert keys == {content_key("user", None, "Größe")}


def test_a_key_depends_on_where_its_parts_end():
    assert content_key("ab", "c") != content_key("a", "bc")


def test_equal_content_is_stored_once():
    store = ContentStore()
    assert store.get("a", content_key("a")) is store.get("a", content_key("a"))


@pytest.mark.parametrize("text", ["plain", "1→arrow", "数据库用 PostgreSQL", "lone \ud800"])
def test_what_is_said_has_the_key_and_the_size_of_its_parts(text):
    store = ContentStore()
    content = store.said(text, "assistant", "call_1", "Read")
    assert content is store.get(text, content_key("assistant", "call_1", "Read", text))
    assert plain_estimate(content) == estimate(text)


def test_neither_content_nor_an_occurrence_can_be_changed():
    block = missing_head("head", "main")
    with pytest.raises(AttributeError):
        block.kind = "summary"
    with pytest.raises(AttributeError):
        block.content.text = "other"
