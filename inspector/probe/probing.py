"""The probes. Making one sends nothing: it has a plan, and `run` carries that out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from inspector.analysis.cost.prices import Prices
from inspector.analysis.report import Report
from inspector.config import Config
from inspector.ingest.sources.files import TraceFile
from inspector.model.tokens import FRAMING, estimate
from inspector.model.turns import INDEX, Turn
from inspector.probe import searches
from inspector.probe.asking import Asker, GivenUpError, call_to, can_be_read
from inspector.probe.endpoint import Endpoint
from inspector.probe.planting import planting_ground
from inspector.probe.question import Question
from inspector.probe.results import Ask, Conclusion, Outcome, Plan, Result
from inspector.session.requests import TurnRequests


class Probe:
    def __init__(
        self, file: TraceFile, report: Report, turn: Turn, *, question: Question, endpoint: Endpoint, config: Config
    ) -> None:
        @lru_cache(maxsize=2)
        def requests_of(asked: Turn) -> TurnRequests:
            return TurnRequests(file, report.trace.facts, asked, endpoint.api)

        self._requests_of = requests_of
        self._question = question
        self._turn = turn
        self._blocks = turn.window.blocks()
        self._suspects = list(filter(requests_of(turn).can_send, self._blocks))
        self._held = _turns_that_held(report, turn, question.evidence)
        self._turns: Sequence[Turn] = [turn]
        if question.over_turns:
            # No answer is due before the fact has been stated.
            first = self._held[0] if self._held else report.trace.threads[turn.thread].turns[0]
            self._turns = report.trace.between(first, turn)
        if question.plant:
            planting_ground(self._blocks)  # It may refuse the window, which is better done before anything is sent.
        self._prices = Prices(config)
        self.plan = self._plan(endpoint, config)

    def _plan(self, endpoint: Endpoint, config: Config) -> Plan:
        question = self._question
        calls = self._most_requests() * question.repeat
        largest = max(self._turns, key=lambda turn: turn.tokens - turn.window.lane_tokens("unrecorded"))
        prompt = self._tokens_sent(largest) + estimate(question.ask) + estimate(question.plant or "")
        tariff = self._prices.tariff(call_to(endpoint))
        usd = None
        if rates := tariff.rates(None, prompt):
            # A call that writes its whole prompt to the cache may cost more than one that uses no cache.
            dearest = max(rates.input, rates.cache_write_long if _marks_long(self._turn) else rates.cache_write)
            usd = calls * (prompt * dearest + question.max_tokens * rates.output)
        likely_calls = None
        if question.blame:
            likely_calls = searches.tests_for_one_culprit(len(self._suspects)) * question.repeat
        requests = self._requests_of(self._turn)
        return Plan(
            endpoint=endpoint,
            question=question,
            turn=self._turn,
            calls=calls,
            likely_calls=likely_calls,
            tokens=calls * prompt,
            usd=usd,
            is_local=tariff.is_local,
            config_path=config.path if config.models else None,
            lacks=requests.of(requests.mended(self._blocks), question.ask).lacks,
        )

    def _tokens_sent(self, turn: Turn) -> int:
        """A declared size need not be that of the text, and only the text is sent."""
        can_send = self._requests_of(turn).can_send
        sizes = [
            placed.tokens if placed.block.tokens is None else estimate(placed.block.text)
            for placed in turn.window
            if can_send(placed.block)
        ]
        return sum(sizes) + (len(sizes) + 1) * FRAMING

    def _most_requests(self) -> int:
        question = self._question
        if question.positions:
            return question.positions + 1
        if question.blame:
            return searches.most_tests_for_culprits(len(self._suspects))
        if question.over_turns:
            # The control follows the two ends only, in place of the search between them.
            ends = len({self._turns[0], self._turns[-1]})
            return max(searches.most_tests_for_first_wrong(len(self._turns)), ends + 1)
        return 1 + question.control

    def run(self, on_ask: Callable[[Ask], None] = lambda _ask: None) -> Outcome:
        """Ctrl-C ends it with the answers so far, and so does a `KeyboardInterrupt` from `on_ask`."""
        steps = {
            "once": self._ask_once,
            "over-turns": self._ask_over_turns,
            "positions": self._ask_at_positions,
            "blame": self._ask_for_blame,
        }
        asker = Asker(self.plan, self._prices, self._requests_of, on_ask)
        result = Result(conclusion="undecided")
        interrupted = False
        try:
            result = steps[self._question.kind](asker)
        except GivenUpError:
            pass
        except KeyboardInterrupt:
            interrupted = True
        finally:
            asker.close()
        return Outcome(plan=self.plan, rates=asker.rates, result=result, lacks=asker.lacks, interrupted=interrupted)

    def _ask_once(self, asker: Asker) -> Result:
        if not asker.is_right(self._turn, self._blocks):
            return Result(conclusion=self._why_wrong(self._turn))
        return self._with_control(asker) if self._question.control else Result(conclusion="right")

    def _ask_over_turns(self, asker: Asker) -> Result:
        turns = self._turns
        last_held = turns.index(self._held[-1]) if self._held else 0
        place = searches.first_wrong(
            len(turns), lambda at: asker.is_right(turns[at], turns[at].window.blocks()), likely_right=last_held
        )
        if place is None:
            return self._with_control(asker)
        return Result(conclusion=self._why_wrong(turns[place]), lost_at=turns[place])

    def _why_wrong(self, turn: Turn) -> Conclusion:
        blocks = turn.window.blocks()
        if can_be_read(self._question.evidence, blocks):
            return "not-used"
        if not self._held:
            # An answer may rest on other words than the expected ones, so their absence alone shows nothing.
            return "wrong"
        lacks_summary = any(block.kind == "summary" and block.opaque for block in blocks)
        return "unread-summary" if lacks_summary else "not-in-window"

    def _with_control(self, asker: Asker) -> Result:
        """For a right answer. Where no block has the fact's words, the control has no block at all."""
        without = [block for block in self._suspects if not can_be_read(self._question.evidence, [block])]
        if len(without) == len(self._suspects):
            without = []
        return Result(conclusion="guessed" if asker.is_right(self._turn, without, is_control=True) else "right")

    def _ask_at_positions(self, asker: Asker) -> Result:
        """From first to last and then the control: each request starts as the one before, up to that one's plant."""
        count = self._question.positions or 0
        rates = [asker.ask(self._turn, self._blocks, position=step / (count - 1)) for step in range(count)]
        if not any(rate.scored for rate in rates):
            return Result(conclusion="undecided")
        control = asker.ask(self._turn, self._blocks, is_control=True)
        return Result(conclusion="guessed" if control.is_right else "charted")

    def _ask_for_blame(self, asker: Asker) -> Result:
        if not asker.is_right(self._turn, self._blocks):
            return Result(conclusion="wrong")
        if asker.is_right(self._turn, [], is_control=True):
            return Result(conclusion="guessed")
        suspects = self._suspects

        def passes(places: Sequence[int]) -> bool:
            return asker.is_right(self._turn, [suspects[place] for place in places])

        found = searches.culprits(len(suspects), passes)
        groups = [[suspects[place] for place in group] for group in found.groups]
        return Result(conclusion="blamed" if found.is_complete else "partly-blamed", blame=groups)


def _turns_that_held(report: Report, last: Turn, phrase: str) -> list[Turn]:
    """The first and the last of the thread's turns up to `last` whose request has the phrase. Empty if none has."""
    ends = []
    for residency in report.trace.threads[last.thread].residencies:
        if residency.first.index <= last.index and can_be_read(phrase, [residency.block]):
            last_held = report.trace.last_held(last.thread, residency.left_at)
            ends += [residency.first, min(last_held, last, key=INDEX)]
    return [min(ends, key=INDEX), max(ends, key=INDEX)] if ends else []


def _marks_long(turn: Turn) -> bool:
    """Whether the recorded request, whose marks may be sent again, names a lifetime for the cache."""
    return any(breakpoint.ttl for breakpoint in turn.recorded.breakpoints or ())
