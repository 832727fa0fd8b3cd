import base64
import struct

import pytest

from inspector.model.images import Image, image_tokens
from tests.traces import load, user


@pytest.mark.parametrize(
    ("model", "width", "height", "detail", "tokens"),
    [
        ("claude-sonnet-4-5", 1000, 1000, None, 1296),
        ("claude-sonnet-4-20250514", 1920, 1080, None, 1560),
        ("us.anthropic.claude-opus-4-7", 1920, 1080, None, 2691),
        ("claude-opus-5", 3840, 2160, None, 4784),
        ("gpt-4o", 1024, 1024, None, 765),
        ("gpt-4o", 2048, 4096, "high", 1105),
        ("gpt-4o", 4096, 8192, "low", 85),
        ("gpt-5.1", 1024, 1024, None, 630),
        ("gpt-5.5", 1920, 1080, "high", 2448),
        ("gpt-5.5", 2048, 2048, "high", 3000),
        ("gpt-5.5", 2048, 2048, None, 4916),
        ("gpt-5.4", 2048, 2048, None, 3000),
        ("gemini-2.0-flash", 300, 300, None, 258),
        ("gemini-2.5-pro", 960, 540, None, 1548),
        ("gemini-3-flash-preview", 960, 540, None, 1120),
        (None, 1920, 1080, None, 1560),
    ],
)
def test_an_image_follows_its_models_rule(model, width, height, detail, tokens):
    assert image_tokens(Image(width=width, height=height, detail=detail), model) == tokens


@pytest.mark.parametrize("model", ["claude-opus-5", "gpt-4o", "gpt-5.5", "o4-mini", "gemini-2.5-pro"])
@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 65_535), (65_535, 1)])
def test_an_image_of_any_shape_takes_some_tokens(model, width, height):
    assert image_tokens(Image(width=width, height=height), model) > 0


HEADER = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 1920, 1080) + bytes(30)
PNG = base64.b64encode(HEADER).decode()
URL = f"data:image/png;base64,{PNG}"
CLAUDE_IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
CLAUDE_RESULT = {"type": "tool_result", "tool_use_id": "t", "content": [CLAUDE_IMAGE]}
SCREENSHOT = {"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": URL}}
LOW_DETAIL = {"type": "image_url", "image_url": {"url": URL, "detail": "low"}}
GEMINI_RESULT = {
    "functionResponse": {"name": "look", "parts": [{"inlineData": {"mimeType": "image/png", "data": PNG}}]}
}
# In a tool result, the words that stand for an image are counted too.
DESCRIPTION = 20


@pytest.mark.parametrize(
    ("body", "tokens", "slack"),
    [
        ({"model": "claude-opus-5", "messages": [user([CLAUDE_IMAGE])]}, 2691, 0),
        ({"model": "gpt-4o", "messages": [user([LOW_DETAIL])]}, 85, 0),
        ({"model": "claude-opus-5", "messages": [user([CLAUDE_RESULT])]}, 2691, DESCRIPTION),
        ({"model": "gpt-5.4", "input": [SCREENSHOT]}, 2448, DESCRIPTION),
        ({"model": "gemini-3-flash-preview", "contents": [{"parts": [GEMINI_RESULT]}]}, 1120, DESCRIPTION),
    ],
)
def test_the_rule_applies_wherever_a_request_holds_the_image(body, tokens, slack):
    assert tokens <= load([body]).turns[0].tokens <= tokens + slack
