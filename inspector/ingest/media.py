"""Images, files and other encoded data: a short description and a size, in place of the bytes."""

import binascii
import io
import math
from typing import Any, NamedTuple

# Anthropic's rule, and near enough for the others: 28-pixel patches, scaled down to a cap.
_PATCH_PIXELS = 28
_MAX_IMAGE_TOKENS = 1568
# A JPEG's size can come after its thumbnails and colour profile.
_HEADER_CHARACTERS = 200_000
_MAX_MEDIA_TYPE = 75
# A string this long with no space in it is encoded data and not text.
_BLOB_LENGTH = 500
_BLOB_SEARCH_DEPTH = 8


class Description(NamedTuple):
    text: str
    tokens: int
    measured: bool
    """Whether the tokens follow from its dimensions."""


def describe(media_type: str, payload: str) -> Description:
    """`payload` is base64, a data URL or a link."""
    if payload.startswith("data:"):
        header, _, payload = payload.removeprefix("data:").partition(",")
        media_type = header[:_MAX_MEDIA_TYPE].partition(";")[0]
    checksum = f"{binascii.crc32(payload.encode()):08x}"
    size = _image_size(payload) if media_type.startswith("image") else None
    if size is None:
        return Description(text=f"[{media_type}, {checksum}]", tokens=_MAX_IMAGE_TOKENS, measured=False)
    width, height = size
    patches = math.ceil(width / _PATCH_PIXELS) * math.ceil(height / _PATCH_PIXELS)
    text = f"[{media_type} {width}x{height}, {checksum}]"
    return Description(text=text, tokens=min(patches, _MAX_IMAGE_TOKENS), measured=True)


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
        width, height = imagesize.get(io.BytesIO(binascii.a2b_base64(payload[:_HEADER_CHARACTERS])))
    except (ValueError, struct.error):
        return None
    if width <= 0 or height <= 0:
        return None
    return int(width), int(height)
