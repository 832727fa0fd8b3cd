import copy
import json
import re
from functools import partial
from itertools import pairwise
from pathlib import Path

import pytest
from anthropic.types import TextBlock
from hypothesis import given
from hypothesis import strategies as st

from inspector import CannotFitError, InspectorError, fit
from inspector.api.fitting.rules import _log_once
from inspector.assembly.policy import POLICIES
from tests.api.provider_rules import broken_rules, messages_of, objects_in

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
        head = {"model": "claude-sonnet-4-5", "system": "Be brief.", "x_own": 1}
        return head | {"messages": messages, "thinking": {"type": "enabled" if self.thinks else "disabled"}}


def assert_valid(talk, body):
    assert not broken_rules(talk.api, body)
    if talk.api == "responses" and talk.thinks:
        ids = [item["id"] for item in body["input"] if "id" in item]
        assert [each.replace("rs", "msg") for each in ids[::2]] == ids[1::2]


STYLES = {
    "tags": ("", '<document id="{0}">{1}</document>', "\n", "\n"),
    "wrapped": ("<documents>\n", '<document source="{0}.md">{1}</document>', "\n", "\n</documents>\n"),
    "json": ("Context:\n[", '{{"source": "{0}.md", "text": "{1}"}}', ", ", "]\n\nQuestion: "),
    "lines": ("Context:\n", "Source: {0}.md\n{1}", "\n\n", "\n\nQuestion: "),
}


def chunks(label, count, style="tags", size=20):
    opening, chunk, joint, end = STYLES[style]
    listed = joint.join(chunk.format(f"{label}-{at}", words(f"{label}-{at}", size).strip()) for at in range(count))
    return opening + listed + end if count else ""


def cuts_in(requests):
    """How many requests do not start with the one before."""
    return sum(after[: len(before)] != before for before, after in pairwise(requests))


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
    style=st.sampled_from(list(STYLES)),
    marks=st.sets(st.integers(0, 40), max_size=4),
    budget=st.integers(30, 2500),
)
def test_whatever_is_given_up_the_request_stays_valid(*, api, policy, turns, thinks, summarizes, style, marks, budget):
    talk = Conversation(api, thinks)
    for number, (size, pasted, own_steps) in enumerate(turns):
        if number:
            talk.answer(words("answer", size))
        question = words(f"question-{number}", size)
        talk.ask(chunks(number, pasted, style) + question)
        for results in own_steps:
            talk.answer("Looking.", [words("result", each) for each in results])
    markable = [each for each in objects_in(talk.messages) if each.get("type") in ("text", "tool_use", "tool_result")]
    for at in marks & set(range(len(markable))):
        markable[at] |= MARK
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
    assert sent.count("<doc") == sent.count("</doc")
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
    cuts = cuts_in(sent)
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


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("policy", ["priority", "retrieval-first"])
def test_the_last_chunk_goes_first_and_leaves_the_text_as_if_it_had_never_been_pasted(policy, style):
    body = Conversation("chat").ask(chunks("doc", 3, style) + "Which one?").body
    fitted = fit(body, fit(body, 10**6).tokens - 20, policy=policy)
    assert fitted.request["messages"][-1]["content"] == chunks("doc", 2, style) + "Which one?"


@pytest.mark.parametrize("policy", POLICIES)
def test_pasted_json_is_still_json_at_every_budget(policy):
    talk = Conversation("chat").ask(chunks("old", 3, "json") + "First?").answer("Yes.")
    body = talk.ask(chunks("new", 3, "json") + "Second?").body
    for budget in range(60, 450, 7):
        for message in fit(body, budget, policy=policy).request["messages"]:
            if listed := re.fullmatch(r"Context:\n(.*)\n\nQuestion: \w+\?", message["content"]):
                assert all(chunk.keys() == {"source", "text"} for chunk in json.loads(listed[1]))
        assert listed


@pytest.mark.parametrize("policy", ["compact", "clear-tool-results"])
def test_the_prefix_holds_though_each_request_has_chunks_that_the_next_one_lacks(policy):
    asked = []
    sent = []
    talk = Conversation("chat")
    for turn in range(100):
        body = copy.deepcopy(talk).ask(chunks(turn, 3, size=150 + turn * 7 % 5) + f"Question {turn}?").body
        fitted = fit(body, 4000, policy=policy, summarize=lambda old: asked.append(old) or f"Take {len(asked)}.")
        assert f"{turn}-2" in fitted.request["messages"][-1]["content"]
        sent.append(fitted.request["messages"][:-1])
        talk.ask(f"Question {turn}?").answer(words("answer", 40))
    assert 1 <= cuts_in(sent) <= 6
    assert len(asked) <= 6


@pytest.mark.parametrize("api", APIS)
def test_a_fitted_history_may_be_carried_on_and_holds_one_summary(api):
    talk = Conversation(api).ask("The task.")
    sent = []
    for step in range(80):
        talk.answer("Looking.", [words(f"result-{step}", 60)])
        fitted = fit(talk.body, 2000, policy="compact", summarize=lambda old: words("summary", 40))
        assert_valid(talk, fitted.request)
        talk.messages = list(messages_of(fitted.request))
        sent.append(messages_of(fitted.request))
    assert 1 <= cuts_in(sent) <= 16
    assert json.dumps(sent[-1]).count("Summary of") == json.dumps(sent[-1]).count("The task.") == 1


def test_a_summarizer_is_known_again_though_it_counts_or_is_made_anew():
    count = 0

    def counting(messages):
        nonlocal count
        count += 1
        return f"Take {count}."

    body = long_talk("chat").body
    for make in (lambda: counting, lambda: partial(counting)):
        assert len({json.dumps(fit(body, 900, policy="compact", summarize=make()).request) for _ in range(3)}) == 1
    other = fit(body, 900, policy="compact", summarize=lambda messages: "Another writer's.")
    assert "Another writer's." in other.request["messages"][1]["content"]


def test_a_tools_picture_in_a_users_message_does_not_take_the_place_of_the_task():
    talk = Conversation("chat").ask("The task.")
    for step in range(8):
        talk.answer("Looking.", [words(f"result-{step}", 60)])
        talk.ask([{"type": "image_url", "image_url": {"url": "https://example.com/a.png", "detail": "low"}}])
    assert fit(talk.body, 500).request["messages"][1]["content"] == "The task."


def test_citations_follow_their_documents():
    def document(title):
        source = {"type": "text", "media_type": "text/plain", "data": words(title, 100)}
        return {"type": "document", "title": title, "source": source}

    cited = [{"type": "char_location", "document_index": at, "document_title": name} for at, name in enumerate("ab")]
    talk = Conversation("anthropic").ask([document("a"), {"type": "text", "text": "One?"}]).answer("One.")
    talk.ask([document("b"), {"type": "text", "text": "Two?"}]).answer("Two.").ask("Three?")
    talk.messages[3]["content"][0]["citations"] = cited
    fitted = fit(talk.body, fit(talk.body, 10**6).tokens - 100)
    assert fitted.request["messages"][-2]["content"][0]["citations"] == [cited[1] | {"document_index": 0}]


def test_tools_stay_where_some_are_deferred():
    tools = [{"name": "find", "description": words("finds", 99), "input_schema": {}}, {"name": "b", "defer_loading": 1}]
    with pytest.raises(CannotFitError):
        fit(Conversation("anthropic").ask("Hi").body | {"tools": tools}, 100)


def test_a_request_that_leaves_all_its_input_to_the_server_fits():
    body = {"model": "gpt-5", "previous_response_id": "r", "input": []}
    assert fit(body, 100).request is body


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


@pytest.mark.parametrize("fix", ["move-volatile", "stable-first", "add-breakpoints"])
def test_a_fix_that_cannot_be_made_is_named_once_and_the_request_is_still_fitted(fix, caplog):
    _log_once.cache_clear()
    Path("p.toml").write_text(f'fixes = ["{fix}"]')
    body = long_talk("chat").body
    fitted = fit(body, 1000, policy="p.toml")
    assert fitted.request == fit(body, 1000).request != body
    assert list(fitted.unapplied) == [fix]
    assert fit(body, 10**6, policy="p.toml").request is body
    assert caplog.messages == [f"inspector.fit did not make the fix {fix}: {fitted.unapplied[fix]}"]


def chunk_numbers(message):
    return [int(number) for number in dict.fromkeys(re.findall(r"kb-(\d)", json.dumps(message)))]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("style", STYLES)
def test_fold_puts_the_second_best_chunk_last_and_keeps_every_character(api, style):
    Path("p.toml").write_text('order = "fold"')
    text = chunks("kb", 5, style) + "Why?"
    body = Conversation(api).ask(text).body
    fitted = fit(body, 10**6, policy="p.toml")
    sent = messages_of(fitted.request)[-1]["content"]
    assert chunk_numbers(sent) == [0, 2, 4, 3, 1]
    assert sorted(sent) == sorted(text)
    assert re.sub(r"kb-\d", "", sent) == re.sub(r"kb-\d", "", text)
    assert fit(fitted.request, 10**6, policy="p.toml").request is fitted.request
    smaller = fit(body, fitted.tokens - 1, policy="p.toml")
    assert chunk_numbers(messages_of(smaller.request)) == [0, 2, 3, 1]


def test_pasted_scores_decide_the_fold_and_what_is_below_the_threshold():
    Path("p.toml").write_text('order = "fold"\nmin_score = 0.3')
    tags = [f'<doc score="{score}">kb-{at} says so.</doc>' for at, score in enumerate((0.5, 0.9, 0.1, 0.7))]
    body = Conversation("anthropic").ask("Why?").body | {"system": "Be brief.\n" + "\n".join(tags)}
    fitted = fit(body, 1000, policy="p.toml")
    assert fitted.request["system"] == "\n".join(["Be brief.", tags[1], tags[0], tags[3]])
    assert [each.reason for each in fitted.evicted] == ["score below the threshold"]


@pytest.mark.parametrize("policy", ["priority", "history-first", "drop-head"])
def test_an_earlier_questions_chunks_leave_one_by_one_and_the_last_first(policy):
    body = Conversation("chat").ask(chunks("kb", 4) + "One?").answer("One.").ask("Two?").body
    fitted = fit(body, fit(body, 10**6).tokens - 70, policy=policy)
    first = fitted.request["messages"][1]["content"]
    assert first.startswith(chunks("kb", 2).strip())
    assert first.endswith("One?")
    assert "kb-3" not in first


def test_a_vocabulary_that_arrives_late_moves_no_cut_and_counts_what_is_new(monkeypatch):
    def fitted(body):
        return fit(body, 600, policy="clear-tool-results")

    new_text = Conversation("chat").ask("7 " * 100).body
    late = long_talk("chat").body | {"model": "gpt-4o-late"}
    with monkeypatch.context() as patch:
        patch.setattr("inspector.api.fitting.body._encoding", lambda pinned, model: None)
        before = fitted(late)
    assert fitted(late) == before
    assert before.tokens != fitted(late | {"model": "gpt-4o"}).tokens
    assert fitted(new_text | {"model": "gpt-4o-late"}).tokens >= 200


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
        {"policy": "base = 'compact' " * 99},
        {"policy": "\0"},
        {"budget": True},
        {"tokenizer": "nonesuch"},
        {"request": {"model": "m", "prompt": "Hi"}},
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
