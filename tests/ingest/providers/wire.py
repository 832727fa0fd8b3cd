"""What goes over the wire, for the tests of the providers' parsers and of the readers that use them."""

import json

from inspector.ingest.builder import Builder
from inspector.model.tokens import Tokenizer
from tests.traces import MARK, assistant, text, tool, tool_result, tool_use, user


def sse(*events):
    return "".join(f"event: x\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events) + "data: [DONE]\n\n"


def outline(blocks):
    return [(block.kind, block.text) for block in blocks]


def reply_of(response):
    return outline(block for piece in response.messages for block in piece.blocks)


def breakpoints(request):
    return request.prompt(line=None).breakpoints


def fed(reader_type, records):
    """The trace that one reader makes of the records, with no loader around it."""
    builder = Builder(Tokenizer("estimate"))
    reader = reader_type(builder)
    for line, record in enumerate(records, 1):
        reader.feed(record, line)
    reader.caught_up()
    return builder.trace


_IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
_DOCUMENT = {"type": "document", "title": "d", "source": {"type": "content", "content": [text("A fact."), _IMAGE]}}
_COMPACTION = {"type": "compaction", "content": "In short."}
_CHAT_CALL = {"index": 0, "id": "c", "function": {"name": "f", "arguments": "{}"}}
_GEMINI_PARTS = [{"text": "Hm.", "thought": True}, {"text": "So."}, {"functionCall": {"name": "f", "args": {}}}]
_TOOL_USE = {"toolUseId": "c", "name": "f", "input": {}}

# One logged exchange for each provider, with many kinds of part and a streamed response.
SAMPLES = {
    "anthropic": {
        "timestamp": "2026-09-01T09:00:00Z",
        "url": "https://example.com/v1/messages",
        "request": {
            "model": "claude-sonnet-4-6",
            "thread": {"previous_message_id": "m"},
            "tools": [tool("f") | MARK],
            "system": [text("x-anthropic-billing-header: a"), text("Rules.", **MARK)],
            "messages": [
                user([text("hi"), _IMAGE, _DOCUMENT]),
                assistant([_COMPACTION, {"type": "thinking", "thinking": "Hm.", "signature": "s"}, tool_use("c")]),
                user([tool_result("c", [text("ok", **MARK), _DOCUMENT])]),
            ],
        },
        "response": [
            {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 9}}},
            {"type": "content_block_start", "index": 0, "content_block": _COMPACTION},
            {"type": "content_block_start", "index": 1, "content_block": tool_use("d")},
            {"type": "content_block_delta", "index": 1, "delta": {"partial_json": "{}"}},
            {
                "type": "message_delta",
                "usage": {"iterations": [{"input_tokens": 90}, {"type": "message", "input_tokens": 9}]},
                "context_management": {"applied_edits": [{"cleared_tool_uses": 1}]},
            },
        ],
    },
    "openai-chat": {
        "request": {
            "timestamp": 5,
            "url": "https://example.com/v1/chat/completions",
            "body": {
                "tools": [{"type": "function", "function": {"name": "f"}}],
                "messages": [
                    user([text("hi", **MARK), {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}]),
                    {"role": "assistant", "reasoning_content": "Hm.", "tool_calls": [_CHAT_CALL]},
                    {"role": "tool", "tool_call_id": "c", "content": [text("ok")]},
                ],
            },
        },
        "response": {
            "timestamp": 6,
            "status_code": 200,
            "body": [
                {"choices": [{"delta": {"content": "So.", "tool_calls": [_CHAT_CALL]}}], "timings": {"prompt_n": 9}}
            ],
        },
    },
    "openai-responses": {
        "request": {
            "model": "m",
            "conversation": {"id": "v"},
            "instructions": "Rules.",
            "tools": [{"type": "namespace", "tools": [{"name": "f"}]}],
            "input": [
                user("hi"),
                {"type": "reasoning", "summary": [text("Hm.")]},
                {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "c", "output": "ok"},
            ],
        },
        "response": [
            {"type": "response.output_item.done", "item": assistant([text("So.")])},
            {"type": "response.completed", "response": {"id": "r", "usage": {"input_tokens": 9}}},
        ],
    },
    "gemini": {
        "url": "https://example.com/models/g:streamGenerateContent",
        "request": {
            "cachedContent": "c/1",
            "systemInstruction": {"parts": [{"text": "Rules."}]},
            "tools": [{"functionDeclarations": [{"name": "f"}]}, {"googleSearch": {}}],
            "contents": [
                {"parts": [{"text": "hi"}, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]},
                {"role": "model", "parts": _GEMINI_PARTS},
                {"parts": [{"functionResponse": {"name": "f", "response": {"output": "ok"}}}]},
            ],
        },
        "response": [{"candidates": [{"content": {"parts": _GEMINI_PARTS}}], "usageMetadata": {"promptTokenCount": 9}}],
    },
    "gemini-interactions": {
        "request": {
            "model": "gemini-3-flash",
            "previous_interaction_id": "i",
            "system_instruction": "Rules.",
            "tools": [{"type": "function", "name": "f"}],
            "input": [
                {"type": "user_input", "content": [text("hi"), {"type": "image", "data": "AAAA"}]},
                {"type": "thought", "summary": [text("Hm.")], "signature": "s"},
                {"type": "function_call", "id": "c", "name": "f", "arguments": {}},
                {"type": "function_result", "call_id": "c", "result": [text("ok")]},
            ],
        },
        "response": [
            {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
            {"event_type": "step.delta", "index": 0, "delta": text("So.")},
            {"event_type": "step.start", "index": 1, "step": {"type": "thought"}},
            {"event_type": "step.delta", "index": 1, "delta": {"type": "thought_summary", "content": text("Hm.")}},
            {"event_type": "step.delta", "index": 1, "delta": {"type": "arguments_delta", "arguments": "{}"}},
            {
                "event_type": "interaction.completed",
                "interaction": {"usage": {"total_input_tokens": 9, "grounding_tool_count": [{"count": 1}]}},
            },
        ],
    },
    "bedrock-converse": {
        "url": "https://example.com/model/m/converse-stream",
        "request": {
            "toolConfig": {"tools": [{"toolSpec": {"name": "f"}}, {"cachePoint": {}}]},
            "system": [{"text": "Rules."}],
            "messages": [
                user([{"text": "hi"}, {"image": {"format": "png", "source": {"bytes": "AAAA"}}}]),
                assistant([{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"toolUse": _TOOL_USE}]),
                user([{"toolResult": {"toolUseId": "c", "content": [{"text": "ok"}]}}]),
            ],
        },
        "response": [
            {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "So."}}},
            {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": _TOOL_USE}}},
            {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"toolUse": {"input": "{}"}}}},
            {"metadata": {"usage": {"inputTokens": 9}}},
        ],
    },
}
