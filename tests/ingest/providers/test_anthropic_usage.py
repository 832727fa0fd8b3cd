import pytest

from tests.ingest.providers.wire import sse
from tests.traces import load, text, user


def counts(prompt, output, **more):
    return {"input_tokens": prompt, "output_tokens": output, **more}


def inspected(model, response):
    request = {"model": model, "messages": [user("Is it ready?")]}
    url = "https://api.anthropic.com/v1/messages"
    inspection = load([{"timestamp": "2026-09-01T00:00:00Z", "url": url, "request": request, "response": response}])
    return inspection.turns[0].tokens, round(inspection.summary.cost_usd * 1e6)


def test_an_advisor_is_paid_at_its_own_models_price_and_at_standard_speed():
    iterations = [
        counts(100, 10, type="message"),
        counts(200, 20, type="advisor_message", model="claude-fable-5"),
        counts(300, 30, type="message"),
    ]
    response = {"model": "claude-opus-5", "usage": counts(400, 40, iterations=iterations, speed="fast")}
    assert inspected("claude-opus-5", response) == (300, 400 * 10 + 40 * 50 + 200 * 10 + 20 * 50)


@pytest.mark.parametrize(("declined_after", "paid_for_it"), [(0, 0), (4, 150 * 10 + 4 * 50)])
def test_a_model_that_declined_is_paid_only_if_it_had_begun_to_answer(declined_after, paid_for_it):
    iterations = [
        counts(150, declined_after, type="message", model="claude-fable-5"),
        counts(100, 10, type="fallback_message", model="claude-opus-4-8"),
    ]
    response = sse(
        {"type": "message_start", "message": {"model": "claude-fable-5", "usage": counts(150, 0)}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": counts(100, 10, iterations=iterations),
        },
        {"type": "message_stop"},
    )
    assert inspected("claude-fable-5", response) == (100, 100 * 5 + 10 * 25 + paid_for_it)


def test_a_refusal_before_any_output_is_free():
    assert inspected("claude-fable-5", {"stop_reason": "refusal", "usage": counts(100, 0)}) == (100, 0)


@pytest.mark.parametrize(("part", "window"), [({"type": "server_tool_use", "name": "web_fetch"}, 100), (text(""), 900)])
def test_with_server_tools_a_stream_opens_with_the_window_and_closes_with_the_bill(part, window):
    response = sse(
        {"type": "message_start", "message": {"usage": counts(100, 1)}},
        {"type": "content_block_start", "index": 0, "content_block": part},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": counts(900, 10)},
        {"type": "message_stop"},
    )
    assert inspected("claude-haiku-4-5", response) == (window, 900 + 10 * 5)
