"""Blocks that a caller hands to `assemble` or `Recorder`, checked as those in a file of our own format are."""

from collections.abc import Mapping
from typing import Any, get_args

from msgspec.structs import asdict, replace

from inspector.errors import InspectorError
from inspector.ingest.formats.native_fields import read_block
from inspector.ingest.json_values import RecordError, as_name
from inspector.model.blocks import Block, Kind
from inspector.model.declared import DeclaredBlock, declaration_of

BlockLike = DeclaredBlock | Block | Mapping[str, Any]
"""An `inspector.Block`, a block from a loaded turn's window, or an entry as in a file."""

# "text" says no more than the lane does, and a "missing" block's text would not be counted.
_TELLING_KINDS = tuple(kind for kind in get_args(Kind) if kind not in ("text", "missing"))


def checked_block(given: BlockLike) -> Block:
    """A new block. Raises `InspectorError`, naming the field."""
    fields = _fields_of(given)
    try:
        block = read_block(fields)
    except RecordError as error:
        raise InspectorError(str(error)) from None
    # A file has no place for these three, but a caller needs them back to build a request.
    kind = fields.get("kind")
    return replace(
        block,
        kind=kind if kind in _TELLING_KINDS else block.kind,
        role=as_name(fields.get("role")) or "",
        name=as_name(fields.get("name")),
    )


def _fields_of(given: BlockLike) -> Mapping[str, Any]:
    if isinstance(given, DeclaredBlock):
        return asdict(given)
    if isinstance(given, Block):
        return asdict(declaration_of(given))
    if isinstance(given, Mapping):
        return given
    raise InspectorError(f"a block must be a Block or a dict, not {type(given).__name__}")
