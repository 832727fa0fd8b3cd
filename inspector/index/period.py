"""The start of the period that the totals are for, as people type it."""

import re
from datetime import datetime

_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_HOUR = 3600


def start_of(typed: str, now: float) -> float | None:
    """In epoch seconds, from an age such as 30d, or from a date or time. Those are local unless they name a zone."""
    typed = typed.strip()
    if age := re.fullmatch(r"(\d{1,6}) ?([hdw])", typed.lower()):
        return max(now - int(age[1]) * _HOURS[age[2]] * _HOUR, 0)
    try:
        return max(datetime.fromisoformat(typed).timestamp(), 0)
    except (ValueError, OverflowError, OSError):
        return None
