"""The short messages in the screen's corner."""

from typing import Any

from textual.app import App

from inspector.present.safe_text import visible

_USUAL_SECONDS = 4


def tell(app: App[Any], message: str, seconds: float = _USUAL_SECONDS) -> None:
    """The message may hold trace text, which stays text. Any thread may call this."""
    app.notify(visible(message), markup=False, timeout=seconds)
