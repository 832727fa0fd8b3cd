"""The short messages in the screen's corner."""

from typing import Any
from weakref import WeakKeyDictionary

from textual.app import App
from textual.timer import Timer

from inspector.present.safe_text import visible

_USUAL_SECONDS = 4
_LONGER_THAN_ANY_NOTICE = 86_400

_timers: WeakKeyDictionary[App[Any], Timer] = WeakKeyDictionary()


def tell(app: App[Any], message: str, seconds: float = _USUAL_SECONDS) -> None:
    """The message may hold trace text, which stays text. Any thread may call this."""
    app.call_later(_show, app, visible(message), seconds)


def _show(app: App[Any], message: str, seconds: float) -> None:
    """We end it ourselves. A toast that Textual draws again just as its time is up hangs the app in a timer's loop."""
    app.clear_notifications()
    app.notify(message, markup=False, timeout=_LONGER_THAN_ANY_NOTICE)
    if earlier := _timers.pop(app, None):
        earlier.stop()
    _timers[app] = app.set_timer(seconds, app.clear_notifications)
