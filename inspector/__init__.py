"""See what is in an LLM agent's context window. docs/python-api.md describes what is exported here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from inspector.api.assemble import Assembled, assemble
    from inspector.api.fit import Evicted, FittedRequest, fit
    from inspector.api.fit_messages import FittedMessages, fit_messages
    from inspector.api.inspection import Inspection, load
    from inspector.errors import CannotFitError, InspectorError, UnanswerableError
    from inspector.model.blocks import Source
    from inspector.model.declared import DeclaredBlock as Block
    from inspector.record.recorder import Recorder

__all__ = [
    "Assembled",
    "Block",
    "CannotFitError",
    "Evicted",
    "FittedMessages",
    "FittedRequest",
    "Inspection",
    "InspectorError",
    "Recorder",
    "Source",
    "UnanswerableError",
    "assemble",
    "fit",
    "fit_messages",
    "load",
]

# Each is loaded on first use, so that an agent that only records does not pay for the analyses.
_HOMES = {
    "Assembled": "api.assemble.Assembled",
    "Block": "model.declared.DeclaredBlock",
    "CannotFitError": "errors.CannotFitError",
    "Evicted": "api.fit.Evicted",
    "FittedMessages": "api.fit_messages.FittedMessages",
    "FittedRequest": "api.fit.FittedRequest",
    "Inspection": "api.inspection.Inspection",
    "InspectorError": "errors.InspectorError",
    "Recorder": "record.recorder.Recorder",
    "Source": "model.blocks.Source",
    "UnanswerableError": "errors.UnanswerableError",
    "assemble": "api.assemble.assemble",
    "fit": "api.fit.fit",
    "fit_messages": "api.fit_messages.fit_messages",
    "load": "api.inspection.load",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'inspector' has no attribute {name!r}")
    module, _, attribute = _HOMES[name].rpartition(".")
    return getattr(import_module(f"inspector.{module}"), attribute)
