"""Cline's sessions."""

import json
from pathlib import Path


def entry(query, result, success=True):
    return {"query": query, "result": result, "success": success}


class Task:
    def __init__(self, name="s1", agent="lead"):
        self.header = {"version": 1, "agent": agent, "sessionId": name, "system_prompt": "You are Cline."}
        self.header["origin"] = {"version": "3.0.76"}
        self.messages = []
        self.tokens = 5000

    def add(self, role, content, **fields):
        place = len(self.messages)
        time = 1_788_000_000_000 + 1000 * place
        self.messages.append({"id": f"m{place}", "role": role, "content": content, "ts": time, **fields})
        return self.messages[-1]

    def say(self, text, *more):
        return self.add("user", [{"type": "text", "text": f'<user_input mode="act">{text}</user_input>'}, *more])

    def reply(self, *parts, model="claude-sonnet-4-6", provider="anthropic", **metrics):
        self.tokens += 100
        counts = {"inputTokens": self.tokens, "cacheReadTokens": self.tokens - 100, "outputTokens": 10} | metrics
        content = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
        return self.add("assistant", content, modelInfo={"id": model, "provider": provider}, metrics=counts)

    def use(self, tool, content, **given):
        call_id = f"call_{len(self.messages)}"
        call = self.reply({"type": "tool_use", "id": call_id, "name": tool, "input": given})
        self.add("user", [{"type": "tool_result", "tool_use_id": call_id, "name": tool, "content": content}])
        return call

    def read(self, path, text):
        return self.use("read_files", [entry(path, text)], files=[{"path": path}])

    def compaction(self, summary, *kept):
        first = {"role": "user", "content": summary, "metadata": {"kind": "compaction_summary"}}
        last_key = f"id:{self.messages[-1]['id']}"
        source = {"source_message_count": len(self.messages), "source_last_message_key": last_key}
        return source | {"updated_at": self.messages[-1]["ts"], "messages": [first, *kept]}

    def document(self):
        return self.header | {"messages": self.messages}

    def save(self, folder="s1", name=None):
        return save(self.document(), f"{folder}/{name or Path(folder).name}.messages.json")


def save(value, name):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def short(**header):
    task = Task(**header)
    task.say("Fix the cart.")
    task.read("/shop/a.py", "1 | x = 1\n2 | y = 2")
    task.reply("Done.")
    return task


def with_everything():
    task = short()
    image = {"type": "image", "mediaType": "image/png", "data": "AAAA"}
    task.say("And this.", {"type": "file", "path": "/shop/b.py", "content": "z = 3"}, image)
    task.use("editor", json.dumps(entry("edit:/shop/a.py", "Edited")), path="/shop/a.py", old_text="1", new_text="2")
    task.use("run_commands", [entry("cat a.py", "x = 2"), image], commands=["cat a.py"])
    task.add("user", "The person has answered.", metadata={"userRunSpan": 0})
    task.add("user", "Finish now.", metadata={"kind": "completion_reminder"})
    task.reply({"type": "thinking", "thinking": "Hm."}, "Nothing is left.", provider="cline", cost=0.1)
    return task
