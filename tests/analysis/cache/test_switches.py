import pytest

from inspector.present.catalogue.cache import ENTRIES
from inspector.present.wording import Quoter
from tests.analysis.cache.calls import Analysed, prompt, reported


def analysed(fields, reads, **common):
    """A growing conversation. Each turn has its own fields, and writes whatever it does not read."""
    calls = Analysed(**common)
    for n, (own, read) in enumerate(zip(fields, reads, strict=True), 1):
        blocks = prompt(n * 10)
        calls.turn(blocks, usage=reported(read, 2000 + n * 1000 - read), at=n, **own)
    return calls.conclude()[0]


def thinking(*levels):
    return [{"settings": {"thinking level": level}} for level in levels]


def causes_of(result):
    return [verdict.cause for verdict in result.verdicts]


def worded(finding):
    return ENTRIES[finding.code](finding, Quoter(None))


def test_one_change_of_model_is_information_without_blame():
    (found,) = analysed([{}, {}, {"model": "claude-opus-4-8"}], [0, 3000, 0]).findings
    assert (found.code, found.severity) == ("model-changed", "info")
    assert "sticky" not in worded(found).fix


def test_a_model_that_flaps_is_an_error_even_where_going_back_hits():
    models = [{"model": model} for model in ("claude-sonnet-4-6", "claude-opus-4-8") * 3]
    (found,) = analysed(models[:5], [0, 0, 3000, 4000, 5000]).findings
    assert (found.code, found.severity) == ("model-changed", "error")
    assert worded(found).fix.startswith("It changed 4 times in 5 calls.")


def test_conversations_that_each_switch_once_do_not_flap():
    calls = Analysed()
    for topic in "abcd":
        calls.turn(prompt(10, topic), [11], thread=topic)
        calls.turn(prompt(11, topic), [12], thread=topic, model="claude-opus-4-8")
    assert [(found.code, found.severity) for found in calls.conclude()[0].findings] == [("model-changed", "info")]


def test_going_back_to_a_setting_is_blamed_if_its_entry_was_not_read():
    result = analysed(thinking("on", "off", "on"), [0, 2000, 2000], rebuilt=True)
    assert causes_of(result) == [None, "setting-changed", "setting-changed"]
    assert "likely" in worded(result.findings[0]).message


def test_a_setting_that_was_once_harmless_can_still_be_the_likely_cause():
    result = analysed(thinking("on", "off", "on"), [0, 3000, 2000])
    assert causes_of(result) == [None, None, "setting-changed"]
    assert result.verdicts[2].likely


@pytest.mark.parametrize("field", ["upstream", "host"])
def test_each_host_has_its_own_cache(field):
    result = analysed([{field: host} for host in "aab"], [0, 3000, 0], model="house-model")
    assert causes_of(result) == [None, None, "host-changed"]
    assert result.verdicts[2].prediction.read == 0
    assert "from a to b" in worded(result.findings[0]).message


def test_a_call_that_does_not_name_its_upstream_is_no_hop():
    fields = [{"upstream": "a"}, {}, {"upstream": "a"}]
    result = analysed(fields, [0, 0, 0], model="house-model", host="router.example")
    assert causes_of(result) == [None, "unexplained", "unexplained"]
