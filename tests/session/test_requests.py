import gzip
import json
from pathlib import Path

import pytest

import inspector
from inspector.assembly.policy import FIXES, POLICIES
from tests.api_rules import assert_valid
from tests.rag import KB, NAMED_STYLES, QUESTION, STYLES_UNDER_A_HEADING
from tests.traces import (
    MARK,
    REAL,
    RULES,
    Transcript,
    assistant,
    block,
    chat,
    claude,
    load,
    needs_real_traces,
    one_of_each,
    prose,
    run,
    text,
    tool,
    tool_result,
    tool_use,
    user,
    write,
)

APIS = ["openai", "anthropic"]
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
STYLES = NAMED_STYLES | {name: f"Context:\n{style}" for name, style in STYLES_UNDER_A_HEADING.items()}


def agent_log():
    messages = [user([text("Look at this."), IMAGE])]
    records = []
    for n in range(8):
        records.append(claude(messages, f"It is 09:0{n}.\n{RULES}", at=n, tools=[tool("b"), tool("a")], max_tokens=99))
        result = user([tool_result(f"c{n}", prose(f"Result {n}", 400))])
        messages = [*messages, assistant([THOUGHT, tool_use(f"c{n}", "a")]), result]
    return records


def prompt_fields(body):
    return json.dumps([body.get(name) for name in ("system", "tools", "messages")])


def pasted(style):
    return f"Answer from these.\n\n{style}\n\nQuestion: {QUESTION}"


def test_a_logged_request_is_printed_as_it_was_sent():
    records = agent_log()
    result = run("show", write(records), "--turn", 3, "--request", "anthropic")
    assert (json.loads(result.stdout), result.stderr) == (records[2]["request"], "")


@pytest.mark.parametrize("form", ["gzip", "utf-16", "document", "indented", "reversed", "blank lines"])
def test_however_the_log_was_saved(form):
    records = agent_log()
    lines = [json.dumps(record) for record in records]
    saved = {
        "gzip": gzip.compress("\n".join(lines).encode()),
        "utf-16": "\r\n".join(lines).encode("utf-16"),
        "document": json.dumps(records, indent=2).encode(),
        "indented": "\n".join(json.dumps(record, indent=2) for record in records).encode(),
        "reversed": "\n".join(reversed(lines)).encode(),
        "blank lines": "\n\n".join(lines).encode("utf-8-sig"),
    }
    Path("log").write_bytes(saved[form])
    trace = inspector.load("log")
    assert [trace.request(n, api="anthropic").body for n in range(1, 9)] == [each["request"] for each in records]


def test_a_loggers_own_fields_are_left_out():
    body = {"model": "m", "messages": [user("hi")], "seed": 1}
    assert load([body | {"timestamp": 5, "response": {}}]).request().body == body


def test_a_file_that_is_gone_gives_the_nearest_request():
    path = write(agent_log())
    trace = inspector.load(path)
    path.unlink()
    request = trace.request(api="anthropic")
    assert_valid(request.body, "anthropic")
    assert "the file has changed" in request.lacks[0]


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("name", one_of_each())
def test_every_turn_of_every_format_is_valid(name, api):
    trace = load(one_of_each()[name])
    for turn in trace.report.timeline:
        assert_valid(trace.request(turn.number, api=api).body, api)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "what_if",
    [*({"budget": 4500, "policy": name} for name in POLICIES), {"max_result": 50}, {"fixes": list(FIXES)[:-1]}],
)
def test_every_what_if_is_valid_and_sends_its_own_window(what_if, api):
    trace = load(agent_log()).simulate(**what_if)
    for turn in trace.turns:
        body = trace.request(turn.number, api=api).body
        assert_valid(body, api)
        held = "".join(block.text for block in turn.window.blocks())
        assert json.dumps(body).count("goes on") == held.count("goes on")


def test_the_other_api_is_told_what_it_lacks():
    result = run("show", write(agent_log()), "--request", "openai")
    body = json.loads(result.stdout)
    assert body["messages"][2]["tool_calls"][0]["function"] == {"name": "a", "arguments": "{}"}
    assert body["tools"][0]["function"]["parameters"] == tool("b")["input_schema"]
    assert "7 blocks of thinking" in result.stderr and "1 attachment" in result.stderr


def test_a_session_file_says_that_it_has_no_system_text():
    session = Transcript()
    session.say("hi")
    request = load(session.done()).request(api="anthropic")
    assert request.body["messages"] == [user([text("hi")])]
    assert request.lacks == ["The request lacks the system text and tools that the file does not hold."]


def test_declared_lanes_become_a_system_text_and_a_message():
    blocks = [block("rules", "system"), block("doc", "retrieval"), block("q", "task")]
    assert load([{"blocks": blocks}]).request().body["messages"] == [
        {"role": "system", "content": "The text of rules."},
        user("The text of doc.\n\nThe text of q."),
    ]


def test_a_cut_keeps_the_image_and_the_signed_thinking():
    body = load(agent_log()).simulate(max_result=50).request(api="anthropic").body
    assert (body["messages"][0]["content"][1], body["messages"][1]["content"][0]) == (IMAGE, THOUGHT)


def test_moved_text_goes_after_the_last_cache_mark():
    body = load(agent_log()).simulate(fixes=["move-volatile", "ttl-1h"]).request(api="anthropic").body
    result, clock = body["messages"][-1]["content"]
    assert "09:0" not in body["system"][0]["text"]
    assert (result["cache_control"], clock) == ({"type": "ephemeral", "ttl": "1h"}, text("It is 09:07.\n"))


def test_added_breakpoints_are_in_the_request():
    trace = load([claude(chat(n), mark=None) for n in (1, 2)]).simulate(fixes="add-breakpoints")
    body = trace.request(api="anthropic").body
    assert body["system"] == [text(RULES, **MARK)]
    assert body["messages"][-1]["content"] == [text(chat(2)[-1]["content"], **MARK)]


@pytest.mark.parametrize("style", STYLES)
def test_a_prompt_that_was_split_into_chunks_is_one_text_again(style):
    trace = load([{"model": "m", "messages": [user(pasted(STYLES[style]))]}])
    assert len(trace.turns[0].window) > len(KB)
    assert trace.request(api="anthropic").body["messages"] == [user([text(pasted(STYLES[style]))])]


def test_chunks_that_trade_places_between_turns_are_joined_as_sent():
    documents = [f'<document source="{path}">{words}</document>' for path, words in KB.items()]
    prompts = [pasted("".join(order)) for order in (documents, documents[::-1])]
    trace = load([{"model": "m", "messages": [user(prompt)], "conversation_id": "c"} for prompt in prompts])
    assert trace.request(api="anthropic").body["messages"] == [user([text(prompts[1])])]


@pytest.mark.parametrize("policy", ['order = "fold"', 'drop = ["kb/ferries.md"]', 'drop = ["kb/storms.md"]'])
@pytest.mark.parametrize(
    "write_list",
    [
        lambda paths: json.dumps([{"source": path, "text": KB[path]} for path in paths]),
        lambda paths: "Context:\n" + "\n\n---\n\n".join(f"Source: {path}\n{KB[path]}" for path in paths),
        lambda paths: "<docs>" + "".join(f'<doc source="{path}">{KB[path]}</doc>' for path in paths) + "</docs>",
    ],
)
def test_moved_or_dropped_chunks_keep_their_lists_frame(write_list, policy):
    Path("policy.toml").write_text(policy)
    trace = load([{"model": "m", "messages": [user(pasted(write_list(KB)))]}]).simulate(policy="policy.toml")
    kept = [block.source.uri for block in trace.turns[0].window.blocks() if block.chunk]
    assert kept != list(KB)
    assert trace.request().body["messages"] == [user(pasted(write_list(kept)))]


@needs_real_traces
@pytest.mark.parametrize("folder", ["wire-anthropic", "wire-openai", "wire-gemini", "wire-bedrock", "codex", "pi"])
def test_real_traces_give_valid_requests_and_logs_exact_ones(folder):
    own_api = {"anthropic": "anthropic", "openai-chat": "openai"}
    for path in (REAL / folder).glob("*.jsonl"):
        trace = inspector.load(path)
        turn = trace.report.turn(None)
        for api in APIS:
            body = trace.request(api=api).body
            assert_valid(body, api)
            if folder.startswith("wire") and own_api.get(turn.api) == api:
                sent = json.loads(path.read_bytes().splitlines()[turn.line - 1])["request"]
                assert prompt_fields(body) == prompt_fields(sent.get("body", sent))
