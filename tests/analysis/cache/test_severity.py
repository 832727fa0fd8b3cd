import pytest

from inspector.analysis.cache.severity import Extent, severity_of
from tests.analysis.cache.calls import Analysed, prompt, reported
from tests.traces import chat, gpt, load


def extent(*, times=1, calls=100, share=1.0, share_of_reads=1.0, usd=99):
    return Extent(times=times, calls=calls, share=share, share_of_reads=share_of_reads, usd=usd)


@pytest.mark.parametrize("nature", ["timing", "unknown"])
@pytest.mark.parametrize(
    ("share", "usd", "severity"),
    [(0.009, 0.09, "info"), (0.009, None, "info"), (0.01, 0, "warning"), (0, 0.1, "warning"), (1, 99, "warning")],
)
def test_one_miss_that_is_not_the_prompts_fault_is_at_most_a_warning(nature, share, usd, severity):
    assert severity_of(nature, extent(share=share, usd=usd)) == severity


@pytest.mark.parametrize(
    ("nature", "once", "now_and_then", "turn_after_turn"),
    [
        ("expected", "info", "info", "info"),
        ("tool-load", "info", "info", "warning"),
        ("event", "info", "info", "error"),
        ("switch", "info", "warning", "error"),
        ("timing", "warning", "warning", "warning"),
        ("sharing", "warning", "error", "error"),
        ("damage", "error", "error", "error"),
    ],
)
def test_a_costly_miss_is_judged_by_its_nature_and_by_how_often_it_comes(nature, once, now_and_then, turn_after_turn):
    assert [severity_of(nature, extent(times=times)) for times in (1, 5, 50)] == [once, now_and_then, turn_after_turn]


def test_a_cache_that_never_hits_is_an_error_although_the_cause_is_unknown():
    calls = Analysed(rebuilt=True)
    for n in range(1, 6):
        calls.turn(prompt(n), usage=reported(0, 2000 + n * 100), at=n)
    (found,) = calls.conclude()[0].findings
    assert (found.code, found.severity) == ("unexplained", "error")


def best_effort(missed):
    sizes = [3000 + n * 400 for n in range(21)]
    return load([gpt(chat(n), sizes[n], 0 if n in missed else sizes[n - 1], at=n) for n in range(1, 21)])


def test_a_few_best_effort_misses_pass_and_mostly_missing_fails():
    assert best_effort({1, 5, 11, 12, 19}).check()
    broken = best_effort(set(range(21)) - {4, 9})
    with pytest.raises(AssertionError, match="of what the cache should have served"):
        broken.check()
