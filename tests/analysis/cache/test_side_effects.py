import pytest

from inspector.present.catalogue.cache import ENTRIES
from inspector.present.wording import Quoter
from tests.analysis.cache.calls import Analysed, prompt, reported, said, system
from tests.traces import chat, finding, gpt, load


def after_a_signal(signal, read=2000, **fields):
    calls = Analysed(rebuilt=True)
    calls.turn(prompt(30), usage=reported(0, 5000), at=0)
    calls.turn(prompt(31), usage=reported(read, 5100 - read), signals=(signal,), **{"at": 10} | fields)
    return calls.conclude()[0].findings


@pytest.mark.parametrize(
    ("signal", "cause"), [("resumed", "resumed"), ("retried", "retried"), ("tools-loaded", "tools-changed")]
)
def test_a_signal_is_the_likely_cause_of_a_miss_and_nothing_without_one(signal, cause):
    (found,) = after_a_signal(signal)
    assert (found.code, found.severity) == (cause, "info")
    assert "likely" in ENTRIES[cause](found, Quoter(None)).message
    assert after_a_signal(signal, read=5000) == ()
    assert [each.code for each in after_a_signal(signal, at=900)] == ["expired"]


def test_a_tool_load_that_the_provider_confirms_is_certain_and_is_not_told_to_defer_tools():
    (found,) = after_a_signal("tools-loaded", miss_reason="tools_changed")
    wording = ENTRIES[found.code](found, Quoter(None))
    assert found.severity == "info"
    assert "tool search" in wording.message
    assert "likely" not in wording.message
    assert "defer" not in wording.fix


def test_dropped_reasoning_is_predicted_and_is_information_however_small_its_share():
    calls = Analysed(model="gpt-5.4", rebuilt=True)
    asked = [system(tokens=99_968), said("Look.", 128, kind="prompt")]
    worked = [*asked, said("Hm.", 200, kind="thinking", lane="scratchpad", role="assistant"), said("Rows.", 9000)]
    calls.turn(asked, usage=reported(0, None))
    calls.turn(worked, usage=reported(100_096, None))
    calls.turn([*worked, said("Next.", kind="prompt")], usage=reported(100_096, None))
    result, _ = calls.conclude()
    assert result.verdicts[2].prediction.read == 100_096
    assert [(found.code, found.severity) for found in result.findings] == [("thinking-dropped", "info")]


def test_a_prompt_that_shrinks_unseen_was_likely_cleared():
    calls = Analysed(rebuilt=True)
    head = system()
    rows = said("row " * 20_000, None)
    calls.turn([head, rows], usage=reported(0, 30_000, input=30_000))
    calls.turn([head, rows, said("Go on.", None)], usage=reported(2000, 4000, input=6000))
    (found,) = calls.conclude()[0].findings
    assert (found.code, found.severity, found.evidence.first.likely) == ("content-cleared", "info", True)


def test_a_server_that_cuts_the_prompt_is_an_error_without_any_cache_figure():
    counts = {1: 3200, 12: 2048, 13: 2048}
    inspection = load([gpt(chat(n), counted, at=n, model="house-model") for n, counted in counts.items()])
    assert finding(inspection, "prompt-cut").severity == "error"
    assert "2,048" in finding(inspection, "prompt-cut").message
    with pytest.raises(AssertionError, match="prompt-cut"):
        inspection.check()
