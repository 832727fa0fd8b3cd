import gzip
import json
from base64 import b64encode
from pathlib import Path

import pytest

import inspector
from inspector.ingest.discovery import find_sessions
from inspector.ingest.file_preview import preview
from inspector.ingest.sources import growing_file, opening
from tests.ingest.providers.wire import outline, sse
from tests.traces import REAL, chat, claude, data, har, har_entry, load, needs_real_traces, run, text, texts, write

URL = "https://api.anthropic.com/v1/messages"
STREAM = sse(
    {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 900}}},
    {"type": "content_block_start", "index": 0, "content_block": text("")},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "WORDS"}},
    {"type": "message_stop"},
).replace("WORDS", "Sí — 好")


def call(exchanges, at=0, url=URL, **fields):
    line = claude(chat(exchanges), **({"read": 0, "write": 3000 + 400 * exchanges} | fields))
    return har_entry(url, line["request"], line["response"], at=at)


def test_it_gives_what_the_same_calls_give_as_a_request_log():
    lines = [claude(chat(n), f"At 09:0{n}. " + "Rules. " * 2000, read=0, write=3000 + 400 * n) for n in (1, 2, 3)]
    entries = [har_entry(URL, line["request"], line["response"], at=n) for n, line in enumerate(lines)]
    archive = load([har(*reversed(entries))])
    assert [texts(turn) for turn in archive.turns] == [texts(turn) for turn in load(lines).turns]
    assert [finding.code for finding in archive.findings] == ["volatile-text"]
    assert (archive.turns[1].time, archive.turns[1].latency) == (1_788_246_001, 0.25)


def test_entries_that_were_cut_out_of_a_har_are_read():
    entries = [call(1), call(2, at=5)]
    assert [len(load(records).turns) for records in (entries, [entries[::-1]])] == [2, 2]


def test_one_on_a_line_longer_than_any_record_is_read(monkeypatch):
    for module in (opening, growing_file):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 20_000)
    assert len(load([har(call(1), call(2, at=5))]).turns) == 2


def base64(content):
    return b64encode(content).decode()


@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(lambda raw: {"text": raw.decode()}, id="text"),
        pytest.param(lambda raw: {"text": base64(raw), "encoding": "base64"}, id="base64"),
        pytest.param(lambda raw: {"text": base64(raw)}, id="unmarked base64"),
        pytest.param(lambda raw: {"text": raw.decode(), "encoding": "base64"}, id="text marked as base64"),
        pytest.param(lambda raw: {"text": base64(gzip.compress(raw)), "encoding": "base64"}, id="still packed"),
        pytest.param(
            lambda raw: {"text": json.dumps([base64(raw[:7]), base64(raw[7:])]), "encoding": "base64"}, id="chunks"
        ),
    ],
)
def test_a_body_is_read_however_it_is_stored(stored):
    entry = call(1)
    entry["request"]["postData"] = stored(entry["request"]["postData"]["text"].encode())
    entry["response"]["content"] = stored(STREAM.encode())
    entry["response"]["headers"] = [{"name": "content-encoding", "value": "br"}]
    (turn,) = load([har(entry)]).turns
    assert (turn.tokens, outline(turn.reply)) == (900, [("reply", "Sí — 好")])


@pytest.mark.parametrize("mistaken_for", ["latin-1", "cp1252"])
def test_a_stream_that_the_exporter_decoded_wrongly_is_put_right(mistaken_for):
    entry = call(1)
    entry["response"]["content"] = {"text": STREAM.encode().decode(mistaken_for)}
    assert outline(load([har(entry)]).turns[0].reply) == [("reply", "Sí — 好")]


OTHER_TRAFFIC = [
    har_entry(URL, None, method="OPTIONS"),
    har_entry("https://api.anthropic.com/v1/models", None, {"data": []}, method="GET"),
    har_entry(f"{URL}/count_tokens", {"model": "m", "messages": chat(1)}, {"input_tokens": 9}),
    har_entry("https://example.com/pixel", {"contents": [{"id": "shoe"}]}),
    har_entry("https://example.com/api/messages", {"messages": [{"to": "ann", "text": "hi"}]}, {"ok": True}),
    har_entry("https://example.com/cars", {"model": "Golf", "query": "red", "input": "keys"}, {"usage": "city"}),
    har_entry("https://example.com/upload", "not an object"),
    har_entry("https://[broken/", {}),
    {},
]


def test_other_traffic_is_passed_over_in_silence():
    report = data([har(*OTHER_TRAFFIC, call(1))])
    assert (len(report["turns"]), report["skipped"]) == (1, [])


def test_a_har_without_a_model_call_says_so():
    result = run("check", write([har(*OTHER_TRAFFIC)]))
    assert (result.exit_code, "no call to a model's API among its 9 entries" in result.stderr) == (2, True)


def test_a_gateway_at_any_path_is_known_by_its_token_counts():
    assert len(load([har(call(1, url="https://example.com/llm"))]).turns) == 1


def test_a_call_that_cannot_be_read_is_listed_by_its_entry_and_the_rest_is_read():
    entries = [call(1), call(2, at=1), call(3, at=2), call(4, at=3)]
    del entries[1]["request"]["postData"]
    entries[2]["request"]["postData"]["text"] = '{"model": "cut at the limit'
    entries[3]["response"]["content"]["text"] = "\x1b\x03"
    report = data([har(*entries)])
    assert len(report["turns"]) == 2
    assert [each["reason"] for each in report["skipped"]] == [
        "entry 2: a model call whose request body was not exported",
        "entry 3: the request's body is not a JSON object",
        "entry 4: the response is neither JSON nor a stream of events; only the request is used",
    ]


@pytest.mark.parametrize(("status", "failed"), [(200, False), (0, True), (-1, True), (429, True)])
def test_a_response_that_the_browser_did_not_keep_is_no_failure(status, failed):
    entry = call(2, at=5)
    entry["response"] = {"status": status, "content": {"size": 0}}
    assert load([har(call(1), entry)]).turns[1].failed is failed


def socket_entry():
    def frames(at, said, name, **body):
        asked = {"type": "response.create", "model": "gpt-5.4", "input": said, "store": False, **body}
        output = [{"role": "assistant", "content": "yes"}]
        done = {"type": "response.completed", "response": {"id": name, "output": output, "usage": {"input_tokens": at}}}
        return [
            {"type": "send", "time": at, "data": json.dumps(asked)},
            {"type": "receive", "time": at + 1, "data": json.dumps(done)},
        ]

    messages = [*frames(10, "hi", "r1"), *frames(20, "more", "r2", previous_response_id="r1")]
    return har_entry("wss://api.openai.com/v1/responses", None, method="GET") | {"_webSocketMessages": messages}


def test_calls_over_a_websocket_are_turns():
    turns = load([har(socket_entry())]).turns
    assert [(texts(turn), turn.tokens) for turn in turns] == [(["hi"], 10), (["hi", "yes", "more"], 20)]


def with_secrets(entry, session="SECRET-session"):
    pairs = [{"name": name, "value": f"SECRET-{name}"} for name in ("Authorization", "Cookie", "x-api-key")]
    request = entry["request"]
    request["url"] = request["url"].replace("//", "//SECRET-user:SECRET-word@") + "?key=SECRET-key#SECRET-part"
    request |= {"headers": [*pairs, {"name": "Session_Id", "value": session}], "cookies": pairs, "queryString": pairs}
    entry["response"] |= {"headers": pairs, "cookies": pairs, "redirectURL": "https://example.com/SECRET"}
    return entry


def test_a_session_header_keeps_threads_apart():
    entries = [with_secrets(call(1, at=n), session) for n, session in enumerate("ab")]
    assert [turn.thread.name for turn in load([har(*entries)]).turns] == ["t1", "t2"]


@pytest.mark.parametrize(
    "command",
    [
        ["report"],
        ["report", "--json"],
        ["report", "--excerpts", "--html", "out.html"],
        ["show", "--turn", "2", "--json"],
        ["profile", "--json"],
        ["check"],
    ],
    ids=" ".join,
)
def test_no_header_cookie_or_credential_reaches_any_output(command):
    broken = call(3, at=9)
    broken["request"]["postData"]["text"] = "{"
    login = har_entry("https://example.com/login", {"password": "SECRET-password"}, {"token": "SECRET-token"})
    path = write([har(*map(with_secrets, [call(1), call(2, at=5), broken, login]))])
    result = run(command[0], path, *command[1:])
    written = result.output + "".join(each.read_text() for each in Path().glob("out.*"))
    assert "Usage:" not in written
    assert len(written) > 80
    assert "secret" not in written.lower()


def test_nothing_but_the_host_is_kept_of_a_url():
    turn = load([har(with_secrets(call(1)))]).turns[0]
    assert (turn.host, "secret" in repr([turn.settings, turn.id, turn.model]).lower()) == ("api.anthropic.com", False)


def test_a_har_in_a_folder_is_listed_with_its_first_prompt():
    path = write([har(*OTHER_TRAFFIC, call(1))], "saved/page.har")
    assert [each.path for each in find_sessions(path.parent)] == [path]
    assert (preview(path).format, preview(path).prompt[:10]) == ("har", "Question 0")


@needs_real_traces
@pytest.mark.parametrize(("name", "tokens"), [("anthropic-cache", [2431]), ("openai-agent", [65, 18])])
def test_real_files(name, tokens):
    assert [turn.tokens for turn in inspector.load(REAL / "more" / "har" / f"{name}.har").turns] == tokens
