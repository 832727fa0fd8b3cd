"""Picking decisions, rules and prohibitions out of what was said. Few and right beats many."""

from __future__ import annotations

import re
from collections.abc import Iterator

from inspector.analysis.decisions.similarity import SENTENCE_END, key_terms
from inspector.model.blocks import Block
from inspector.model.patterns import lazy_pattern

_DECIDED = lazy_pattern(
    r"^(?:\w+: )?(?:(?:final |design )?decision|decided|agreed|(?:hard |ground )?rule"
    r"|constraint)(?: \w+)?(?::| -| —)\s*\S"
    r"|\bwe(?:'ve| have)? (?:decided|agreed|chose|settled on)\b|\b(?:the|our|my) decision is\b",
    re.IGNORECASE,
)
_CHOICE = lazy_pattern(
    r"\b(?:we(?:'ll| will| are going to|'re going to)|let's) (?:use|go with|stick (?:with|to)"
    r"|standardi[sz]e on|switch to) "
    r"|\bwe(?: are|'re) (?:going|sticking) with |\bwe should (?:go with|stick (?:with|to)) ",
    re.IGNORECASE,
)
_NAMED = lazy_pattern(r"(?:the |a )?`?[A-Z]\w+(?![\w` ]{0,20} to [a-z])")

# An order starts a clause. After "and" or "but" it does so only in a sentence that is itself an order.
_VERB = (
    r"(?:use|keep|put|write|run|make|store|add|fix|build|implement|create|update|refactor|remember|please|never|always)"
)
_ORDER = rf"(?:^|[,;:—–] |- |\bplease |^(?:and|but|also|so) |^(?:\w+: )?{_VERB}\b.*\b(?:and|but) )"
_FEELING = (
    r"(?:know|think|worry|understand|see|have|care|mind|need|get|like|remember|recall|bother|hesitate"
    r"|believe|feel|want|appreciate|seen?)"
)
_PAST_OR_THIRD = r"(?:\w{3,}[^eb]ed|\w+[^su]s)"
_RULE = lazy_pattern(
    rf"{_ORDER}(?:(?:you|we) (?:should |must |will )?)?(?:never|always) (?!(?:{_FEELING}|{_PAST_OR_THIRD})\b)"
    rf"|{_ORDER}(?:do not|don't|avoid) (?!(?:\w+ly )?{_FEELING}\b)"
    r"|(?<!\bit)(?<!\bthat)(?<!\bthis)(?<!\bthere)(?<!\bI) must\b(?! (?:have|be (?:a|the|some|caused"
    r"|because|\w+ing))\b)"
    r"|\bmust (?:not|never|always)\b|\bfrom now on\b|\bunder no circumstances\b|\byou(?: are|'re) not allowed\b"
    rf"|{_ORDER}(?:use|go with|switch to) \S+(?: \S+){{0,4}},? (?:not|instead|rather than)\b"
    rf"|{_ORDER}use (?-i:[A-Z])\w+(?: [\d.]+)? (?:for|as) |^no new \w+|\bI(?:'ve| have)? decided\b",
    re.IGNORECASE,
)
_PASSING = lazy_pattern(
    r"^(?:this|that) \w+ must|\b(?:yet|for now|right now|this time|just now|but just|maybe|perhaps"
    r"|might|whether|later)\b",
    re.IGNORECASE,
)
# Code, quotes, tables, the client's reminders, and the rest of a line that reports an error.
_NOT_SPEECH = lazy_pattern(
    r"```.*?(?:```|\Z)|<system-reminder>.*?(?:</system-reminder>|\Z)|^(?: {4}|\t| *[>|+#/])[^\n]*"
    r"|(?:[Ee]rror|ERROR|Exception|[Ww]arning|WARNING|says):[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_ASKS_FOR_SUMMARY = lazy_pattern(
    r"(?:create|write|produce) a (?:\w+ ){0,2}summary|summari[sz]e (?:the|this|our) conversation", re.IGNORECASE
)
# A text with none of these cannot match, and most have none.
_CUES = (
    "deci",
    "agreed",
    "chose",
    "settled",
    "rule",
    "constraint",
    " use ",
    "g with",
    "go with",
    "stick",
    "standardi",
    "switch to",
)
_USER_CUES = (
    *_CUES,
    "never",
    "always",
    "do not",
    "don",
    "avoid",
    "must",
    "from now",
    "circumst",
    "allowed",
    "use ",
    "no new",
)
# More rules than this in one message is a pasted document, not something agreed.
_PASTED = 6
# Shorter than this says nothing, and longer is no longer one statement.
_SHORTEST = 12
_LONGEST = 300
# How much of a message is read: for a request to summarise, and for decisions.
_OPENING = 2000
_CHARACTERS_READ = 100_000
# The weight of key terms that a decision needs to be followed at all.
_LEAST_WEIGHT = 2


def is_speech(block: Block) -> bool:
    """Whether the user or the assistant said it."""
    return block.kind in ("prompt", "reply", "text") and block.lane in ("history", "task")


def statements_in(block: Block) -> list[str]:
    lowered = block.text.lower()
    by_user = block.kind == "prompt" or (block.kind == "text" and not lowered.startswith("assistant"))
    cues = _USER_CUES if by_user else _CUES
    if not any(map(lowered.__contains__, cues)):
        return []
    if by_user and _ASKS_FOR_SUMMARY.search(block.text, 0, _OPENING):
        return []
    decided = []
    implied = []
    for sentence in _sentences(block.text):
        plain = sentence.replace("’", "'")
        if _DECIDED.search(plain):
            decided.append(sentence)
        elif _implies_a_decision(plain, by_user):
            implied.append(sentence)
    if len(set(implied)) > _PASTED:
        implied = []
    return [sentence for sentence in dict.fromkeys(decided + implied) if _says_enough(sentence)]


def _sentences(text: str) -> Iterator[str]:
    """Those that could be a statement: no code, question or heading."""
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1]  # `opencode run` sends its argument in quotes.
    for sentence in SENTENCE_END.split(_NOT_SPEECH.sub("", text[:_CHARACTERS_READ])):
        bare = sentence.replace("**", "").strip(" -*•")
        if _SHORTEST <= len(bare) <= _LONGEST and not bare.endswith(("?", ":")):
            yield bare


def _implies_a_decision(sentence: str, by_user: bool) -> bool:
    choice = _CHOICE.search(sentence)
    if by_user:
        binds = choice or _RULE.search(sentence)
    elif choice:
        # The assistant says "we will use" of every passing step, so there it must name something.
        binds = _NAMED.match(sentence, choice.end())
    else:
        return False
    return binds is not None and not _PASSING.search(sentence)


def _says_enough(sentence: str) -> bool:
    weight = sum(key_terms(sentence).values())
    if "always" in sentence.lower():
        weight += 1
    return weight >= _LEAST_WEIGHT
