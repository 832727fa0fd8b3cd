from typing import get_args

import pytest
from msgspec.structs import replace

from inspector.analysis.cache import causes
from inspector.analysis.cache.verdict import Verdict
from inspector.analysis.gain import Gain, PredictedRun
from inspector.present.catalogue.cache import ENTRIES, describe, describe_break, describe_gain, detail_of
from inspector.present.wording import Quoter
from tests.analysis.cache.calls import Analysed, Calls, prompt, reported, said, system

QUOTER = Quoter(None)


class Withholding(Quoter):
    def name(self, block):
        return "[name]"

    def text(self, text, width=None):
        return "[text]"

    def label(self, label):
        return "[text]"

    def around(self, text, offset, width):
        return "[excerpt]"


def verdict(**fields):
    calls = Calls()
    turn = calls.turn(prompt(1))
    return Verdict(turn=turn, prediction=calls.replay(turn), **fields)


def clock_miss(**second):
    calls = Analysed()
    calls.turn([system("It is 09:01."), said("Hi.")], [1, 2])
    calls.turn([system("It is 09:02."), said("Hi."), said("More.")], [1, 3], **second)
    (finding,) = calls.conclude()[0].findings
    return finding


def gain(before_cost, after_cost):
    before = PredictedRun(read=0, prompt=4000, cost=before_cost)
    return Gain(fixes=("a", "b"), before=before, after=PredictedRun(read=2000, prompt=4000, cost=after_cost))


@pytest.mark.parametrize("cause", get_args(causes.Cause))
def test_every_cause_has_words(cause):
    assert cause in ENTRIES
    assert describe(verdict(cause=cause), QUOTER).endswith(".")


def test_every_observation_and_suspect_has_words_of_its_own():
    suspects = [causes.ShortRead(read=0, expected=1, suspects=(each,)) for each in get_args(causes.Suspect)]
    details = [*get_args(causes.Observation), *suspects]
    assert len({detail_of(verdict(detail=detail), QUOTER) for detail in details}) == len(details)


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        (None, None),
        (causes.ProviderReason(reason="tools_changed"), "The provider reports [text]"),
        (causes.Switch(before="one", after="other"), "It went from [text] to [text]"),
        (
            causes.SettingsSwitch(changes=(causes.SettingChange(name="speed", before=None, after="fast"),) * 2),
            "speed: default to [text]; speed: default to [text]",
        ),
        (causes.TooShort(tokens=1000, minimum=4096, model="one"), "It has 1,000 tokens, where [text] needs 4,096"),
        (causes.TooShort(tokens=10, minimum=40, model=None), "It has 10 tokens, where the model needs 40"),
        (causes.Idle(seconds=900, ttl=300), "The thread was idle for 15 min; entries last 5 min"),
        (causes.OutOfReach(blocks_added=24, look_back=20), "24 blocks were added, and a breakpoint looks back 20"),
        (causes.ThinkingDropped(model="one"), "[text] drops earlier thinking at each new user message"),
    ],
)
def test_a_details_words_from_the_trace_pass_through_the_quoter(detail, words):
    assert detail_of(verdict(detail=detail), Withholding(None)) == words


def test_a_finding_gives_its_size_and_evidence_and_marks_a_prediction():
    evidence = 'At character 10 of the system text, "It is 09:01." became "It is 09:02.".'
    predicted = ENTRIES["volatile-text"](clock_miss(), QUOTER)
    assert predicted.message == f"A clock in the prefix on 1 turn: ~2.1k tokens paid again, ~$0.0072. {evidence}"
    assert predicted.fix == "Move it to the end of the newest message."
    measured = ENTRIES["volatile-text"](replace(clock_miss(usage=reported(0, 2200)), usd=None), QUOTER)
    assert measured.message == f"A clock in the prefix on 1 turn: 2.1k tokens paid again. {evidence}"


def test_excerpts_and_names_pass_through_the_quoter():
    where = clock_miss().evidence.first.where
    assert describe_break(where, Withholding(None)).endswith('"[excerpt]" became "[excerpt]".')
    bare = replace(where, block=said("Hi."), earlier=None, cause=None, volatile=None)
    assert describe_break(bare, Withholding(None)) == "An earlier message was changed. The prefix breaks at [name]."


def test_a_gain_is_given_in_dollars_or_else_in_tokens():
    assert describe_gain(gain(None, None)) == "--fix a --fix b: hit rate 0% to 50%, saves 2k uncached tokens"
    fix = ENTRIES["volatile-text"](replace(clock_miss(), gain=gain(3.0, 1.0)), QUOTER).fix
    assert fix == "Move it to the end of the newest message. --fix a --fix b: hit rate 0% to 50%, saves $2.00."
