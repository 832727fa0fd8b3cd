import pytest

from tests import traces
from tests.traces import load, text, tool_use, user

USAGE = {"input_tokens": 1000, "output_tokens": 10, "cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}


def message(model="claude-haiku-4-5", content="Yes.", **usage):
    return {"role": "assistant", "model": model, "content": content, "usage": USAGE | usage}


def logged(model="claude-haiku-4-5", host="api.anthropic.com", **answer):
    request = {"model": model, "messages": [user("Is it ready?")]}
    return {"url": f"https://{host}/v1/messages", "request": request, "response": message(model, **answer)}


def session(*rows):
    """Claude Code's rows, each the child of the one before."""
    parents = [None, *map(str, range(len(rows)))]
    return [
        {"uuid": str(index), "parentUuid": parents[index], "sessionId": "s"} | row for index, row in enumerate(rows)
    ]


def asks(words="Is it ready?", **fields):
    return {"type": "user", "message": user(words), **fields}


def answers(name, *content):
    return {"type": "assistant", "message": message(content=list(content) or [text("Yes.")]) | {"id": name}}


def test_a_whole_trace_has_no_gap():
    assert load([logged()]).summary.cost_gaps == []
    assert load(session(asks(), answers("a"))).summary.cost_gaps == []


BOUNDARY = {"type": "system", "subtype": "compact_boundary", "parentUuid": None, "logicalParentUuid": "1"}


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([logged(server_tool_use={"web_search_requests": 3})], "fee for 3 uses of web_search"),
        ([logged(content="word " * 808)], "1 call is far below the reply's length: $0.0050 more"),
        ([logged(), 42], "1 skipped line"),
        ([logged()["request"]], "no output count for 1 call"),
        ([logged(inference_geo="eu")], "one region"),
        (session(asks(), answers("a", tool_use("t", "Agent"))), "calls of 1 sub-agent"),
        (session(asks(), answers("a", tool_use("t", "WebFetch"))), "1 use of WebFetch"),
        (session(asks(), answers("a"), BOUNDARY, asks("So far.", isCompactSummary=True), answers("b")), "1 compaction"),
    ],
)
def test_a_gap_is_stated_beside_the_cost(records, words):
    summary = load(records).summary
    (gap,) = summary.cost_gaps
    assert words in gap
    assert summary.cost_usd > 0


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (logged("house-model"), "No price is known for house-model"),
        (logged(None), "names no model for 1 call"),
        (logged(speed="fast"), "No rate is known for fast"),
        (logged(iterations=[USAGE, USAGE | {"type": "advisor_message", "model": "sage-1"}]), "for sage-1"),
    ],
)
def test_an_unknown_cost_says_what_is_lacking(record, words):
    summary = load([logged(), record]).summary
    assert summary.cost_usd is None
    assert words in summary.cost_gaps[0]


def test_a_local_call_has_no_price_and_leaves_that_of_the_others():
    local = logged("qwen3:8b", "localhost")
    assert (load([local]).summary.cost_usd, load([local]).summary.cost_gaps) == (None, [])
    assert load([logged(), local]).summary.cost_usd == pytest.approx(0.00105)


def test_a_trace_of_failed_calls_has_no_cost():
    path = traces.write([logged() | {"status": 401, "response": {"error": {"message": "No."}}}])
    assert traces.run_json("report", path)["summary"]["cost_usd"] is None
    assert "unknown: no call was answered" in traces.run("report", path).output


def test_the_json_the_text_and_the_page_give_the_same_sentence(tmp_path):
    path = traces.write([logged(), 42])
    (gap,) = traces.run_json("report", path)["summary"]["cost_gaps"]
    assert gap in traces.run("report", path).output
    traces.run("report", path, "--html", tmp_path / "page.html")
    assert gap in (tmp_path / "page.html").read_text(encoding="utf-8")


def _chat_call(model, **usage):
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, **usage}
    return {"request": {"model": model, "messages": [user("hi")]}, "response": {"model": model, "usage": counts}}


def _gemini_call(**details):
    return {
        "url": "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent",
        "request": {"contents": [{"role": "user", "parts": [{"text": "hi"}]}]},
        "response": {"usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, **details}},
    }


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (_chat_call("gpt-4o-audio-preview", prompt_tokens_details={"audio_tokens": 900}), "audio"),
        (_gemini_call(promptTokensDetails=[{"modality": "AUDIO", "tokenCount": 900}]), "audio"),
        (_gemini_call(candidatesTokensDetails=[{"modality": "IMAGE", "tokenCount": 90}]), "image"),
        (_chat_call("sonar-pro") | {"url": "https://api.perplexity.ai/chat/completions"}, "web_search"),
        (_chat_call("gpt-4o-search-preview"), "web_search"),
    ],
)
def test_tokens_and_searches_that_cost_more_than_text_are_a_gap(call, named):
    [gap] = load([call]).summary.cost_gaps
    assert named in gap


def test_an_image_in_the_prompt_is_no_gap():
    assert load([_gemini_call(promptTokensDetails=[{"modality": "IMAGE", "tokenCount": 258}])]).summary.cost_gaps == []


def test_gemini_behind_the_chat_api_shows_its_thinking_only_in_the_total():
    assert load([_chat_call("gemini-2.5-flash", total_tokens=1600)]).turns[0].usage.output == 600
