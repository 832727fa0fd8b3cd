"""Small traces in each format, and ways to run the product on them."""

import json
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner

import inspector
from inspector.cli.main import main
from tests.ingest.formats.cline import sessions as cline
from tests.ingest.formats.gemini_cli import sessions as gemini_cli
from tests.ingest.formats.opencode import sessions as opencode

REPOSITORY = Path(__file__).parent.parent
REAL = REPOSITORY.parent / "shared" / "traces"
needs_real_traces = pytest.mark.skipif(not REAL.is_dir(), reason="the real traces are not beside this checkout")

START = 1_788_000_000
MARK = {"cache_control": {"type": "ephemeral"}}
_files = count()
_replies = count()


def prose(topic, tokens):
    """Text of exactly this many estimated tokens."""
    return (f"{topic} goes on and on. " * tokens)[: tokens * 4]


RULES = prose("The rule", 3000)


def write(records, name=None):
    path = Path(name or f"trace-{next(_files)}.jsonl").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def load(records, **options):
    return inspector.load(write(records), **options)


def data(records, **options):
    return load(records, **options).to_dict()


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def causes(records, **options):
    return [turn["cache"]["cause"] for turn in data(records, **options)["turns"]]


def codes(inspection):
    return [finding.code for finding in inspection.findings]


def finding(inspection, code):
    return next(each for each in inspection.findings if each.code == code)


def texts(turn):
    return [block.text for block in turn.window.blocks() if block.kind != "missing"]


def evicted(turn):
    return [(each.block.id or each.block.text, each.how) for each in turn.evicted]


def block(name, lane, tokens=None, text=None, **fields):
    sized = {} if tokens is None else {"tokens": tokens}
    return {"id": name, "lane": lane, "text": text or f"The text of {name}.", **sized, **fields}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool_use(call_id, name="search", **given):
    return {"type": "tool_use", "id": call_id, "name": name, "input": given}


def tool_result(call_id, content, **fields):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **fields}


def tool(name, description="Does a thing."):
    return {
        "name": name,
        "description": description,
        "input_schema": {"type": "object", "properties": {"a": {}, "b": {}}},
    }


def chat(exchanges, topic="ledger", size=200):
    """The messages of a conversation's nth call."""
    messages = []
    for n in range(exchanges):
        messages += [user(prose(f"Question {n} on {topic}", size)), assistant(prose(f"Answer {n} on {topic}", size))]
    return messages[:-1]


def marked(messages, marker=MARK):
    last = messages[-1]["content"]
    last = [text(last)] if isinstance(last, str) else last
    return [*messages[:-1], {**messages[-1], "content": [*last[:-1], last[-1] | marker]}]


def claude(
    messages,
    system=RULES,
    *,
    at=None,
    read=None,
    write=None,
    plain=3,
    mark=MARK,
    url=None,
    reply=(),
    answer=None,
    **body,
):
    """One line of an Anthropic request log, with breakpoints after the system text and the last message."""
    if isinstance(system, str):
        system = [text(system, **(mark or {}))]
    request = {
        "model": "claude-sonnet-4-6",
        "system": system,
        "messages": marked(messages, mark) if mark else messages,
        **body,
    }
    response = {"content": list(reply), **(answer or {})}
    if read is not None:
        response["usage"] = {
            "input_tokens": plain,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "output_tokens": 9,
        }
    stamp = None if at is None else START + at
    return {
        "timestamp": stamp,
        "url": url or "https://api.anthropic.com/v1/messages",
        "request": request,
        "response": response,
    }


def gpt(messages, total=None, cached=None, at=None, model="gpt-4o", **body):
    usage = {"usage": {"prompt_tokens": total, "prompt_tokens_details": {"cached_tokens": cached}}} if total else {}
    request = {"model": model, "messages": [{"role": "system", "content": RULES}, *messages], **body}
    stamp = None if at is None else START + at
    return {
        "timestamp": stamp,
        "url": "https://api.openai.com/v1/chat/completions",
        "request": request,
        "response": usage,
    }


class Transcript:
    """A Claude Code session, row by row."""

    def __init__(self, cwd="/elsewhere/project", **common):
        self.rows, self.last, self.tokens, self.cached = [], None, 20_000, 0
        self.common = {"cwd": str(cwd), "sessionId": "s", **common}

    def row(self, kind, parent="last", **fields):
        uuid = f"u{len(self.rows)}"
        link = self.last if parent == "last" else parent
        self.rows.append(
            {
                "type": kind,
                "uuid": uuid,
                "parentUuid": link,
                "timestamp": START + len(self.rows),
                **self.common,
                **fields,
            }
        )
        self.last = uuid
        return uuid

    def say(self, content, **fields):
        return self.row("user", message=user(content), **fields)

    def reply(self, *parts, grow=100, **fields):
        """One row for each part. Returns their ids."""
        self.tokens += grow
        read = min(self.cached, self.tokens - 3)
        usage = {
            "input_tokens": 3,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": self.tokens - 3 - read,
        }
        self.cached = self.tokens - 3
        message = {"id": f"msg_{next(_replies)}", "role": "assistant", "model": "claude-sonnet-4-6"}
        return [
            self.row(
                "assistant",
                message=message
                | {
                    "content": [text(part) if isinstance(part, str) else part],
                    "usage": usage | {"output_tokens": 10 * n},
                },
                **fields,
            )
            for n, part in enumerate(parts, 1)
        ]

    def use(self, name, output, is_error=False, **given):
        call_id = f"toolu_{len(self.rows)}"
        self.reply(tool_use(call_id, name, **given))
        self.say([tool_result(call_id, output, is_error=is_error)])

    def compact(self, summary, **metadata):
        self.row("system", None, subtype="compact_boundary", compactMetadata=metadata)
        self.say(summary, isCompactSummary=True)
        self.tokens, self.cached = 20_100, 19_900

    def done(self):
        self.reply("Done.")
        return self.rows


def streamed(rows, session="s", under=None):
    """A transcript's messages as stream-json has them. `under` is the tool call that started a sub-agent."""
    common = {"session_id": session, "parent_tool_use_id": under}
    return [
        {"type": row["type"], "uuid": f"{under}-{row['uuid']}", "message": row["message"], **common}
        for row in rows
        if "message" in row
    ]


def claude_stream():
    """Two calls, and a result whose totals hold a third that has no rows."""
    session = Transcript()
    session.say("Read a.py. Never delete the invoices.")
    session.use("Read", "1\tx = 1", file_path="/elsewhere/project/a.py")
    used = {"inputTokens": 6, "cacheReadInputTokens": 20_097, "cacheCreationInputTokens": 20_197, "outputTokens": 300}
    totals = {"claude-sonnet-4-6": used, "claude-haiku-4-5": {"inputTokens": 1000, "outputTokens": 100}}
    return [
        {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/elsewhere/project"},
        *streamed(session.done()),
        {"type": "result", "session_id": "s", "usage": {"output_tokens": 300}, "modelUsage": totals},
    ]


def codex(kind, at=0, **payload):
    return {"timestamp": START + at, "type": kind, "payload": payload}


def codex_says(role, words, at=0):
    return codex("response_item", at, type="message", role=role, content=[{"type": "input_text", "text": words}])


def codex_count(tokens, total, at=0):
    info = {
        "last_token_usage": {"input_tokens": tokens, "cached_input_tokens": 0},
        "total_token_usage": {"total_tokens": total},
    }
    return codex("event_msg", at, type="token_count", info=info | {"model_context_window": 258_400})


def rollout():
    """Two calls. The first count follows its tool output, and is then repeated."""
    return [
        codex("session_meta", id="one", cwd="/elsewhere/ledger", base_instructions={"text": "You are an agent."}),
        codex("turn_context", model="gpt-5.4"),
        codex_says("user", "We will use PostgreSQL for the ledger."),
        codex("event_msg", type="user_message", message="shown, not sent"),
        codex("response_item", type="function_call", name="exec_command", arguments='{"cmd":"ls"}', call_id="c1"),
        codex("response_item", type="function_call_output", call_id="c1", output="a.py"),
        codex_count(5000, 5010),
        codex_count(5000, 5010),
        codex_says("assistant", "There is one file."),
        codex_count(5050, 10_070),
    ]


def pi_entry(name, parent, role, content, tokens=None, **fields):
    usage = (
        {"usage": {"input": tokens, "cacheRead": 0, "cacheWrite": 0, "output": 5}, "model": "claude-opus-4-5"}
        if tokens
        else {}
    )
    return {
        "type": "message",
        "id": name,
        "parentId": parent,
        "message": {"role": role, "content": [text(content)], **usage, **fields},
    }


def pi_session():
    return [
        {"type": "session", "version": 3, "id": "s", "cwd": "/elsewhere/ledger"},
        pi_entry("a", None, "user", "first question"),
        pi_entry("b", "a", "assistant", "first answer", 1000),
        pi_entry("c", "b", "user", "second question"),
        pi_entry("d", "c", "assistant", "second answer", 1020),
    ]


def span(span_id, start, attributes, parent=""):
    pairs = [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]
    return {
        "traceId": "t",
        "spanId": span_id,
        "parentSpanId": parent,
        "startTimeUnixNano": str((START + start) * 10**9),
        "attributes": pairs,
    }


def export(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def genai(*said, tokens=100):
    messages = [
        {"role": ("user", "assistant")[n % 2], "parts": [{"type": "text", "content": words}]}
        for n, words in enumerate(said)
    ]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.usage.input_tokens": tokens,
    }


def har_entry(url, body, answer=None, *, at=0, method="POST"):
    return {
        "startedDateTime": f"2026-09-01T09:00:{at:02}.000+02:00",
        "time": 900,
        "request": {"method": method, "url": url, "headers": [], "postData": {"text": json.dumps(body)}},
        "response": {"status": 200, "content": {"text": json.dumps(answer)} if answer else {}},
        "timings": {"wait": 250},
    }


def har(*entries):
    return {"log": {"version": "1.2", "entries": list(entries)}}


def interaction(said, answer, tokens, name, **body):
    """One line of a log of Gemini's Interactions API."""
    steps = [{"type": "model_output", "content": [text(answer)]}]
    return {
        "request": {"model": "gemini-2.5-flash", "input": said, **body},
        "response": {"id": name, "steps": steps, "usage": {"total_input_tokens": tokens}},
    }


def one_of_each():
    """A small, valid trace in every format."""
    session = Transcript()
    session.say("Read a.py. Never delete the invoices.")
    session.use("Read", "1\tx = 1", file_path="/elsewhere/project/a.py")
    session.reply("It sets x.")
    session.compact("The file sets x.")
    source = {"uri": "kb/1", "version": "1", "fetched_at": START, "ttl": 60}
    usage = {"input": 300, "cache_read": 0, "cache_write": 0, "output": 5}
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{}"}}]}
    return {
        "inspector": [
            {
                "timestamp": START,
                "budget": 900,
                "blocks": [block("rules", "system"), block("doc", "retrieval", source=source)],
                "usage": usage,
            },
            {
                "timestamp": START + 99,
                "blocks": [{"id": "rules"}, block("q", "task", 9)],
                "evicted": [{"id": "doc"}],
                "answer": "Sí [doc]",
            },
        ],
        "anthropic": [
            claude([user("hi")], "Be kind at 09:00.", at=0, read=0, write=50, tools=[tool("a")], reply=[tool_use("c")]),
            claude(
                [user("hi"), assistant([tool_use("c")]), user([tool_result("c", "né")])],
                "Be kind at 09:01.",
                at=9,
                read=0,
                write=80,
            ),
        ],
        "chat": [
            {"model": "m", "messages": [user("hi")]},
            {"model": "m", "messages": [user("hi"), call, {"role": "tool", "tool_call_id": "c", "content": "ok"}]},
        ],
        "responses": [
            {
                "request": {"model": "m", "input": "hi"},
                "response": {
                    "id": "r1",
                    "output": [{"type": "message", **assistant([text("yes")])}],
                    "usage": {"input_tokens": 9},
                },
            },
            {"request": {"model": "m", "input": [user("more")], "previous_response_id": "r1"}},
        ],
        "gemini": [
            {
                "request": {"contents": [{"role": "user", "parts": [{"text": "hi"}]}]},
                "response": {"usageMetadata": {"promptTokenCount": 4}},
            }
        ]
        * 2,
        "interactions": [
            interaction("hi", "yes", 4, "i1"),
            interaction("more", "no", 9, "i2", previous_interaction_id="i1"),
        ],
        "har": [
            har(
                har_entry("https://example.com/v1/chat/completions", {"model": "m", "messages": chat(1, size=5)}),
                har_entry("https://example.com/v1/chat/completions", {"model": "m", "messages": chat(2, size=5)}, at=5),
            )
        ],
        "converse": [
            {
                "request": {
                    "modelId": "m",
                    "system": [{"text": "Be kind."}, {"cachePoint": {}}],
                    "messages": [user([{"text": "hi"}])],
                }
            }
        ]
        * 2,
        "claude-code": session.done(),
        "claude-stream-json": claude_stream(),
        "codex": rollout(),
        "pi": pi_session(),
        "openclaw": [pi_session()[0] | {"client": "openclaw"}, *pi_session()[1:]],
        "gemini-cli": gemini_cli.with_everything().rows,
        "gemini-cli, old": [gemini_cli.short().document()],
        "opencode": [opencode.with_everything().export()],
        "opencode, served": opencode.with_everything().messages,
        "cline": [cline.with_everything().document()],
        "otel": [export(span("a", 0, genai("hi"))), export(span("b", 5, genai("hi", "yes", "more", tokens=120)))],
        "conversations": [{"messages": [user("hi"), assistant("yes"), user("more"), assistant("no")]}] * 2,
    }
