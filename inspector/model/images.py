"""How many tokens an image takes, which each provider works out in its own way."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from msgspec import Struct

_CLAUDE_PATCH = 28
_OPENAI_PATCH = 32
# OpenAI's patch rule: the longest side and the most patches at each level of detail.
_OPENAI_LIMITS = {"low": (512, 256), "high": (2048, 2500), "original": (6000, 10_000)}
_OPENAI_UNSCALED_LIMITS = _OPENAI_LIMITS | {"original": (65_535, 30_000)}
_OPENAI_SMALL_LIMITS = {"high": (2048, 1536)}
_OPENAI_WIDE_LIMITS = {"high": (2048, 6144)}
# Its tile rule: an image is fitted in a square, then its short side is brought down, and tiles cover the result.
_OPENAI_SQUARE = 2048
_OPENAI_SHORT_SIDE = 768
_OPENAI_TILE = 512
# Gemini 2 crops an image that is not small into tiles of two thirds of its short side, within limits.
_GEMINI_TILE_TOKENS = 258
_GEMINI_SMALL = 384
_GEMINI_LEAST_TILE = 256
_GEMINI_LARGEST_TILE = 768
_GEMINI_3_TOKENS = 1120


class Image(Struct, frozen=True, kw_only=True, gc=False):
    width: int
    height: int
    detail: str | None = None
    """What the request asked of OpenAI: "low", "high" or "original"."""


def image_tokens(image: Image, model: str | None) -> int:
    """A model that is not known here gets the rule of Claude before 4.7, which is in the middle of the range."""
    name = (model or "").lower()
    rule = next((rule for pattern, rule in _RULES if re.search(pattern, name)), _older_claude)
    return rule(image)


def _squares(width: float, height: float, side: int) -> int:
    return math.ceil(max(round(width), 1) / side) * math.ceil(max(round(height), 1) / side)


def _claude(image: Image, *, longest: int, most: int) -> int:
    """A token for each patch, at the largest size that is within both limits."""
    long_side = max(image.width, image.height)
    aspect = min(image.width, image.height) / long_side

    def patches(length: int) -> int:
        return _squares(length, length * aspect, _CLAUDE_PATCH)

    lengths = range(1, min(long_side, longest) + 1)
    return patches(lengths[bisect_right(lengths, most, key=patches) - 1])


def _openai_patches(image: Image, *, factor: float, limits: dict[str, tuple[int, int]], auto: str = "high") -> int:
    longest, most = limits.get(image.detail or auto, limits[auto])
    scale = min(longest / max(image.width, image.height), 1)
    patches = _squares(image.width * scale, image.height * scale, _OPENAI_PATCH)
    if patches > most:
        # Shrunk to the area allowed, and then until one side is a whole number of patches.
        across = math.sqrt(most * image.width / image.height)
        down = most / across
        shrink = min(max(math.floor(side), 1) / side for side in (across, down)) * _OPENAI_PATCH
        patches = min(_squares(across * shrink, down * shrink, _OPENAI_PATCH), most)
    return math.ceil(patches * factor)


def _openai_tiles(image: Image, *, base: int, each: int) -> int:
    if image.detail == "low":
        return base
    sides = image.width, image.height
    scale = min(_OPENAI_SQUARE / max(sides), _OPENAI_SHORT_SIDE / min(sides), 1)
    return base + each * _squares(image.width * scale, image.height * scale, _OPENAI_TILE)


def _gemini_tiles(image: Image) -> int:
    if max(image.width, image.height) <= _GEMINI_SMALL:
        return _GEMINI_TILE_TOKENS
    tile = min(image.width, image.height) * 2 // 3
    tile = min(max(tile, _GEMINI_LEAST_TILE), _GEMINI_LARGEST_TILE)
    return _GEMINI_TILE_TOKENS * _squares(image.width, image.height, tile)


_older_claude = partial(_claude, longest=1568, most=1568)

# From the providers' guides to vision. The first pattern that is found in a model's name gives its rule.
_RULES: tuple[tuple[str, Callable[[Image], int]], ...] = (
    (r"claude-(?:[a-z]+-(?:4[-.][7-9]|[5-9])|mythos)", partial(_claude, longest=2576, most=4784)),
    (r"gpt-(?:5\.[6-9]|[6-9])", partial(_openai_patches, factor=1.2, limits=_OPENAI_UNSCALED_LIMITS, auto="original")),
    (r"gpt-5\.5", partial(_openai_patches, factor=1.2, limits=_OPENAI_LIMITS, auto="original")),
    (r"gpt-5\.4", partial(_openai_patches, factor=1.2, limits=_OPENAI_LIMITS | {"low": _OPENAI_WIDE_LIMITS["high"]})),
    (r"gpt-5\.[23]", partial(_openai_patches, factor=1.2, limits=_OPENAI_WIDE_LIMITS)),
    (r"gpt-5.*-mini", partial(_openai_patches, factor=1.2, limits=_OPENAI_SMALL_LIMITS)),
    (r"gpt-5-nano", partial(_openai_patches, factor=1.5, limits=_OPENAI_SMALL_LIMITS)),
    (r"gpt-4\.1-mini", partial(_openai_patches, factor=1.62, limits=_OPENAI_WIDE_LIMITS)),
    (r"gpt-4\.1-nano", partial(_openai_patches, factor=2.46, limits=_OPENAI_SMALL_LIMITS)),
    (r"\bo4-mini", partial(_openai_patches, factor=1.72, limits=_OPENAI_SMALL_LIMITS)),
    (r"gpt-5", partial(_openai_tiles, base=70, each=140)),
    (r"gpt-4o-mini", partial(_openai_tiles, base=2833, each=5667)),
    (r"gpt-4", partial(_openai_tiles, base=85, each=170)),
    (r"\bo[13]\b", partial(_openai_tiles, base=75, each=150)),
    (r"computer-use-preview$|computer-use-preview-20", partial(_openai_tiles, base=65, each=129)),
    (r"gemini-[12]", _gemini_tiles),
    (r"gemini", lambda _: _GEMINI_3_TOKENS),
)
