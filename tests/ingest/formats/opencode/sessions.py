"""opencode's sessions, as an export or in a database."""

import json
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

_clock = count(1_788_000_000_000, 1000)
_TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, directory, time_created);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, time_updated, data);
"""


def now():
    return next(_clock)


def words(text, **fields):
    return {"type": "text", "text": text, **fields}


def used(tool, output, **given):
    state = {"status": "completed", "input": given, "output": output, "time": {}}
    return {"type": "tool", "tool": tool, "callID": f"call_{now()}", "state": state}


def printed(path, text, ending="End of file - total 2 lines", first=1):
    lines = "\n".join(f"{number}: {line}" for number, line in enumerate(text.splitlines(), first))
    return f"<path>{path}</path>\n<type>file</type>\n<content>\n{lines}\n\n({ending})\n</content>"


class Conversation:
    def __init__(self, name="ses_main", parent=None, folder="/elsewhere/shop"):
        self.info = {"id": name, "parentID": parent, "directory": folder, "time": {"created": now()}}
        self.messages = []
        self.tokens = 5000

    def add(self, role, parts, **fields):
        time = now()
        info = {"id": f"msg_{time}", "sessionID": self.info["id"], "role": role, "time": {"created": time}}
        self.messages.append({"info": info | fields, "parts": parts})
        return self.messages[-1]

    def say(self, text, *more):
        return self.add("user", [words(text), *more])

    def reply(self, *parts, **fields):
        self.tokens += 100
        tokens = {"input": 3, "output": 20, "reasoning": 0, "cache": {"read": self.tokens - 103, "write": 100}}
        given = {"modelID": "claude-sonnet-4-6", "providerID": "anthropic", "tokens": tokens, "finish": "stop"}
        parts = [words(part) if isinstance(part, str) else part for part in parts]
        message = self.add("assistant", [{"type": "step-start"}, *parts], **given | fields)
        message["info"]["time"]["completed"] = now()
        return message

    def compact(self, summary, tail=None, auto=True):
        part = {"type": "compaction", "auto": auto} | ({"tail_start_id": tail["info"]["id"]} if tail else {})
        request = self.add("user", [part])
        self.reply(summary, summary=True, parentID=request["info"]["id"])
        return request

    def export(self):
        return {"info": self.info, "messages": self.messages}

    def store(self, connection):
        """Rows that have not changed keep their times."""
        info = self.info
        row = [info["id"], info["parentID"], info["directory"], info["time"]["created"]]
        connection.execute("REPLACE INTO session VALUES (?, ?, ?, ?)", row)
        changed = "ON CONFLICT DO UPDATE SET time_updated = excluded.time_updated, data = excluded.data"
        changed += " WHERE data != excluded.data"
        for message in self.messages:
            fields = dict(message["info"])
            name = fields.pop("id")
            row = [name, fields.pop("sessionID"), fields["time"]["created"], now(), json.dumps(fields)]
            connection.execute(f"INSERT INTO message VALUES (?, ?, ?, ?, ?) {changed}", row)
            for place, part in enumerate(message["parts"]):
                row = [f"prt_{name}_{place}", name, now(), json.dumps(part)]
                connection.execute(f"INSERT INTO part VALUES (?, ?, ?, ?) {changed}", row)
        connection.commit()


def connect(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path)
    connection.executescript(_TABLES)
    return closing(connection)


def database(*conversations, path="opencode.db"):
    with connect(path) as connection:
        for conversation in conversations:
            conversation.store(connection)
    return Path(path).absolute()


def short(name="ses_main", prompt="Fix the cart.", **fields):
    session = Conversation(name, **fields)
    session.say(prompt)
    session.reply(used("read", printed("/shop/a.py", "x = 1\ny = 2"), filePath="/shop/a.py"))
    session.reply("Done.")
    return session


def with_everything():
    session = short()
    mention = words('Called the Read tool with the following input: {"filePath":"/shop/b.py"}', synthetic=True)
    image = {"type": "file", "mime": "image/png", "url": "data:image/png;base64,AAAA"}
    tail = session.say("And this.", mention, words(printed("/shop/b.py", "z = 3"), synthetic=True), image)
    pruned = used("bash", "a.py", command="ls")
    session.reply({"type": "reasoning", "text": "Hm.", "metadata": {"signature": "s"}}, pruned)
    pruned["state"]["time"]["compacted"] = now()
    session.reply(error={"name": "APIError"}, tokens={})
    session.compact("We fixed it.", tail)
    session.reply("Nothing is left.", providerID="opencode", cost=0.1, variant="high")
    return session
