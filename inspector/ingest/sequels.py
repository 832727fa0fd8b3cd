"""Finding the conversation that a call goes on with although no message is left intact.

A wrong link reports losses that never were, and a missed one hides them all. So a call joins a conversation only on
strong evidence. On weaker evidence it opens its own, and names those that it may continue.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from inspector.ingest.conversations import EXCHANGED, Conversation, SeenRequest, are_alike, has_summary
from inspector.ingest.echoes import Echo, Wording
from inspector.ingest.own_summaries import Compaction, in_instructions, new_instructions
from inspector.ingest.thread_ids import CONVERSATION, USER
from inspector.model.blocks import Block, Kind
from inspector.model.patterns import lazy_pattern

# A text of this length does not recur by chance.
_QUOTE_LENGTH = 60
# A summary is written just before it is used: within this many calls, where conversations are interleaved.
_WRITERS_TRIED = 8
_CANDIDATES_TRIED = 3
_SHOWN_BLOCKS_TRIED = 64
_MOSTLY = 0.5
# Texts that share this many first characters come from one template.
_TEMPLATE_START = 8
# A request for a summary says so within this many characters.
_SUMMARY_REQUEST_REACH = 2000
# The least that a text must take from a conversation to be its summary, and to leave that in doubt. Set on
# coding agents' real summaries against the first prompts of their other sessions.
_STRONG_ECHO = Echo(weight=6, share=0.4, breadth=1.5, sources=2)
_WEAK_ECHO = Echo(weight=3, share=0.25, breadth=0.5, sources=0)
# A call keeps a conversation's pace if it comes within this many of its longest pauses, or within the time that
# writing a summary may take.
_PAUSES = 3
_SECONDS_TO_SUMMARISE = 120
# A program sets its own text off, in any language: with a heading, a bracket, a tag or a short label.
_LABEL = lazy_pattern(r"\s*(?:[#\[<(*=【-]|[^\n.!?:：]{1,40}(?::\s|：|:[^\x00-\x7f]| [-–—] ))")
# Words that speak of an earlier conversation, near the start of a text.
_LOOKS_BACK = lazy_pattern(
    r"\b(?:so far|recap|summar|tl;?dr|earlier|previous|left off|until now|up to now|hand-?off|carry on|continu|resum"
    r"|we(?:'ve| have| had)? (?:already|agreed|chose|decided|discussed|settled|talked|were)|the user"
    r"|bisher|zusammenfassung|résumé|jusqu'ici|hasta ahora|até agora|riepilogo|итог|ранее)"
    r"|要約|これまで|摘要|总结|之前|요약|지금까지"
)
_LOOK_BACK_REACH = 300


class Sequel(Struct, frozen=True, kw_only=True):
    conversation: Conversation | None = None
    compaction: Compaction | None = None
    in_doubt: bool = False
    may_continue: tuple[str, ...] = ()


def find_sequel(request: SeenRequest, recent: Sequence[Conversation]) -> Sequel:
    """`recent` holds the conversations that its ids allow, the most recent first."""
    opening = [block for block in request.leading if block.kind in ("prompt", "summary", "text", "reply")]
    if not opening:
        return Sequel()
    alike = [conversation for conversation in recent if conversation.has_head_of(request)]
    if quoted := _by_quoted_reply(request, opening, recent, alike):
        return quoted
    if reworded := next((each for each in alike if _rewords(each.last, request, opening)), None):
        return Sequel(conversation=reworded)
    candidates = list(islice((each for each in alike if each.has_history), _CANDIDATES_TRIED))
    if not candidates:
        return Sequel()
    if delegating := _delegating(recent[:_WRITERS_TRIED], opening):
        # It is a sub-agent, unless the conversation never goes on: some agents hand over to themselves by a tool.
        return Sequel(may_continue=(delegating.name,) if delegating in alike else ())
    texts = {conversation: _new_text(conversation, request, opening) for conversation in candidates}
    wordings = {text: Wording(text) for text in texts.values()}
    echoes = {conversation: conversation.discussion.echo_in(wordings[text]) for conversation, text in texts.items()}
    if has_summary(opening):
        return _owner_of_summary(echoes)
    return _by_echo(request, opening, echoes)


def _by_quoted_reply(
    request: SeenRequest, opening: Sequence[Block], recent: Sequence[Conversation], alike: Sequence[Conversation]
) -> Sequel | None:
    """A call wrote a summary, in the conversation itself or on the side, and this request holds it."""
    if not alike:
        return None
    for writer in recent[:_WRITERS_TRIED]:
        written = _last_words(writer)
        if len(written) <= _QUOTE_LENGTH:
            continue
        quote = _middle(written)
        block = next((block for block in opening if quote in block.text), None)
        if block is None and quote not in request.instructions:
            continue
        if writer in alike:
            summarised = writer if _summarised_itself(writer, block, is_latest=writer is recent[0]) else None
        else:
            summarised = next((each for each in alike if _was_shown(each.last, writer.last)), None)
        if summarised and block and _starts_like([block], summarised.opening, "prompt"):
            continue  # One template was filled in twice, as when each question is reworded in the light of the history.
        if summarised and block:
            return Sequel(conversation=summarised, compaction=Compaction(summary=block))
        if summarised and quote not in summarised.last.instructions:
            return Sequel(conversation=summarised, compaction=in_instructions(summarised.last, request))
    return None


def _last_words(writer: Conversation) -> str:
    return next((block.text for block in reversed(writer.last.reply) if block.kind == "reply"), "")


def _middle(text: str) -> str:
    """Clients strip and wrap a text's ends, so its middle is what is looked for."""
    start = max(len(text) - _QUOTE_LENGTH, 0) // 2
    return text[start : start + _QUOTE_LENGTH]


def _summarised_itself(writer: Conversation, quoting: Block | None, *, is_latest: bool) -> bool:
    """With calls in between, the reply may be a sub-agent's result that its parent handed to the next one."""
    last = writer.last
    if not last.under_way:
        return False
    if _asks_for_summary(last):
        return True
    # The same words in the model's own mouth are a stock answer that another conversation got too.
    return is_latest and (quoting is None or quoting.kind != "reply")


def _asks_for_summary(request: SeenRequest) -> bool:
    return "summar" in request.messages[-1].text[:_SUMMARY_REQUEST_REACH].lower()


def summarises_aside(request: SeenRequest, conversation: Conversation) -> bool:
    """Whether a side call is given the conversation's older messages to summarise, without its system text."""
    last = conversation.last
    if request.head_key == last.head_key or request.messages[-1].kind != "prompt" or not _asks_for_summary(request):
        return False
    newest = {block.key for block in (*last.messages[-1:], *last.reply)}
    return newest.isdisjoint(request.keys)


def _was_shown(conversation: SeenRequest, side_call: SeenRequest) -> bool:
    """Whether the side call was given something that both the user and the model had said there."""
    shown = "\n".join(block.text for block in (*side_call.head, *side_call.messages))
    blocks = (*conversation.messages[-_SHOWN_BLOCKS_TRIED:], *conversation.reply)
    kinds = {block.kind for block in blocks if block.text and _middle(block.text) in shown}
    return "prompt" in kinds and not kinds.isdisjoint(("reply", "result"))


def _rewords(last: SeenRequest, request: SeenRequest, opening: Sequence[Block]) -> bool:
    """Whether the conversation's one message was edited, as it went on or for a retry."""
    if last.under_way or not (request.under_way or last.failed):
        return False
    asked = [block for block in last.messages if block.kind == "prompt"]
    return bool(asked) and any(are_alike(asked[-1].text, block.text) for block in opening if block.kind != "reply")


def _delegating(conversations: Sequence[Conversation], opening: Sequence[Block]) -> Conversation | None:
    """The one whose tool call, still waiting for its result, spelled out the opening's prompt."""
    prompts = [Wording(block.text) for block in opening if block.kind == "prompt"]
    for conversation in conversations:
        # Arguments are JSON, which escapes quotes and line ends, so runs of words are compared.
        given = Wording("\n".join(block.text for block in conversation.last.reply if block.kind == "call")).phrases
        if given and any(len(each.phrases & given) > _MOSTLY * min(len(each.phrases), len(given)) for each in prompts):
            return conversation
    return None


def _new_text(conversation: Conversation, request: SeenRequest, opening: Sequence[Block]) -> str:
    """What the request starts with that the conversation did not."""
    known = conversation.opening_keys
    new = [block.text for block in opening if block.key not in known]
    return "\n".join([new_instructions(conversation, request), *new])


def _owner_of_summary(echoes: dict[Conversation, Echo]) -> Sequel:
    """The request says that it holds a summary, so the only question is whose."""
    latest = next(iter(echoes))
    running = [conversation for conversation in echoes if conversation is latest or conversation.overlaps(latest)]
    owner = max(running, key=lambda conversation: echoes[conversation].weight)
    margin = min((echoes[owner].weight - echoes[other].weight for other in running if other is not owner), default=None)
    return Sequel(conversation=owner, in_doubt=margin is not None and margin < _WEAK_ECHO.weight)


def _by_echo(request: SeenRequest, opening: Sequence[Block], echoes: dict[Conversation, Echo]) -> Sequel:
    strong = [conversation for conversation, echo in echoes.items() if echo.reaches(_STRONG_ECHO)]
    latest = next(iter(echoes))
    is_only_one = latest in strong and not any(latest.overlaps(other) for other in strong[1:])
    # A client may put a word of thanks for the summary in the model's mouth. Any more is another's history.
    has_history = sum(block.kind in EXCHANGED for block in request.messages) > 1
    # What fills a template, such as a retrieved passage, may have come up in the other conversation too.
    is_like_a_start = _starts_like(opening, latest.opening, "prompt")
    if is_only_one and not has_history and not is_like_a_start and _keeps_pace(latest, request):
        return Sequel(conversation=latest, compaction=_unnamed_summary(latest, request, opening))
    possible = [
        conversation
        for conversation, echo in echoes.items()
        if conversation in strong or (_keeps_pace(conversation, request) and _hints_at(conversation, request, echo))
    ]
    return Sequel(may_continue=tuple(conversation.name for conversation in possible))


def _unnamed_summary(conversation: Conversation, request: SeenRequest, opening: Sequence[Block]) -> Compaction:
    """Whichever new text takes the most from the conversation."""

    def weight(text: str) -> int:
        return conversation.discussion.echo_in(Wording(text)).weight

    added = new_instructions(conversation, request)
    new = [block for block in opening if block.key not in conversation.opening_keys]
    best = max(new, key=lambda block: weight(block.text), default=None)
    if best is None or (added and weight(added) >= weight(best.text)):
        return in_instructions(conversation.last, request)
    return Compaction(summary=best)


def _keeps_pace(conversation: Conversation, request: SeenRequest) -> bool:
    if request.time is None or conversation.last.time is None:
        return True
    return request.time - conversation.last.time <= max(_PAUSES * conversation.longest_pause, _SECONDS_TO_SUMMARISE)


def _hints_at(conversation: Conversation, request: SeenRequest, echo: Echo) -> bool:
    """Whether anything sets the request apart from the plain start of another conversation."""
    last = conversation.last
    opening = request.leading
    if echo.reaches(_WEAK_ECHO) and not _starts_like(opening, conversation.opening, "prompt"):
        return True
    if any(kind in request.ids and request.ids[kind] == conversation.ids.get(kind) for kind in (CONVERSATION, USER)):
        return True
    if _signs_of_notes(opening) - _signs_of_notes(conversation.opening):
        return True
    # The conversation was left with a tool's result to come.
    if any(block.kind == "call" for block in last.reply):
        return True
    # Something stands ahead of the question, where the conversation had nothing when it began.
    if len(request.messages) > conversation.calls[0].length:
        return True
    return bool(new_instructions(conversation, request)) or _starts_like(opening, last.leading, "summary")


def _signs_of_notes(opening: Sequence[Block]) -> set[str]:
    """What makes an opening read like notes on earlier work. A template gives every opening the same signs."""
    signs = set()
    for block in opening:
        if block.kind == "prompt":
            signs.update(_LOOKS_BACK.findall(block.text[:_LOOK_BACK_REACH].lower()))
            if label := _LABEL.match(block.text):
                # Labels that differ only in a number, as "Ticket 12:" does, come from one template.
                signs.add(re.sub(r"\d+", "", label.group()))
    return signs


def _starts_like(opening: Sequence[Block], earlier: Sequence[Block], kind: Kind) -> bool:
    """Whether the opening comes from the template of an earlier block of this kind, without quoting that block."""
    templates = [block.text for block in earlier if block.kind == kind and len(block.text) >= _TEMPLATE_START]
    return any(
        block.text.startswith(template[:_TEMPLATE_START]) and not block.text.startswith(template)
        for template in templates
        for block in opening
    )
