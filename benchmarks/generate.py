"""Seeded synthetic traces for the benchmarks: `python -m benchmarks.generate SHAPE FILE [SCALE] [SEED]`."""

import random
import sys
from datetime import UTC, datetime
from functools import partial

import orjson

WORDS = (
    "the order ledger returns value when cache request handler parses each row and writes result into store before "
    "checking limit for user session token retry error with config path module import class self data index update"
)
MARK = {"cache_control": {"type": "ephemeral"}}
START = 1_788_000_000


class Writer:
    """Prose and code that do not repeat, cut from a pool so that a gigabyte takes seconds."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        words = WORDS.split()
        self._prose = " ".join(rng.choice(words) + ("." if rng.random() < 0.08 else "") for _ in range(300_000))
        self._code = [
            f'    {rng.choice(words)}_{rng.choice(words)} = {rng.choice(words)}("{rng.choice(words)}", {n})'
            for n in range(50_000)
        ]

    def prose(self, length):
        start = self.rng.randrange(len(self._prose) - length)
        return self._prose[start : start + length]

    def code(self, lines):
        start = self.rng.randrange(len(self._code) - lines)
        return self._code[start : start + lines]

    def tools(self, count):
        schema = {"type": "object", "properties": {"query": {"type": "string"}}}
        return [{"name": f"tool_{n}", "description": self.prose(700), "input_schema": schema} for n in range(count)]


def stamp(seconds):
    return datetime.fromtimestamp(START + seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Conversation:
    """An Anthropic tool loop with a moving breakpoint, and the usage that it would report."""

    def __init__(self, writer, name, tools, system):
        self.writer, self.name, self.tools, self.system = writer, name, tools, system
        self.messages = [{"role": "user", "content": [{"type": "text", "text": f"{name}: {writer.prose(200)}"}]}]
        self.tokens, self.cached, self.calls = len(orjson.dumps([tools, system])) // 4 + 60, 0, 0

    def grow(self, size):
        self.calls += 1
        call_id, writer = f"toolu_{self.name}_{self.calls}", self.writer
        reply = [
            {"type": "text", "text": writer.prose(size // 8)},
            {"type": "tool_use", "id": call_id, "name": "tool_1", "input": {"query": writer.prose(40)}},
        ]
        result = {"type": "tool_result", "tool_use_id": call_id, "content": writer.prose(size * 3 // 4)}
        self.messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": [result]}]
        self.tokens += size // 4
        return reply

    def call(self, seconds, size, clock=False, keep=None):
        if trimmed := bool(keep and len(self.messages) > keep):
            del self.messages[1:3]
            self.tokens -= size // 4
        last = {"role": "user", "content": [self.messages[-1]["content"][0] | MARK]}
        system = f"Current time: {stamp(seconds)}\n" * clock + self.system
        request = {
            "model": "claude-sonnet-4-6",
            "max_tokens": 4096,
            "tools": self.tools,
            "system": [{"type": "text", "text": system, **MARK}],
            "messages": [*self.messages[:-1], last],
        }
        read, self.cached = 0 if clock or trimmed else self.cached, self.tokens - 3
        usage = {"input_tokens": 3, "cache_read_input_tokens": read, "cache_creation_input_tokens": self.cached - read}
        response = {"id": f"msg_{self.name}_{self.calls}", "usage": usage | {"output_tokens": 90}}
        response["content"] = self.grow(size)
        url = "https://api.anthropic.com/v1/messages"
        return {"timestamp": stamp(seconds), "url": url, "request": request, "response": response}


def requests(writer, scale, clock=False):
    """300 turns and 100 MB at scale 1. A larger scale is more conversations, so that windows stay possible."""
    tools, system = writer.tools(20), writer.prose(12_000)
    for run in range(max(int(scale), 1)):
        conversation = Conversation(writer, f"c{run}", tools, system)
        for turn in range(int(300 * min(scale, 1) ** 0.5)):
            yield conversation.call(run * 9000 + turn * 20, 2000, clock)


def sliding(writer, scale):
    conversation = Conversation(writer, "s", writer.tools(3), writer.prose(5000))
    for turn in range(int(2000 * scale)):
        yield conversation.call(turn * 20, 600, keep=80)


def threads(writer, scale):
    tools, system = writer.tools(5), writer.prose(5000)
    conversations = [Conversation(writer, f"c{n}", tools, system) for n in range(int(500 * scale))]
    for step in range(8):
        for n, conversation in enumerate(conversations):
            yield conversation.call(step * 60 + n / 100 / scale, 1200)


def one_window(writer, scale):
    conversation = Conversation(writer, "w", writer.tools(5), writer.prose(5000))
    for _ in range(int(6667 * scale)):
        conversation.grow(600)
    for turn in range(3):
        yield conversation.call(turn * 20, 600)


def openai(writer, scale):
    """Bare Chat bodies, so that every new message is counted by tiktoken."""
    for run in range(int(100 * scale)):
        messages = [{"role": "system", "content": "You answer questions about the ledger."}]
        for _ in range(10):
            messages.append({"role": "user", "content": f"{run}: {writer.prose(6000)}"})
            yield {"model": "gpt-4o", "messages": list(messages)}
            messages.append({"role": "assistant", "content": writer.prose(1500)})


def transcript(writer, scale, compacts=True):
    """A Claude Code session of 5,000 calls and 50 MB at scale 1: reads, edits, commands, pauses, compactions."""
    rng, state = writer.rng, {"parent": None, "rows": 0, "now": 0.0}
    common = {
        "isSidechain": False,
        "userType": "external",
        "cwd": "/project",
        "sessionId": "s" * 36,
        "version": "2.1.200",
    }

    def row(kind, **fields):
        state["rows"] += 1
        state["now"] += 2
        uuid, parent = f"{state['rows']:036x}", state["parent"]
        state["parent"] = uuid
        return {"parentUuid": parent, **common, "type": kind, "uuid": uuid, "timestamp": stamp(state["now"]), **fields}

    def said(text, **fields):
        return row("user", message={"role": "user", "content": text}, **fields)

    files = {f"/project/src/module_{n}.py": writer.code(rng.randrange(70, 170)) for n in range(400)}
    paths, tokens, cached = list(files), 21_000, 0
    for call in range(int(5000 * scale)):
        if compacts and tokens > 165_000:
            state["parent"] = None
            yield row("system", subtype="compact_boundary", compactMetadata={"trigger": "auto", "preTokens": tokens})
            yield said(
                "This session is being continued from a previous one. " + writer.prose(8000), isCompactSummary=True
            )
            tokens, cached = 23_200, 21_000
        if call % 12 == 0:
            if rng.random() < 0.05:
                state["now"], cached = state["now"] + 900, 0
            yield said(writer.prose(240) + f". Never change the schema of table_{call}." * (call % 600 == 0))
            tokens += 70
        path, choice = rng.choice(paths), rng.random()
        if choice < 0.45:
            name, given = "Read", {"file_path": path}
            output = "\n".join(f"{n:>6}→{text}" for n, text in enumerate(files[path], 1))
        elif choice < 0.65:
            at = rng.randrange(len(files[path]))
            name, given = "Edit", {"file_path": path, "old_string": files[path][at], "new_string": writer.code(1)[0]}
            files[path][at], output = given["new_string"], f"The file {path} has been updated."
        else:
            name, given, output = (
                "Bash",
                {"command": f"pytest -q -k case_{call}"},
                writer.prose(rng.randrange(500, 6000)),
            )
        parts = [
            {"type": "text", "text": writer.prose(rng.randrange(60, 500))},
            {"type": "tool_use", "id": f"toolu_{call:024}", "name": name, "input": given},
        ]
        usage = {
            "input_tokens": 3,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": tokens - 3 - cached,
        }
        message = {"id": f"msg_{call:024}", "role": "assistant", "model": "claude-sonnet-4-6"}
        for part in parts:
            yield row("assistant", message=message | {"content": [part], "usage": usage | {"output_tokens": 120}})
        result = {"type": "tool_result", "tool_use_id": parts[1]["id"], "content": output}
        yield said([result], toolUseResult={"stdout": output})
        cached, tokens = tokens - 3, tokens + (len(output) + len(parts[0]["text"])) * 2 // 7 + 60


def decisions(writer, scale):
    """2,000 decisions at scale 1, and then one compaction whose summary rewords every other one."""
    count = int(2000 * scale)
    summary = " ".join(f"The ledger table_{n} is on Engine{n}. {writer.prose(80)}" for n in range(0, count, 2))
    said = [f"We decided to use Engine{n} for the table_{n} ledger." for n in range(count)]
    for n, words in enumerate([*said, summary]):
        common = {"sessionId": "s", "timestamp": stamp(n * 20)}
        parent = f"reply-{n - 1}" if n else None
        prompt = {"type": "user", "uuid": f"prompt-{n}", "message": {"role": "user", "content": words}}
        yield common | prompt | {"parentUuid": parent, "isCompactSummary": n == count}
        usage = {"input_tokens": 21_000 + n * 20, "output_tokens": 3}
        reply = {"id": f"msg_{n}", "model": "claude-sonnet-4-6", "content": "Noted.", "usage": usage}
        yield common | {"type": "assistant", "uuid": f"reply-{n}", "parentUuid": prompt["uuid"], "message": reply}


SHAPES = {
    "requests": requests,
    "transcript": transcript,
    "clock": partial(requests, clock=True),
    "sliding": sliding,
    "threads": threads,
    "one-window": one_window,
    "no-compaction": partial(transcript, compacts=False),
    "openai": openai,
    "decisions": decisions,
}


def generate(shape, path, scale=1.0, seed=1):
    with open(path, "wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in SHAPES[shape](Writer(seed), scale))
    return path


if __name__ == "__main__":
    generate(*sys.argv[1:3], *map(float, sys.argv[3:4]), *map(int, sys.argv[4:5]))
