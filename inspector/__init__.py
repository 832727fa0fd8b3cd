"""See what is in an LLM agent's context window. docs/python-api.md describes what is exported here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inspector.api import Inspection, load
    from inspector.assembling import Assembled, assemble
    from inspector.errors import CannotFitError, InspectorError, UnanswerableError
    from inspector.model.blocks import Block, Source
    from inspector.record.recorder import Recorder

__all__ = [
    "Assembled",
    "Block",
    "CannotFitError",
    "Inspection",
    "InspectorError",
    "Recorder",
    "Source",
    "UnanswerableError",
    "assemble",
    "load",
]

# Loaded on first use, so that an agent that only records does not pay for the analyses.
_MODULES = {
    "api": ("Inspection", "load"),
    "assembling": ("Assembled", "assemble"),
    "errors": ("CannotFitError", "InspectorError", "UnanswerableError"),
    "model.blocks": ("Block", "Source"),
    "record.recorder": ("Recorder",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"inspector.{module}"), name)
    raise AttributeError(f"module 'inspector' has no attribute {name!r}")
