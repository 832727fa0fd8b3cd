"""Masking what looks like a credential in text that is about to be shared."""

import re
from collections.abc import Iterable

MASK = "[masked]"

_LABEL = (
    r"(?:api|access|account|private|secret|signing|master|license)[ _-]?key|secret|token"
    r"|pass(?:w(?:or)?d|phrase)|[_-]pass"
    r"|pwd|credentials?|authorization|cookie|\bsig"
)
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|\b(?:sk|pk|rk|xai|gsk|hf|npm|pypi|glpat|whsec|gh[pousr]|github_pat|xox[abeprs])[-_][\w-]{8,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{8,}|\bAIza[\w-]{10,}|\b(?:ya29|SG)\.[\w.-]{10,}|\beyJ[\w-]{8,}\.[\w.-]{8,}"
    r"|(?:hooks\.slack\.com/\w+|/api/webhooks)/(?P<hook>[\w/-]{8,})"
    r"|(?i:\b(?:bearer|basic|token) +)(?P<token>(?=[A-Za-z]{0,80}[\d=._-])[\w.~+/=-]{12,})"
    r"|://[^\s/:@]{0,100}:(?P<password>[^\s@]{1,200})@"
    rf"|(?i:{_LABEL})[\\\"'*`]{{0,3}}(?: {{0,20}}[:=][*`]{{0,2}} {{0,20}}| is )(?!(?i:bearer|basic|token) )\\?"
    r"(?:\"(?P<double>[^\"\n]{4,200})\"|'(?P<single>[^'\n]{4,200})'|[\"'`]?(?P<value>[^\s\"'\\,;]{6,}))"
    rf"|--[\w-]{{0,20}}(?i:{_LABEL}) +(?P<option>[^\s-]\S{{3,}})"
    # With no label at all: a long run that mixes both cases and digits.
    r"|\b(?=[\w+/]{0,31}[a-z])(?=[\w+/]{0,31}[A-Z])(?=[\w+/]{0,31}\d)[A-Za-z\d+/]{32,}={0,2}"
)


# A word of a secret is masked elsewhere too if it is longer than this, or if the secret is a phrase.
_COMMON_WORD = 5


def _span(found: re.Match[str]) -> tuple[int, int]:
    """The secret itself, without the label that gave it away."""
    return found.span(found.lastgroup or 0)


def _without_secret(found: re.Match[str]) -> str:
    start, end = _span(found)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def masked(text: str, origins: Iterable[str] = ()) -> str:
    """`origins` are the full texts that `text` quotes from: a quote may have cut off what marks a secret."""
    text = _SECRET.sub(_without_secret, text)
    secrets = "\n".join(origin[slice(*_span(found))] for origin in origins for found in _SECRET.finditer(origin))
    if not secrets:
        return text

    def mask_part(word: re.Match[str]) -> str:
        is_telling = len(word[0]) > _COMMON_WORD or " " in secrets
        return MASK if is_telling and word[0] in secrets else word[0]

    return re.sub(r"[\w+/=-]{4,}", mask_part, text)
