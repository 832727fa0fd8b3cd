"""A model on loopback that refuses what its provider would. It looks each question up once, and then answers."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from uuid import uuid4

from tests.api.provider_rules import broken_rules, parts_of
from tests.record.servers import sse


def _chat(body, usage):
    said = {"role": "assistant", "content": "It is on its way."}
    if body.get("tools") and body["messages"][-1]["role"] != "tool":
        call = {"id": uuid4().hex, "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
        said = {"role": "assistant", "content": None, "tool_calls": [call]}
    choice = {"index": 0, "finish_reason": "stop", "delta" if body.get("stream") else "message": said}
    counts = {"prompt_tokens": usage, "completion_tokens": 5, "total_tokens": usage + 5}
    return {"object": "chat.completion", "created": 1, "choices": [choice], "usage": counts}


def _anthropic(body, usage):
    content = [{"type": "text", "text": "It is on its way."}]
    if body.get("tools") and parts_of(body["messages"][-1])[0]["type"] != "tool_result":
        thought = {"type": "thinking", "thinking": "I will look.", "signature": "sealed"}
        content = [thought, {"type": "tool_use", "id": uuid4().hex, "name": "look_up", "input": {}}]
    counts = {"input_tokens": usage, "output_tokens": 5}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn", "usage": counts}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(sent)
        api, answer = ("anthropic", _anthropic) if "/messages" in self.path else ("chat", _chat)
        broken = sorted(broken_rules(api, body))
        reply = {"id": uuid4().hex, "model": body["model"], **answer(body, len(sent) // 4)}
        text = sse(reply) if body.get("stream") else json.dumps({"error": broken} if broken else reply)
        self.server.requests.append(body)
        self.send_response(400 if broken else 200)
        self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        """Keeps the tests' output clean."""


@contextmanager
def strict_model():
    """Has the `url` to call, and the `requests` that it got."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests = []
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()
