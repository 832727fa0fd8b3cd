"""Figures and trace text as people read them."""

import re
from collections.abc import Iterable

# Controls, C1, bidi overrides and surrogates: a terminal would obey them. Tab and newline stay.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text with every character that could steer a terminal spelled out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def crash_report(error: BaseException) -> str:
    """Where it happened and no more: an exception's message and variables can hold trace text."""
    import traceback

    frames = [
        f"  {frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(error.__traceback__)
    ]
    return "\n".join(
        [f"inspector: internal error ({type(error).__name__}). This report holds no trace content:", *frames[-12:]]
    )


def one_line(text: str, width: int = 80) -> str:
    head = text.lstrip()
    line = " ".join(head[: width * 2].split())
    return line if len(line) <= width and len(head) <= width * 2 else line[: width - 1] + "…"


def short(tokens: float | None) -> str:
    if tokens is None:
        return "unknown"
    if abs(tokens) < 1000:
        return f"{tokens:.0f}"
    if abs(tokens) < 999_950:
        return f"{tokens / 1000:.1f}".removesuffix(".0") + "k"
    return f"{tokens / 1e6:.2f}".rstrip("0").removesuffix(".") + "M"


def parse_tokens(typed: str) -> int | None:
    """A count as people type it: 8000, 8,000 or 8k."""
    found = re.fullmatch(r"(\d{1,10}(?:\.\d+)?)([km]?)", re.sub(r"[,_](?=\d{3})", "", typed.strip().lower()))
    tokens = round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6}[found[2]]) if found else None
    return tokens if tokens is not None and tokens < 2**31 else None


def percent(rate: float | None) -> str:
    return "unknown" if rate is None else f"{rate:.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.1f}".removesuffix(".0") + " s"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def turn_ranges(numbers: Iterable[int], limit: int = 4) -> str:
    """Turn numbers as in "turns 2-9, 14"."""
    spans: list[list[int]] = []
    for number in numbers:
        if spans and number - spans[-1][1] in (0, 1):
            spans[-1][1] = number
        else:
            spans.append([number, number])
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:limit]]
    rest = sum(last - first + 1 for first, last in spans[limit:])
    single = len(spans) == 1 and spans[0][0] == spans[0][1]
    return f"turn{'' if single else 's'} {', '.join(parts)}" + (f" and {rest} more" if rest else "")
