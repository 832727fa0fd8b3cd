"""Picking decisions, rules and prohibitions out of what was said. Few and right beats many."""

from __future__ import annotations

import re

from inspector.analysis.memory.wording import SENTENCE_END, key_terms
from inspector.model.blocks import Block

_CLAUSE = r"(?:^|[,;:—–] |- |\b(?:and|but|please|also|so) )"
_LABELLED = re.compile(
    r"^(?:\w+: )?(?:(?:final |design )?decision|decided|agreed|(?:hard |ground )?rule"
    r"|constraint)(?: \w+)?(?::| -| —)\s*\S"
    r"|\bwe(?:['’]ve| have)? (?:decided|agreed|chose|settled on)\b",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"\b(?:we(?:['’]ll| will| are going to|['’]re going to)|let['’]s) (?:use|go with|stick (?:with|to)"
    r"|standardi[sz]e on|switch to) "
    r"|\bwe(?: are|['’]re) (?:going with|sticking with)\b|\bwe should (?:go with|stick (?:with|to))\b",
    re.IGNORECASE,
)
_RULE = re.compile(
    rf"{_CLAUSE}(?:(?:you|we) (?:should |must |will )?)?(?:never (?!mind|seen|\w+(?:[^e]ed|[^su]s)\b)"
    r"|always (?!\w+(?:ed|[^s]s)\b))"
    rf"|{_CLAUSE}(?:do not|don['’]t) (?!(?:\w+ly )?(?:know|think|worry|understand|see|have|care|mind"
    r"|need|get|like|remember|bother|hesitate|believe|feel|want)\b)"
    r"|\b(?:you|we|it|they|\w+s) must\b(?! (?:have|be (?:a|the|some)) )|\bmust (?:not|never|always"
    r"|stay|remain)\b|\bfrom now on\b|\bunder no circumstances\b"
    rf"|{_CLAUSE}(?:use|go with|switch to) \S+(?: \S+){{0,4}},? (?:not|instead|rather than)\b",
    re.IGNORECASE,
)
_CUES = (
    "deci",
    "agreed",
    "chose",
    "settled",
    "rule",
    "constraint",
    " use ",
    "go with",
    "going with",
    "stick",
    "standardi",
    "switch to",
)
_RULE_CUES = ("never", "always", "do not", "don't", "don’t", "must", "from now on", "circumstances", "use ")
_PASSING = re.compile(
    r"\b(?:yet|for now|right now|this time|just now|if|maybe|perhaps|might|whether|later)\b", re.IGNORECASE
)
_NOT_SPEECH = re.compile(
    r"```.*?(?:```|\Z)|<system-reminder>.*?(?:</system-reminder>|\Z)|^(?: {4}|\t| *[>|+#/]).*?$",
    re.DOTALL | re.MULTILINE,
)
_ASKS_FOR_SUMMARY = re.compile(
    r"(?:create|write|produce) a (?:\w+ ){0,2}summary|summari[sz]e (?:the|this|our) conversation", re.IGNORECASE
)
_NAMED = re.compile(r"(?:the |a )?[`*]*[A-Z]\w+(?![\w`* ]{0,20} to [a-z])")
# More rules than this in one message is a pasted document, not something agreed.
_PASTED = 6


def statements_in(block: Block) -> list[str]:
    by_user = block.kind == "prompt" or (block.kind == "text" and not block.text.lower().startswith("assistant"))
    lowered = block.text.lower()
    if not any(map(lowered.__contains__, _CUES + _RULE_CUES if by_user else _CUES)):
        return []
    if by_user and _ASKS_FOR_SUMMARY.search(block.text, 0, 2000):
        return []
    labelled, implied = [], []
    for sentence in SENTENCE_END.split(_NOT_SPEECH.sub("", block.text[:100_000])):
        sentence = sentence.replace("**", "").strip(" -*•")
        if not 12 <= len(sentence) <= 300 or sentence.endswith(("?", ":")):
            continue
        if _LABELLED.search(sentence):
            labelled.append(sentence)
        elif ((choice := _CHOICE.search(sentence)) and (by_user or _NAMED.match(sentence, choice.end()))) or (
            by_user and _RULE.search(sentence)
        ):
            implied += [] if _PASSING.search(sentence) else [sentence]
    found = dict.fromkeys(labelled + (implied if len(set(implied)) <= _PASTED else []))
    return [sentence for sentence in found if sum(key_terms(sentence).values()) >= 2]
