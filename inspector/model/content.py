"""What a provider is sent. It never changes, and it is stored once however often it is sent."""

from collections.abc import Hashable

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from inspector.model.images import Image

# One bit short of the hash, so that a key fits a signed 64-bit column.
_KEY_MASK = (1 << 63) - 1
# In UTF-8, U+3000 to U+D7FF (kana, han, hangul) are the characters that start with these bytes.
_CJK_LEADS = range(0xE3, 0xEE)


def content_key(*parts: str | None) -> int:
    """A key that is the same in every process, which `hash` is not."""
    return _key_of(_encoded(parts))


def _encoded(parts: tuple[str | None, ...]) -> bytes:
    joined = "\0".join([part or "" for part in parts])
    return joined.encode("utf-8", "surrogatepass")


def _key_of(encoded: bytes) -> int:
    return xxh3_64_intdigest(encoded) & _KEY_MASK


def count_cjk(encoded: bytes) -> int:
    """How many characters of a text in UTF-8 are kana, han or hangul."""
    found = 0
    for lead in _CJK_LEADS:
        # Finding a byte is many times quicker than counting it, and most texts have none of these.
        if lead in encoded:
            found += encoded.count(lead)
    return found


class Content(Struct, frozen=True, kw_only=True, eq=False, gc=False):
    text: str
    key: int
    """Equal keys are the same to a provider's cache. Besides the text, a key covers who said it and for which call."""
    unseen: int = 0
    """Estimated tokens that the text does not show, such as an image's."""
    images: tuple[Image, ...] = ()
    """`unseen` counts these as for an unknown model."""
    opaque: bool = False
    """Encrypted or withheld: neither its text nor its size can be read."""
    may_have_cjk: bool = True
    """False where the text was seen to have none, which spares encoding it again to estimate its size."""


class ContentStore:
    """Hands out one `Content` for each key. The builder relies on that to see what a window kept."""

    def __init__(self) -> None:
        self._by_key: dict[int, Content] = {}
        self._variants: dict[tuple[int, Hashable], Content] = {}

    def variant(self, text: str, key: int, standing: Hashable) -> Content:
        """Another object for each `standing`, so that a window does not carry over a block whose standing changed."""
        return self._variants.setdefault((key, standing), Content(text=text, key=key))

    def said(self, text: str, role: str | None, call_id: str | None = None, tool: str | None = None) -> Content:
        """Like `get` with the `content_key` of these parts. It looks for CJK while the text is encoded anyway."""
        encoded = _encoded((role, call_id, tool, text))
        key = _key_of(encoded)
        content = self._by_key.get(key)
        if content is None:
            may_have_cjk = not text.isascii() and count_cjk(encoded) > 0
            content = self._by_key[key] = Content(text=text, key=key, may_have_cjk=may_have_cjk)
        return content

    def get(
        self, text: str, key: int, *, unseen: int = 0, images: tuple[Image, ...] = (), opaque: bool = False
    ) -> Content:
        content = self._by_key.get(key)
        if content is None:
            content = Content(text=text, key=key, unseen=unseen, images=images, opaque=opaque)
            self._by_key[key] = content
        return content
