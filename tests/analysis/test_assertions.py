import pytest

from tests.traces import RULES, block, chat, claude, export, genai, gpt, load, run, span, text, write


def check(records):
    return run("check", write(records)).exit_code


@pytest.mark.parametrize("calls", [2, 3])
def test_a_cache_that_served_nothing_does_not_pass_on_a_short_trace(calls):
    assert check([gpt(chat(n), 3000 + 400 * n, 0, at=n) for n in range(1, calls + 1)]) == 2


def test_a_warning_fails_where_the_cache_served_nothing():
    assert check([claude(chat(n), at=900 * n, read=0, write=2800 + 400 * n) for n in (1, 2, 3)]) == 1


def test_prompts_too_short_for_any_cache_pass():
    records = [claude(chat(n, size=10), "Be kind.", at=n, read=0, write=0, plain=30 * n, mark=None) for n in (1, 2)]
    assert check(records) == 0


@pytest.mark.parametrize(("unreported", "code"), [(0, 0), (1, 2)])
def test_only_the_first_call_may_leave_its_read_out(unreported, code):
    blocks = [block("rules", "system", text=RULES)]
    records = [{"blocks": blocks, "usage": {"input": 3000, "cache_read": 3000}} for _ in range(3)]
    del records[unreported]["usage"]["cache_read"]
    assert check(records) == code


def test_nothing_is_predicted_without_a_prompt():
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 5000}
    path = write([export(span("a", 0, attributes | {"gen_ai.usage.cache_read.input_tokens": 4000}))])
    assert "80% reported\n" in run("report", path).output
    assert load([export(span("a", 0, genai("hi")))]).summary.predicted_hit_rate == 0


def test_the_summed_passes_of_server_tools_are_paid_for_but_are_no_window():
    reply = [{"type": "server_tool_use", "id": "s", "name": "web_fetch", "input": {}}, text("It rains.")]
    fetched = claude(chat(2), at=5, read=9600, write=400, plain=40_000, reply=reply)
    trace = load(
        [claude(chat(1), at=0, read=0, write=3200), fetched, claude(chat(3), at=9, read=3600, write=400)],
    )
    assert [round(turn.tokens, -2) for turn in trace.turns] == [3200, 3600, 4000]
    assert trace.summary.cost_usd > 40_000 * 3e-6
    trace.check(stable_prefix=True)
    assert trace.findings == []
