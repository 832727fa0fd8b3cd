"""Deciding which units stay, and marking the slots of those that do not."""

from msgspec import Struct

from inspector.api.fitting import cutting
from inspector.api.fitting.body import Body, Slot
from inspector.api.fitting.replay import Offer, Replay, has_plain_history, lost_tokens, named_among
from inspector.api.fitting.units import CHUNK_UNITS, Unit, units_of, with_answered_chunks_joined
from inspector.assembly.kept_blocks import OVER_BUDGET, how_it_left
from inspector.assembly.policy import Policy
from inspector.assembly.summary import PLACEHOLDER

# In fewer tokens there is room for little more than the heading.
_LEAST_SUMMARY = 20


class Selection(Struct, frozen=True, kw_only=True):
    needed: int | None
    """The room that protected content needs, if that is more than there is."""
    compactions: list[list[Slot]]
    """What each compaction so far took, oldest first."""
    summary_room: int


def select(body: Body, policy: Policy, room: int) -> Selection:
    """Marks the slots that give way."""
    only_makes_room = not (policy.drop or policy.dedupe or policy.caps) and policy.min_score is None
    if only_makes_room and sum([slot.size for slot in body.slots]) <= room * policy.high:
        return Selection(needed=None, compactions=[], summary_room=0)
    units = units_of(body)
    _pin(units, policy)
    if only_makes_room and not policy.pin and has_plain_history(policy):
        units = with_answered_chunks_joined(units)
    replay = Replay(body, policy, room)
    latest = _latest_step(units)
    for unit in units:
        replay.add(unit, is_latest=unit is latest)
    fitted = replay.fit()
    summary_room = sum(block.tokens or 0 for block in fitted.blocks if block.name == PLACEHOLDER)
    if summary_room < _LEAST_SUMMARY or not replay.compactions:
        summary_room = 0
    if fitted.needed is None:
        _carry_out_all(body, replay.offers, room_left=room - sum(fitted.sizes))
        if not summary_room:
            _open_with_the_user(units)
    return Selection(needed=fitted.needed, compactions=replay.compactions, summary_room=summary_room)


def _carry_out_all(body: Body, offers: list[Offer], room_left: int) -> None:
    next_in = _next_in(offers)
    for offer in offers:
        if offer is next_in and offer.unit.kind == "answered" and offer.candidate.held is None:
            # The room that is left may take its first chunks.
            too_many = offer.candidate.size - room_left
            cutting.drop_last_chunks(body, offer.unit, too_many, OVER_BUDGET, may_cut=False)
        else:
            _carry_out(body, offer)


def _pin(units: list[Unit], policy: Policy) -> None:
    """A pinned step takes the user's message before it along, because a conversation cannot open with the model."""
    last_user = None
    for unit in units:
        if unit.kind == "user" and not unit.interjects:
            last_user = unit
        if named_among(unit, policy.pin):
            unit.pinned = True
        if unit.pinned and unit.kind == "step" and last_user:
            last_user.pinned = True
    # What the request ends with is what the model is to answer.
    if units and units[-1].kind in ("user", "pasted"):
        units[-1].pinned = True


def _latest_step(units: list[Unit]) -> Unit | None:
    """The step that the request answers. Without it the model would make the same calls again."""
    for unit in reversed(units):
        if unit.kind == "step":
            return unit
        if unit.asks and not unit.interjects:
            break
    return None


def _next_in(offers: list[Offer]) -> Offer | None:
    """Of those that lost tokens and may return, the one that more room would bring back first."""
    ranked = [
        (rank, at)
        for at, offer in enumerate(offers)
        if (rank := offer.candidate.rank) and not offer.candidate.discarded and lost_tokens(offer.candidate)
    ]
    return offers[max(ranked)[1]] if ranked else None


def _carry_out(body: Body, offer: Offer) -> None:
    candidate = offer.candidate
    reason = candidate.refusal or OVER_BUDGET
    lost = lost_tokens(candidate) + (lost_tokens(offer.spare) if offer.spare else 0)
    if not lost:
        return
    if candidate.held is None or not cutting.shorten(body, offer.unit, lost, reason):
        how = "dropped" if candidate.held else how_it_left(candidate)
        for slot in offer.unit.slots:
            slot.evict(how, reason)


def _open_with_the_user(units: list[Unit]) -> None:
    """Steps that have lost every message of the user's before them go too."""
    lost_a_message = False
    for unit in units:
        is_users = unit.kind == "user" or (unit.kind in CHUNK_UNITS and unit.slots[0].block.role == "user")
        if is_users and unit.size:
            return
        if is_users:
            lost_a_message = True
        elif unit.kind == "step" and unit.size and lost_a_message:
            for slot in unit.slots:
                slot.evict("dropped", "its question is gone")
