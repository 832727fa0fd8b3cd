"""How much a message sounds like something that should last. It only ranks: nothing is hidden for want of a cue."""

from __future__ import annotations

import re
from enum import IntEnum

from inspector.model.patterns import lazy_pattern
from inspector.model.said import Said
from inspector.model.tokens import estimate

_RULE = lazy_pattern(
    r"\b(?:never|always|must|mustn't|do not|don't (?!know|think|see|understand|get)|dont|avoid|only|instead|rather than"
    r"|from now on|make sure|remember|prefer|should(?: not|n't)|no more than|at (?:most|least)|max(?:imum)?|allergic"
    r"|allergy|budget|decided|agreed|decision|rule|let's (?:not|use|keep|go with)|we(?:'ll)? use|keep|stick (?:to|with)"
    r"|nie|niemals|immer|nur|kein\w*|muss|müssen|darf|dürfen|entschieden|jamais|toujours|doit|uniquement"
    r"|nunca|siempre|sempre|solo|sólo|debes?|apenas|nooit|altijd|никогда|всегда|только|нельзя|должн\w+)\b"
)
_RULE_WITHOUT_SPACES = lazy_pattern(
    r"不要|必须|必須|禁止|永远|始终|只能|不能|不得|一律|絶対|必ず|ないで|常に|반드시|절대|항상|하지 마"
)
# What is done with once the agent has acted on it.
_CHATTER = lazy_pattern(
    r"(?:(?:y|yes|yeah|yep|yup|no|nope|ok|okay|sure|great|good|nice|cool|perfect|thanks|thank you|hi|hello|please"
    r"|continue|proceed|resume|go|on|ahead|keep going|do|it|that|this|them|all|now|again|try|retry|next|done|sounds"
    r"|looks|lgtm|commit|push|and|the|changes|let's|can you"
    r"|ja|nein|danke|weiter|bitte|oui|merci|sí|gracias|да|好的?|继续|はい)\b|\W)*+",
    re.IGNORECASE,
)
_SENTENCE_ENDS = {". ": ".\n", "! ": "!\n", "? ": "?\n", "。": "。\n", "！": "！\n", "？": "？\n", "।": "।\n"}
# In any language, a message of up to this many tokens is a nod or a nudge.
_FEW_TOKENS = 2
# People state a rule near one end of a message. In between is what they pasted.
_END_LENGTH = 600


class Weight(IntEnum):
    CHATTER = 0
    PLAN = 1
    REMARK = 2
    RULE = 3


def sentences_of(text: str) -> list[str]:
    for end, end_of_line in _SENTENCE_ENDS.items():
        text = text.replace(end, end_of_line)
    return [sentence for line in text.split("\n") if (sentence := line.strip())]


def sounds_like_a_rule(text: str) -> bool:
    if not text.isascii() and _RULE_WITHOUT_SPACES.search(text):
        return True
    return _RULE.search(text.lower().replace("’", "'")) is not None


def weight_of(said: Said) -> Weight:
    text = said.text
    if said.is_plan:
        return Weight.PLAN
    if said.how == "answer":
        return Weight.RULE
    if _CHATTER.fullmatch(text):
        return Weight.CHATTER
    ends = text if len(text) <= 2 * _END_LENGTH else f"{text[:_END_LENGTH]} {text[-_END_LENGTH:]}"
    if sounds_like_a_rule(ends):
        return Weight.RULE
    is_nudge = not said.question and estimate(text) <= _FEW_TOKENS
    return Weight.CHATTER if is_nudge else Weight.REMARK
