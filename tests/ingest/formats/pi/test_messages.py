import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.formats.pi.messages import message_blocks, usage_of
from inspector.ingest.json_values import RecordError
from inspector.model.calls import Usage
from tests.traces import assistant, text, user


def test_each_part_of_a_reply_knows_its_place():
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "new"}, text("Yes."), {"type": "toolCall", "id": "c"}]
    blocks = message_blocks(BlockFactory(), assistant(parts))
    assert [(each.kind, each.part) for each in blocks] == [("thinking", 0), ("reply", 2), ("call", 3)]


def test_a_tool_result_is_one_block():
    message = {"role": "toolResult", "toolCallId": "c", "isError": True, "content": [text("a"), text("b")]}
    (result,) = message_blocks(BlockFactory(), message)
    assert (result.call_id, result.failed, result.text) == ("c", True, "a\nb")


@pytest.mark.parametrize(("excluded", "sent"), [(False, ["Ran `ls`\na.py"]), (True, [])])
def test_the_users_own_command_is_sent_unless_excluded(excluded, sent):
    message = {"role": "bashExecution", "command": "ls", "output": "a.py", "excludeFromContext": excluded}
    assert [each.text for each in message_blocks(BlockFactory(), message)] == sent


def test_a_part_that_is_no_object_is_the_records_fault():
    with pytest.raises(RecordError):
        message_blocks(BlockFactory(), user([None]))


def test_the_prompt_is_plain_and_cached_tokens_together():
    usage = usage_of({"usage": {"input": 1, "cacheRead": 20, "cacheWrite": 300, "output": 4}})
    assert usage == Usage(input=321, cache_read=20, cache_write=300, output=4)
    assert usage_of({"usage": {"cacheRead": 20}}) is None
