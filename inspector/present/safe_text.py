"""Keeping a trace's text from steering a terminal, and out of crash reports."""

import re

# Controls, C1, bidi overrides and surrogates: a terminal would obey them. Tab and newline stay.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FRAMES_SHOWN = 12


def visible(text: str) -> str:
    """The text with every character that could steer a terminal spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def encodable(text: str) -> str:
    """For JSON. The name of a file may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def crash_report(error: BaseException) -> str:
    """Where it happened and no more: an exception's message and variables can hold trace text."""
    import traceback

    lines = [f"inspector: internal error ({type(error).__name__}). This report holds no trace content:"]
    for frame in traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]:
        lines.append(f"  {frame.filename}:{frame.lineno} in {frame.name}")
    return "\n".join(lines)
