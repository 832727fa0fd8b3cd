from tests.companion.sessions import LATER, hook, working
from tests.traces import START, write


def test_a_cold_cache_is_told_to_the_user_alone_with_its_price():
    output = hook("UserPromptSubmit", write(working(100_000).rows), now=LATER)
    assert list(output) == ["systemMessage"]
    assert "100k tokens anew: ~$0.38 instead of ~$0.03" in output["systemMessage"]


def test_no_warning_while_warm_for_a_small_sum_or_after_a_compaction():
    session = working(100_000)
    assert hook("UserPromptSubmit", write(session.rows)) == {}
    assert hook("UserPromptSubmit", write(working(20_000).rows), now=LATER) == {}
    session.compact("Work so far.")
    assert hook("UserPromptSubmit", write(session.rows), now=LATER) == {}


def test_a_cache_bought_for_an_hour_is_warm_for_an_hour():
    session = working(100_000)
    usage = session.rows[-1]["message"]["usage"]
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]}
    path = write(session.rows)
    assert hook("UserPromptSubmit", path, now=START + 1800) == {}
    assert "~$0.61" in hook("UserPromptSubmit", path, now=LATER)["systemMessage"]
