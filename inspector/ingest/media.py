"""Images, files and other encoded data: a short description and a size, in place of the bytes."""

import binascii
import io
from typing import Any

from msgspec import Struct

from inspector.model.images import Image, image_tokens

# A file or a linked image cannot be measured. Until usage says otherwise, it is taken to be like a full-sized picture.
_UNMEASURED_TOKENS = 1568
_UNMEASURED_SIZE = (1568, 784)
# Google's SDKs write the URL-safe form of base64.
_FROM_URL_SAFE = str.maketrans("-_", "+/")
# A JPEG's size can come after its thumbnails and colour profile.
_HEADER_CHARACTERS = 200_000
_MAX_MEDIA_TYPE = 75
# No provider takes an image with a longer side, so a header that gives one is damaged.
_MAX_SIDE = 65_535
# A string this long with no space in it is encoded data and not text.
_BLOB_LENGTH = 500
_BLOB_SEARCH_DEPTH = 8


class Description(Struct, frozen=True, kw_only=True):
    text: str
    tokens: int
    images: tuple[Image, ...] = ()
    measured: bool = False
    """Whether the tokens follow from its dimensions."""


def describe(media_type: str, payload: str, detail: str | None = None) -> Description:
    """`payload` is base64, a data URL or a link."""
    if payload.startswith("data:"):
        header, _, payload = payload.removeprefix("data:").partition(",")
        media_type = header[:_MAX_MEDIA_TYPE].partition(";")[0]
    checksum = f"{binascii.crc32(payload.encode()):08x}"
    if not media_type.startswith("image"):
        return Description(text=f"[{media_type}, {checksum}]", tokens=_UNMEASURED_TOKENS)
    size = _image_size(payload)
    width, height = size or _UNMEASURED_SIZE
    image = Image(width=width, height=height, detail=detail)
    text = f"[{media_type} {width}x{height}, {checksum}]" if size else f"[{media_type}, {checksum}]"
    return Description(text=text, tokens=image_tokens(image, None), images=(image,), measured=size is not None)


def without_blobs(value: Any, depth: int = 0) -> Any:
    """A JSON value with a short remark in place of each run of encoded data."""
    if depth < _BLOB_SEARCH_DEPTH and isinstance(value, dict):
        return {key: without_blobs(item, depth + 1) for key, item in value.items()}
    if depth < _BLOB_SEARCH_DEPTH and isinstance(value, list):
        return [without_blobs(item, depth + 1) for item in value]
    if isinstance(value, str) and len(value) > _BLOB_LENGTH and " " not in value:
        return f"[{len(value)} encoded characters]"
    return value


def _image_size(payload: str) -> tuple[int, int] | None:
    import struct

    import imagesize

    try:
        header = binascii.a2b_base64(payload[:_HEADER_CHARACTERS].translate(_FROM_URL_SAFE))
        width, height = imagesize.get(io.BytesIO(header))
    except (ValueError, struct.error):
        return None
    if not 1 <= width <= _MAX_SIDE or not 1 <= height <= _MAX_SIDE:
        return None
    return int(width), int(height)
