"""Counting tokens: tiktoken where the model uses it, an estimate elsewhere."""

from __future__ import annotations

import threading
import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from inspector.errors import InspectorError
from inspector.model.blocks import Block
from inspector.model.content import Content, count_cjk
from inspector.model.images import image_tokens
from inspector.model.patterns import lazy_pattern

if TYPE_CHECKING:
    from tiktoken import Encoding

ESTIMATE = "estimate"
FRAMING = 4
"""The tokens that a provider puts around a message or a part, for its role and its end."""

_DATA_URL = lazy_pattern(r";base64,[A-Za-z0-9+/=]{64,}")
_OPENAI_MODEL = lazy_pattern(r"(?:^|[/:.])(?:gpt-|chatgpt-|codex-|o[1-9]\b)")
_CL100K_MODEL = lazy_pattern(r"gpt-(?:3|4(?:-|$))")
# tiktoken is quadratic in an unbroken run and panics on a million spaces, so long text goes in pieces.
_PIECE = 20_000
# Seconds to wait for the vocabulary: long where the user asked for it by name, short where an estimate will do.
_PINNED_WAIT = 30.0
DEFAULT_WAIT = 3.0


def estimate(text: str) -> int:
    """A token for every 1.5 CJK characters and every 4 others, rounded up."""
    cjk = 0 if text.isascii() else count_cjk(text.encode(errors="replace"))
    return _tokens_for(len(text), cjk)


def _tokens_for(length: int, cjk: int) -> int:
    return (cjk * 8 + (length - cjk) * 3 + 11) // 12


def is_openai_model(model: str) -> bool:
    return _OPENAI_MODEL.search(model) is not None


@lru_cache(maxsize=32)
def plain_estimate(content: Content) -> int | None:
    """None for text that holds encoded data. Each new block is asked about twice in a row."""
    text = content.text
    if ";base64," in text:
        return None
    return estimate(text) if content.may_have_cjk else _tokens_for(len(text), cjk=0)


class _Vocabulary(threading.Thread):
    """Loads in the background, because tiktoken's download has no time-out."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.encoding: Encoding | None = None
        self.asked_at = time.monotonic()

    def run(self) -> None:
        import tiktoken

        try:
            self.encoding = tiktoken.get_encoding(self.name)
        except (OSError, ValueError):
            return


@cache
def _vocabulary(name: str) -> _Vocabulary:
    vocabulary = _Vocabulary(name)
    vocabulary.start()
    return vocabulary


class Tokenizer:
    """Chooses once per vocabulary, so one trace is never counted two ways."""

    def __init__(self, pinned: str | None = None, wait: float = DEFAULT_WAIT) -> None:
        self._pinned = pinned
        self._wait = wait
        self._by_name: dict[str, Encoding | None] = {ESTIMATE: None}
        self._by_model: dict[str | None, Encoding | None] = {}
        if pinned and pinned != ESTIMATE:
            import tiktoken

            if pinned not in (known := tiktoken.list_encoding_names()):
                raise InspectorError(f"unknown tokenizer {pinned!r}; choose from {', '.join([ESTIMATE, *known])}")
            if self._load(pinned, _PINNED_WAIT) is None:
                raise InspectorError(f"cannot load the {pinned} vocabulary; go online once or set TIKTOKEN_CACHE_DIR")

    def _load(self, name: str, wait: float) -> Encoding | None:
        if name not in self._by_name:
            # A process that reads many traces waits for one download only once.
            _vocabulary(name).join(max(_vocabulary(name).asked_at + wait - time.monotonic(), 0))
            self._by_name[name] = _vocabulary(name).encoding
        return self._by_name[name]

    def for_model(self, model: str | None) -> Encoding | None:
        if model not in self._by_model:
            name = ESTIMATE
            if model and is_openai_model(model):
                name = "cl100k_base" if _CL100K_MODEL.search(model) else "o200k_base"
            self._by_model[model] = self._load(self._pinned or name, self._wait)
        return self._by_model[model]

    @property
    def lacks_a_vocabulary(self) -> bool:
        return any(not used and name != ESTIMATE for name, used in self._by_name.items())

    @property
    def arrived_late(self) -> bool:
        """Whether a vocabulary that was not waited for is here now."""
        return any(not used and name != ESTIMATE and _vocabulary(name).encoding for name, used in self._by_name.items())


def count(block: Block, encoding: Encoding | None, model: str | None = None) -> int:
    """A block's size by itself, before it is fitted to reported usage. `model` decides the size of images."""
    if block.tokens is not None:
        return block.tokens
    if block.kind == "missing":
        return 0
    content = block.content
    unseen = content.unseen
    for image in content.images:
        unseen += image_tokens(image, model) - image_tokens(image, None)
    if unseen and block.kind == "media":
        return unseen  # Its text is our description, which was not sent.
    if encoding is None and (plain := plain_estimate(content)) is not None:
        return plain + unseen
    text = content.text
    if ";base64," in text:
        text = _DATA_URL.sub("", text)
    if encoding is None:
        return estimate(text) + unseen
    if block.lane in ("system", "tools"):
        return _count_head(text, encoding) + unseen
    return _count_exactly(text, encoding) + unseen


def _count_exactly(text: str, encoding: Encoding) -> int:
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    return sum(len(encoding.encode_ordinary(piece)) for piece in pieces)


# Every thread and every session of an agent opens with the same few long texts.
_count_head = lru_cache(maxsize=64)(_count_exactly)
