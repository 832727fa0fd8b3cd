"""Where the money went: each block pays for the windows that held it, and a reply's blocks pay for the output."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from inspector.analysis.cost.bill import FREE, NOTHING, Bill, Parts, split_of
from inspector.analysis.cost.profile_charges import Accounts, Blockless, Charge
from inspector.analysis.cost.profile_sums import PriceSums
from inspector.analysis.cost.turn_costs import settled_bill
from inspector.analysis.report import Report
from inspector.model.shares import share
from inspector.model.tokens import count
from inspector.model.trace import HeadPiece
from inspector.model.turns import Turn


class Profile(Struct, frozen=True, kw_only=True, eq=False):
    turn: Turn | None
    """The one turn that it is about, if it is not about all."""
    total_usd: float | None
    """None if a price is unknown. The charges then hold no dollars, and tokens carried are the measure."""
    parts: Parts | None
    charges: Sequence[Charge]


def profile_of(report: Report, only: Turn | None = None) -> Profile:
    if only:
        return profile_over((only,), report, report.cost(only).paid, only)
    return profile_over(report.turns, report, report.summary.cost_usd)


def profile_over(turns: Sequence[Turn], report: Report, total: float | None, only: Turn | None = None) -> Profile:
    """Of some of a report's turns, which cost `total`."""
    accounts = Accounts(report.turns)
    bills = [FREE if total is None else settled_bill(turn, report.costs[turn.index]) for turn in turns]
    sums = PriceSums()
    blockless: list[Charge] = []
    for turn, bill in zip(turns, bills, strict=True):
        if turn.window.tokens:
            sums.add(turn.window, bill)
        if reply := accounts.replies[turn]:
            _share_output(turn, reply, bill.own.output)
        for kind, parts in _without_a_block(turn, bill, has_reply=bool(reply)):
            blockless.append(_blockless(kind, parts, turn, accounts))
    _settle(sums, accounts)

    of_replies = [charge for turn in turns for charge in accounts.replies[turn]]
    of_blocks = dict.fromkeys([*accounts.by_block.values(), *of_replies])
    charges = [charge for charge in (*of_blocks, *blockless) if charge.carried or charge.usd]
    if only:
        _as_seen_in(only, charges, accounts)
    if listed := report.trace.facts.listed_heads:
        charges = [part for charge in charges for part in _in_pieces(charge, listed)]
    return Profile(turn=only, total_usd=total, parts=None if total is None else split_of(bills), charges=charges)


def _settle(sums: PriceSums, accounts: Accounts) -> None:
    for block, size, carried, read, write, plain in sums.settled():
        charge = accounts.by_block[block]
        if size > charge.tokens:
            charge.tokens = size
        charge.carried += carried
        charge.read += read
        charge.write += write
        charge.input += plain


def _share_output(turn: Turn, reply: Sequence[Charge], usd: float) -> None:
    """By size. Thinking that cannot be read takes whatever output the other blocks do not account for."""
    if len(reply) == 1:
        reply[0].output = usd
        return
    sizes = [charge.tokens or count(block, None) or 1 for charge, block in zip(reply, turn.reply, strict=False)]
    usage = turn.recorded.usage
    hidden = next((place for place, block in enumerate(turn.reply[: len(reply)]) if block.content.opaque), None)
    if hidden is not None and usage and usage.output:
        sizes[hidden] += max(usage.output - sum(sizes), 0)
    whole = sum(sizes)
    for charge, size in zip(reply, sizes, strict=True):
        charge.output = usd * size / whole


def _without_a_block(turn: Turn, bill: Bill, *, has_reply: bool) -> Iterator[tuple[Blockless, Parts]]:
    own = bill.own
    if not turn.window.tokens:
        yield "unseen-prompt", Parts(read=own.read, write=own.write, input=own.input)
    if not has_reply:
        yield "unseen-reply", Parts(output=own.output)
    if bill.other_calls is not NOTHING:
        yield "other-calls", bill.other_calls
    if bill.summary_call is not NOTHING:
        yield "summary-calls", bill.summary_call


def _blockless(kind: Blockless, parts: Parts, turn: Turn, accounts: Accounts) -> Charge:
    return Charge(
        block=None,
        blockless=kind,
        turn=turn,
        prompt=accounts.prompts[turn],
        read=parts.read,
        write=parts.write,
        input=parts.input,
        output=parts.output,
    )


def _as_seen_in(turn: Turn, charges: Sequence[Charge], accounts: Accounts) -> None:
    """One window's profile has that window's sizes and lanes."""
    for charge in charges:
        charge.tokens = charge.carried
        charge.turn = turn
    for position in turn.task:
        accounts.by_block[turn.window[position].block].lane = "task"


def _in_pieces(charge: Charge, listed: Mapping[str, Sequence[HeadPiece]]) -> Iterator[Charge]:
    """A head that the file lacks, shared among what the file lists of it. What that leaves over stays unnamed."""
    pieces = listed.get(charge.turn.thread.name)
    if not pieces or charge.block is None or not charge.block.is_missing_head:
        yield charge
        return
    sizes = [piece.tokens for piece in pieces]
    sizes = share(charge.tokens, [*sizes, max(charge.tokens - sum(sizes), 0)])
    for piece, tokens, carried in zip([*pieces, None], sizes, share(charge.carried, sizes), strict=True):
        if tokens:
            part = tokens / charge.tokens
            yield replace(
                charge,
                piece=piece,
                tokens=tokens,
                carried=carried,
                read=charge.read * part,
                write=charge.write * part,
                input=charge.input * part,
            )
