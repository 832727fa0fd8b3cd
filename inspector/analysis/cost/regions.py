"""What it costs extra to keep a call in one region. genai-prices lists that only for Bedrock, by the model's name."""

from inspector.analysis.cost.routes import Route
from inspector.model.patterns import lazy_pattern

# Anthropic, Google Cloud and OpenAI all ask a tenth more.
_PREMIUM = 1.1
_VERTEX_REGION = lazy_pattern(r"(?!global-)[\w-]+-aiplatform\.googleapis\.com|aiplatform\.\w+\.rep\.googleapis\.com")
_OPENAI_REGION = lazy_pattern(r"\w+\.api\.openai\.com")
# Older models cost the same everywhere.
_CLAUDE_FROM_4_5 = lazy_pattern(r"claude-[a-z]+-(?:4[-.][5-9]|[5-9])")
_GPT_FROM_5_4 = lazy_pattern(r"gpt-(?:5\.[4-9]|[6-9])")
_GEMINI_FROM_3 = lazy_pattern(r"gemini-[3-9]")


def regional_factor(route: Route, region: str | None) -> float | None:
    """What every rate is multiplied by. None where there may be a premium that we do not know."""
    if region:
        return _PREMIUM if region == "us" and "claude" in route.model else None
    if _VERTEX_REGION.fullmatch(route.host):
        if _CLAUDE_FROM_4_5.search(route.model):
            return _PREMIUM
        if _GEMINI_FROM_3.search(route.model):
            return None
    if _OPENAI_REGION.fullmatch(route.host) and _GPT_FROM_5_4.search(route.model):
        return _PREMIUM
    return 1.0
