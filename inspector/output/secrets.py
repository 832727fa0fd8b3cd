"""Masking what looks like a credential in text that is about to be shared."""

import re
from collections.abc import Iterable

MASK = "[masked]"

_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|\b(?:sk|pk|rk|xai|gsk|hf|npm|pypi|glpat|whsec|gh[pousr]|github_pat|xox[abeprs])[-_][\w-]{8,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{8,}|\bAIza[\w-]{10,}|\bya29\.[\w.-]{10,}|\beyJ[\w-]{8,}\.[\w.-]{8,}"
    r"|(?i:\b(?:bearer|basic) +)(?P<token>(?=[A-Za-z]{0,80}[\d=._-])[\w.~+/=-]{12,})"
    r"|://[^\s/:@]{1,100}:(?P<password>[^\s@]{1,200})@"
    r"|(?i:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d|pwd|credentials?)[\\\"']{0,2}"
    r"(?: ?[:=] ?| is )[\\\"']{0,2}(?P<value>[^\s\"'\\,;]{6,})"
)


def _span(found: re.Match[str]) -> tuple[int, int]:
    return found.span(found.lastgroup or 0)


def masked(text: str, origins: Iterable[str] = ()) -> str:
    """`origins` are the full texts that `text` quotes from: a quote may have cut off what marks a secret."""
    text = _SECRET.sub(
        lambda found: text[found.start() : _span(found)[0]] + MASK + text[_span(found)[1] : found.end()], text
    )
    secrets = "\n".join(origin[slice(*_span(found))] for origin in origins for found in _SECRET.finditer(origin))
    return re.sub(r"[\w+/=-]{6,}", lambda word: MASK if word[0] in secrets else word[0], text) if secrets else text
