import copy
import json
from itertools import pairwise
from pathlib import Path

import pytest
from anthropic.types import TextBlock
from hypothesis import given
from hypothesis import strategies as st

from inspector import CannotFitError, InspectorError, fit
from inspector.assembly.policy import POLICIES

APIS = ("chat", "responses", "anthropic")
MARK = {"cache_control": {"type": "ephemeral"}}


def words(label, count):
    return f"{label} " + "lorem ipsum " * count


class Conversation:
    """Writes one conversation for any of the three APIs."""

    def __init__(self, api, thinks=False):
        self.api = api
        self.thinks = thinks
        self.messages = [{"role": "system", "content": "Be brief."}] if api == "chat" else []

    def ask(self, text):
        self.messages.append({"role": "user", "content": text})
        return self

    def answer(self, text, results=()):
        at = len(self.messages)
        results = {f"c{at}-{number}": result for number, result in enumerate(results)}
        self.messages += getattr(self, f"_{self.api}")(text, results, at)
        return self

    def _chat(self, text, results, at):
        said = {"role": "assistant", "content": text, "x_own": at}
        if results:
            function = {"name": "look", "arguments": "{}"}
            said["tool_calls"] = [{"id": id, "type": "function", "function": function} for id in results]
        return [said, *({"role": "tool", "tool_call_id": id, "content": each} for id, each in results.items())]

    def _responses(self, text, results, at):
        thought = [{"type": "reasoning", "id": f"rs{at}", "summary": [], "encrypted_content": f"sealed{at}"}]
        return [
            *(thought if self.thinks else []),
            {"role": "assistant", "id": f"msg{at}", "content": [{"type": "output_text", "text": text}]},
            *({"type": "function_call", "call_id": id, "name": "look", "arguments": "{}"} for id in results),
            *({"type": "function_call_output", "call_id": id, "output": each} for id, each in results.items()),
        ]

    def _anthropic(self, text, results, at):
        opens_turn = "tool_result" not in json.dumps(self.messages[-1])
        parts = [{"type": "thinking", "thinking": "Hm.", "signature": f"s{at}"}] if self.thinks and opens_turn else []
        parts.append({"type": "text", "text": text})
        parts += [{"type": "tool_use", "id": id, "name": "look", "input": {}} for id in results]
        answers = [{"type": "tool_result", "tool_use_id": id, "content": each} for id, each in results.items()]
        return [{"role": "assistant", "content": parts}, *([{"role": "user", "content": answers}] if answers else [])]

    @property
    def body(self):
        messages = copy.deepcopy(self.messages)
        if self.api == "chat":
            return {"model": "gpt-4o", "messages": messages, "x_own": 1}
        if self.api == "responses":
            return {"model": "gpt-5", "instructions": "Be brief.", "input": messages, "x_own": 1}
        return {"model": "claude-sonnet-4-5", "system": "Be brief.", "messages": messages, "x_own": 1}


def messages_of(body):
    return body.get("messages") or body["input"]


def parts_of(message):
    content = message.get("content")
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def assert_valid_chat(messages):
    waiting = []
    assert [message["role"] for message in messages[:2]] == ["system", "user"]
    for message in messages:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = [call["id"] for call in message.get("tool_calls", [])]
        assert message["content"]
    assert not waiting


def assert_valid_responses(items, thinks):
    assert items[0]["role"] == "user"
    calls = [item["call_id"] for item in items if item.get("type") == "function_call"]
    assert calls == [item["call_id"] for item in items if item.get("type") == "function_call_output"]
    for before, item in pairwise(items):
        if before.get("type") == "reasoning" or (thinks and item.get("role") == "assistant"):
            assert before["id"].removeprefix("rs") == item["id"].removeprefix("msg")


def assert_valid_anthropic(messages, thinks):
    assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"]
    calls = []
    turn = []
    for message in messages:
        parts = parts_of(message)
        assert parts
        assert all(part["text"].strip() for part in parts if part["type"] == "text")
        assert [part.get("tool_use_id") for part in parts[: len(calls)]] == calls
        assert not any(part["type"] == "tool_result" for part in parts[len(calls) :])
        turn = [] if message["role"] == "user" and not calls else [*turn, parts]
        calls = [part["id"] for part in parts if part["type"] == "tool_use"]
    if thinks and turn:
        assert turn[0][0]["type"] == "thinking"


def assert_valid(talk, body):
    if talk.api == "chat":
        assert_valid_chat(body["messages"])
    elif talk.api == "responses":
        assert_valid_responses(body["input"], talk.thinks)
    else:
        assert_valid_anthropic(body["messages"], talk.thinks)


def chunks(label, count):
    return "".join(f'<document id="{label}-{at}">{words(f"{label}-{at}", 20)}</document>\n' for at in range(count))


def agent(api, turns, thinks=False):
    """Yields the conversation at each request."""
    talk = Conversation(api, thinks)
    for turn in range(turns):
        yield talk.ask(words(f"question-{turn}", 5))
        yield talk.answer("Looking.", [words(f"result-{turn}", 60)])
        talk.answer(words(f"answer-{turn}", 5))


def long_talk(api, turns=10):
    talk = list(agent(api, turns))[-1]
    return talk.ask("The last question.")


sizes = st.integers(1, 120)
steps = st.lists(st.lists(sizes, min_size=1, max_size=3), max_size=4)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("policy", POLICIES)
@given(
    turns=st.lists(st.tuples(sizes, st.integers(0, 3), steps), min_size=1, max_size=5),
    thinks=st.booleans(),
    summarizes=st.booleans(),
    budget=st.integers(30, 2500),
)
def test_whatever_is_given_up_the_request_stays_valid(*, api, policy, turns, thinks, summarizes, budget):
    talk = Conversation(api, thinks)
    for number, (size, pasted, own_steps) in enumerate(turns):
        if number:
            talk.answer(words("answer", size))
        question = words(f"question-{number}", size)
        talk.ask(chunks(number, pasted) + question)
        for results in own_steps:
            talk.answer("Looking.", [words("result", each) for each in results])
    body = talk.body
    summarize = (lambda messages: words("summary", 30)) if summarizes else None
    try:
        fitted = fit(body, budget, policy=policy, summarize=summarize)
    except CannotFitError as error:
        budget = error.needed
        fitted = fit(body, budget, policy=policy, summarize=summarize)

    assert body == talk.body
    assert_valid(talk, fitted.request)
    sent = json.dumps(fitted.request)
    assert fit(fitted.request, 10**6).tokens <= budget
    assert fitted.tokens <= budget
    assert question in sent
    assert "Simulated" not in sent
    assert fitted.request["x_own"] == 1
    assert (fitted.request is body) == (not fitted.evicted)
    assert messages_of(fitted.request)[-1].keys() == messages_of(body)[-1].keys()


@pytest.mark.parametrize("api", APIS)
def test_a_request_that_fits_is_the_same_object_and_one_token_less_evicts(api):
    body = long_talk(api).body
    size = fit(body, 10**6).tokens
    assert fit(body, size + 50, 50).request is body
    fitted = fit(body, size + 50, 51)
    assert fitted.evicted[0].text.startswith("question-0")
    assert fitted.tokens == size - sum(each.tokens for each in fitted.evicted)
    assert messages_of(fitted.request)[-1] is messages_of(body)[-1]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("thinks", [False, True])
@pytest.mark.parametrize("policy", ["compact", "clear-tool-results"])
def test_a_bulk_policy_keeps_the_prefix_between_its_cuts(api, policy, thinks):
    asked = []
    sent = []
    for talk in agent(api, 40, thinks):
        fitted = fit(talk.body, 4000, policy=policy, summarize=lambda old: asked.append(old) or f"Take {len(asked)}.")
        assert_valid(talk, fitted.request)
        sent.append(messages_of(fitted.request))
    cuts = sum(after[: len(before)] != before for before, after in pairwise(sent))
    assert 1 <= cuts <= 5
    assert len(asked) == (cuts if policy == "compact" else 0)


def test_each_summary_is_written_from_the_last_one_and_what_left_since():
    asked = []

    def summarize(messages):
        asked.append(json.dumps(messages))
        return f"Take {len(asked)}."

    for talk in agent("chat", 30):
        fitted = fit(talk.body, 2000, policy="compact", summarize=summarize)
    assert "question-0 " in asked[0]
    assert "Take 1." in asked[1]
    assert "question-0 " not in asked[1]
    assert fitted.request["messages"][1]["content"].endswith(f"Take {len(asked)}.")
    everything = "".join(asked) + json.dumps(fitted.request)
    assert all(everything.count(f"question-{turn} ") == 1 for turn in range(30))


@pytest.mark.parametrize("api", APIS)
def test_the_results_that_the_model_waits_for_are_cut_evenly_and_say_so(api):
    talk = Conversation(api).ask("Read them.").answer("Reading.", [words("a", 900), "short", words("b", 900)])
    fitted = fit(talk.body, 300)
    sent = json.dumps(fitted.request)
    assert sent.count("[cut]") == 2
    assert '"short"' in sent
    assert 280 < fitted.tokens <= 300


@pytest.mark.parametrize("policy", ["priority", "retrieval-first"])
def test_the_last_chunk_is_cut_out_of_its_string_first(policy):
    body = Conversation("chat").ask(chunks("doc", 3) + "Which one?").body
    text = fit(body, fit(body, 10**6).tokens - 20, policy=policy).request["messages"][-1]["content"]
    assert ["doc-0" in text, "doc-1" in text, "doc-2" in text] == [True, True, False]
    assert text.endswith("Which one?")


def test_a_mark_on_what_leaves_moves_to_the_nearest_place_before_it():
    body = long_talk("anthropic").body
    body["messages"][2]["content"][0] |= MARK
    fitted = fit(body, 1500, policy="clear-tool-results")
    assert fitted.request["messages"][0]["content"] == [{"type": "text", "text": words("question-0", 5), **MARK}]
    assert json.dumps(fitted.request).count("cache_control") == 1


def test_media_and_an_sdks_own_objects_pass_through():
    image = {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}}
    reply = {"role": "assistant", "content": [TextBlock(type="text", text="A cat.")]}
    body = long_talk("anthropic").body
    body["messages"] += [reply, {"role": "user", "content": [image]}]
    kept = fit(body, fit(body, 10**6).tokens - 500).request["messages"]
    assert kept[-2] is reply
    assert kept[-1]["content"][0] is image


def test_a_result_whose_call_the_server_holds_stays():
    output = {"type": "function_call_output", "call_id": "c", "output": words("result", 200)}
    with pytest.raises(CannotFitError):
        fit({"model": "gpt-5", "previous_response_id": "r", "input": [output]}, 100)


def test_a_policy_file_brings_its_budget_its_cap_its_names_and_its_fixes():
    Path("p.toml").write_text(
        'base = "as-recorded"\nbudget = 700\nreserve = 100\nmax_result = 20\ndrop = ["spare"]\n'
        'pin = ["User: Use SQLite"]\nfixes = ["sort-tools", "add-breakpoints", "ttl-1h"]'
    )
    body = long_talk("anthropic").body
    body["messages"][0]["content"] = "Use SQLite"
    body["tools"] = [{"name": name, "input_schema": {}} for name in ("zoom", "spare", "look")]
    before = copy.deepcopy(body)
    fitted = fit(body, policy="p.toml")
    request = fitted.request
    hour = {"type": "ephemeral", "ttl": "1h"}
    assert body == before
    assert fitted.tokens <= 600
    assert [tool["name"] for tool in request["tools"]] == ["look", "zoom"]
    assert request["system"][-1]["cache_control"] == request["messages"][-1]["content"][-1]["cache_control"] == hour
    assert request["messages"][-3]["content"][0]["content"].endswith("[cut]")
    assert "Use SQLite" in json.dumps(request)
    assert "question-1" not in json.dumps(request)


def test_a_fix_that_needs_two_requests_is_refused():
    Path("p.toml").write_text('fixes = ["move-volatile"]')
    with pytest.raises(InspectorError, match="cannot make the fix move-volatile"):
        fit(long_talk("chat").body, 1000, policy="p.toml")


@pytest.mark.parametrize(
    "arguments",
    [
        {"request": None},
        {"request": [{"role": "user", "content": "Hi"}]},
        {"request": {"messages": []}},
        {"request": {"messages": "Hi"}},
        {"request": {"messages": [{"content": "Hi"}]}},
        {"request": {"messages": [{"role": "user", "content": object()}]}},
        {"request": {"contents": [{"parts": [{"text": "Hi"}]}]}},
        {"budget": None},
        {"budget": "8k"},
        {"reserve": -1},
        {"reserve": 2000},
        {"policy": None},
        {"policy": "nonesuch"},
        {"summarize": "yes"},
        {"policy": "compact", "summarize": lambda messages: None},
    ],
)
def test_bad_input_raises_our_error(arguments):
    with pytest.raises(InspectorError):
        fit(**{"request": long_talk("chat").body, "budget": 1000} | arguments)


KEYS = st.sampled_from(["role", "content", "type", "text", "tool_calls", "call_id", "output", "cache_control", "id"])
NAMES = ["user", "assistant", "tool", "system", "text", "tool_result", "tool_use", "function_call_output", "x " * 99]
JUNK = st.recursive(
    st.sampled_from([None, 1, "", *NAMES]), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner)
)
MESSAGE = st.builds(lambda role, rest: rest | {"role": role}, st.sampled_from(NAMES[:4]), st.dictionaries(KEYS, JUNK))


@given(
    key=st.sampled_from(["messages", "input"]),
    messages=st.lists(MESSAGE, max_size=5),
    head=st.dictionaries(st.sampled_from(["system", "tools", "instructions", "tool_choice"]), JUNK, max_size=1),
    policy=st.sampled_from(list(POLICIES)),
)
def test_junk_is_fitted_or_refused(key, messages, head, policy):
    try:
        fitted = fit({key: messages, **head}, 60, policy=policy)
    except InspectorError:
        return
    assert fitted.tokens <= 60
