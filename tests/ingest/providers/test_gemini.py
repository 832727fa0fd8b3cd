import pytest

from inspector.ingest.block_factory import BlockFactory
from inspector.ingest.json_values import (
    RecordError,
)
from inspector.ingest.providers import gemini
from inspector.model.calls import Usage
from tests.ingest.providers.wire import outline, reply_of


def request(**body):
    return gemini.request(BlockFactory(), body)


def chunk(*parts, **fields):
    return {"candidates": [{"content": {"parts": list(parts)}}], **fields}


def test_the_apis_spelling_and_the_sdks_give_the_same_request():
    sent = request(
        contents=[{"role": "user", "parts": [{"text": "hi"}]}],
        systemInstruction={"parts": [{"text": "Rules."}]},
        tools=[{"functionDeclarations": [{"name": "f"}]}],
        generationConfig={"maxOutputTokens": 90},
    )
    config = {"system_instruction": "Rules.", "tools": [{"function_declarations": [{"name": "f"}], "retrieval": None}]}
    dumped = request(contents="hi", config=config)
    assert (
        outline(sent.blocks)
        == outline(dumped.blocks)
        == [("tool", '{"name":"f"}'), ("text", "Rules."), ("prompt", "hi")]
    )
    assert sent.reserve == 90


def test_a_tool_of_googles_is_named_by_its_key():
    (block,) = request(tools=[{"googleSearch": {}, "codeExecution": None}]).blocks
    assert (block.kind, block.tool) == ("tool", "googleSearch")


def test_answers_are_tied_to_calls_by_their_order():
    calls = [{"text": "Both."}, *({"functionCall": {"name": "f", "args": {"n": n}}} for n in (1, 2))]
    answers = [{"function_response": {"name": "f", "response": given}} for given in ({"output": "one"}, {"n": 2})]
    found = request(contents=[{"role": "model", "parts": calls}, {"parts": answers}]).blocks[1:]
    assert [(block.kind, block.call_id, block.text) for block in found] == [
        ("call", "f#1", '{"n":1}'),
        ("call", "f#2", '{"n":2}'),
        ("result", "f#1", "one"),
        ("result", "f#2", '{"n":2}'),
    ]


def test_thoughts_media_and_unknown_parts():
    parts = [
        {"text": "Hm.", "thought": True},
        {"text": None, "inline_data": {"mime_type": "audio/wav", "data": "AAAA"}},
        {"fileData": {"mimeType": "video/mp4", "fileUri": "files/1"}},
        {"executableCode": {"code": "1"}},
    ]
    thought, audio, video, code = request(contents={"role": "model", "parts": parts}).blocks
    assert (thought.kind, code.name) == ("thinking", "executableCode")
    assert (audio.text.partition(",")[0], video.text.partition(",")[0]) == ("[audio/wav", "[video/mp4")


def test_cached_content_opens_the_prompt_and_is_cached_as_a_whole():
    found = request(cachedContent="c/1", systemInstruction="Rules.", contents="hi")
    prompt = found.prompt(1, held=request(contents="Held.").blocks)
    assert (found.continues, prompt.breakpoints) == ("c/1", [(1, None)])
    assert [block.text for block in prompt.blocks] == ["Held.", "Rules.", "hi"]


@pytest.mark.parametrize(
    "body", [{"contents": [5]}, {"contents": [{"parts": [5]}]}, {"tools": [{"functionDeclarations": ["f"]}]}]
)
def test_a_request_of_the_wrong_shape_is_refused(body):
    with pytest.raises(RecordError):
        request(**body)


def test_a_count_that_is_left_out_is_zero_and_thoughts_are_output():
    usage = {"promptTokenCount": 90, "candidatesTokenCount": 5, "thoughtsTokenCount": 20}
    found = gemini.response(
        BlockFactory(), chunk({"text": "Yes."}, usageMetadata=usage, responseId="r", modelVersion="g")
    )
    assert (found.id, found.model, reply_of(found)) == ("r", "g", [("reply", "Yes.")])
    assert found.usage == Usage(input=90, cache_read=0, output=25, model="g")
    assert gemini.response(BlockFactory(), {}).usage is None


def test_a_stream_joins_neighbouring_text_of_one_kind():
    call = {"functionCall": {"name": "f", "args": {}}}
    events = [
        chunk({"text": "H", "thought": True}, usageMetadata={"promptTokenCount": 1}),
        chunk({"text": "m.", "thought": True}, {"text": "Hel"}),
        chunk({"text": "lo"}, call, call, {"text": "Bye"}, usageMetadata={"promptTokenCount": 9}),
    ]
    found = gemini.response(BlockFactory(), gemini.join_stream(events))
    assert reply_of(found) == [
        ("thinking", "Hm."),
        ("reply", "Hello"),
        ("call", "{}"),
        ("call", "{}"),
        ("reply", "Bye"),
    ]
    assert found.usage.input == 9
