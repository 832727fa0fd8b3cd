"""A scripted model on loopback that speaks both APIs, and small traces to ask it about."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.api_rules import assert_valid, parts_of
from tests.traces import assistant, prose, run, text, user, write

FACT = "The locker code is 7291."
ASK = "What is the locker code?"
NO_IDEA = "I do not know."


class Raw(NamedTuple):
    """A whole response, in place of an answer's text. Without a status, the connection is closed."""

    status: int | None
    body: object = None
    headers: tuple = ()


def reads(prompt):
    return "It is 7291." if FACT in prompt else NO_IDEA


def prompt_of(body):
    parts = [part for message in [{"content": body.get("system")}, *body["messages"]] for part in parts_of(message)]
    return "\n".join(part.get("text") or str(part.get("content", "")) for part in parts)


class Model(ThreadingHTTPServer):
    """`script` gets a request's text, and returns the answer."""

    daemon_threads = True

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.bodies = []
        self.headers = []
        self.address = f"http://127.0.0.1:{self.server_port}"

    def endpoint(self, api="openai"):
        return self.address + ("/v1" if api == "openai" else "")

    @property
    def prompts(self):
        return list(map(prompt_of, self.bodies))

    def arguments(self, api="openai", model="m"):
        return "--endpoint", self.endpoint(api), "--model", model, "--api", api

    def probe(self, records, *options, api="openai", expect="7291"):
        return run("probe", write(records), "--ask", ASK, "--expect", expect, *self.arguments(api), "--yes", *options)

    def data(self, records, *options, **more):
        """The JSON, after checking that the stated number of calls was kept to."""
        before = len(self.bodies)
        result = self.probe(records, "--json", *options, **more)
        assert result.exit_code == 0, result.output
        found = json.loads(result.stdout)
        assert len(self.bodies) - before <= found["plan"]["calls"]
        return found


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.bodies.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        status, answer, headers = self._response(body)
        if status is None:
            return
        content = answer.encode() if isinstance(answer, str) else json.dumps(answer).encode()
        self.send_response(status)
        for header in (("content-length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def _response(self, body):
        api = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}.get(self.path)
        if api is None:
            return Raw(404, {"error": {"message": "no such path"}})
        try:
            assert_valid(body, api)
        except AssertionError as error:
            return Raw(400, {"error": {"message": f"invalid request: {error}"}})
        prompt = prompt_of(body)
        answer = self.server.script(prompt)
        if isinstance(answer, Raw):
            return answer
        tokens = len(prompt) // 4
        if api == "anthropic":
            return Raw(200, {"content": [text(answer)], "usage": {"input_tokens": tokens, "output_tokens": 4}})
        usage = {"prompt_tokens": tokens, "completion_tokens": 4}
        return Raw(200, {"choices": [{"message": assistant(answer)}], "usage": usage})

    def log_message(self, *_):
        pass


@contextmanager
def serving(script=reads):
    with Model(script) as model:
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


def conversation(turns, *, told_at=1, kept=None, size=30):
    """A request log in which the user states the fact once. Each request keeps the last `kept` exchanges."""
    messages = []
    records = []
    for number in range(1, turns + 1):
        words = f"Step {number}. {prose(f'Topic {number}', size)}"
        messages.append(user(f"{words}. {FACT}" if number == told_at else words))
        sent = messages[-(2 * kept - 1) :] if kept else list(messages)
        records.append({"model": "m", "messages": [{"role": "system", "content": "Be brief."}, *sent]})
        messages.append(assistant(f"Reply {number}. {prose('Agreement', size)}"))
    return records
