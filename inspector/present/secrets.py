"""Masking what looks like a credential in text that is about to be shared."""

import re

MASK = "[masked]"

_LABEL = (
    r"(?:api|access|account|private|secret|signing|master|license)[ _-]?key|secret|token"
    r"|pass(?:w(?:or)?d|phrase)|[_-]pass"
    r"|pwd|credentials?|authorization|cookie|\bsig|[_-](?:key|pw|auth)|\b(?:pw|pass|auth)|(?<=[?&\"'])key|(?<=[?&])code"
)
# A label, any rest of a variable's name (SECRET_KEY_BASE), its closing marks or type, and the sign before its value.
_ASSIGNED = (
    rf"(?i:{_LABEL})(?:_[A-Z\d_]{{1,20}})?[\\\"'*`\]]{{0,3}}(?:: str(?= =))?"
    r"(?: {0,20}(?:=>|:=|[:=])[*`]{0,2} {0,20}| is )"
)
_SECRET = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:[^-]|-(?!----))*+"
    r"|\b(?:sk|pk|rk|xai|gsk|hf|npm|pypi|glpat|whsec|gh[pousr]|github_pat|xox[abeprs])[-_][\w-]{8,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{8,}|\bAIza[\w-]{10,}|\b(?:ya29|SG)\.[\w.-]{10,}|(?<![\w-])eyJ[\w-]{8,}\.[\w.-]{8,}"
    r"|(?:hooks\.slack\.com/\w+|/api/webhooks)/(?P<hook>[\w/-]{8,})"
    r"|(?i:\b(?:bearer|basic|token) +)(?P<token>(?=[A-Za-z]{0,80}[\d=._-])[\w.~+/=-]{12,})"
    r"|://[^\s/:@]{0,100}:(?P<password>\S{1,200})@"
    r"|://(?P<login>[^\s/:@]{8,200})@|\bjdbc:oracle:\w+:\w+/(?P<oracle>[^\s@]{1,200})@"
    r"|(?i:\bcookie): *(?P<cookies>[^\s=]{1,100}=[^\n\"']+)"
    r"|\bauth ?= ?\([\"'][^\"']{0,100}[\"'], ?[\"'](?P<pair>[^\"']{1,200})"
    r"|(?i:\bidentified by|\bpassword) '(?P<sql>[^'\n]{1,200})'"
    rf"|(?i:{_LABEL})\" value=\"(?P<attribute>[^\"]{{1,500}})"
    r"|(?i:\baws_(?:secret_access_key|session_token)) +(?P<setting>[^\s=:]{6,})"
    rf"|{_ASSIGNED}(?!(?i:bearer|basic|token) )\\?"
    r"(?:\"(?P<double>[^\"\n]{4,200})\"|'(?P<single>[^'\n]{4,200})'|[\"'`]?(?P<value>[^\s\"'\\,;]{6,}))"
    rf"|--[\w-]{{0,20}}(?i:{_LABEL}) +(?P<option>[^\s-]\S{{3,}})"
    # Commands and files with a place for a password: curl, mysql, netrc and XML.
    r"|(?<!\S)(?:-u|--user|--proxy-user)[ =]?[\"']?[^\s:]{0,100}:(?P<user>[^\s\"']{1,200})"
    r"|\b(?:mysql\w*|mariadb|sshpass|redis-cli|mongo\w*|docker login)\b"
    r"[^\n]{0,200}? (?:-p ?|-a )(?P<flag>[^\s-]\S{0,200})"
    r"|(?:\b(?:login|machine)\s{1,20}\S{1,100}\s{1,20}|(?m:^)[ \t]{0,20})password[ \t]{1,20}(?P<netrc>[^\s:=]\S{0,200})"
    rf"|<[\w:-]{{0,30}}(?i:{_LABEL})(?: [^<>]{{0,100}})?>(?P<element>[^<]{{1,500}})"
    # With no label at all: a long run that mixes both cases and digits, or 128 or 256 bits in hex.
    r"|\b(?=[\w+/]{0,31}[a-z])(?=[\w+/]{0,31}[A-Z])(?=[\w+/]{0,31}\d)[A-Za-z\d+/]{32,}={0,2}"
    r"|\b(?:[a-fA-F\d]{32}){1,2}\b"
)


def _span(found: re.Match[str]) -> tuple[int, int]:
    """The secret itself, without the label that gave it away."""
    return found.span(found.lastgroup or 0)


def _without_secret(found: re.Match[str]) -> str:
    start, end = _span(found)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def masked(text: str) -> str:
    return _SECRET.sub(_without_secret, text)
