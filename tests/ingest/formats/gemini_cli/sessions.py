"""Gemini CLI's sessions."""

from datetime import UTC, datetime

from inspector.ingest.formats.gemini_cli.messages import SUMMARY_TAKEN

CONTEXT = (
    "<session_context>\n- **Workspace Directories:**\n  - /elsewhere/shop\n"
    "--- Context from: GEMINI.md ---\nUse tabs.\n--- End of Context from: GEMINI.md ---\n</session_context>"
)


class Chat:
    def __init__(self, session_id="12345678-aaaa", **header):
        self.rows = [{"sessionId": session_id, "projectHash": "p", **header}]
        self.tokens = 9000

    def add(self, kind, content, **fields):
        time = datetime.fromtimestamp(1_788_000_000 + len(self.rows), UTC).isoformat()
        self.rows.append({"id": f"m{len(self.rows)}", "timestamp": time, "type": kind, "content": content, **fields})
        return self.rows[-1]

    def say(self, *texts):
        return self.add("user", [{"text": text} for text in texts])

    def reply(self, text):
        self.tokens += 100
        tokens = {"input": self.tokens, "cached": self.tokens - 100, "output": 10, "thoughts": 5}
        return self.add("gemini", text, tokens=tokens, model="gemini-2.5-pro", thoughts=[{"subject": "Hm"}])

    def use(self, tool, output, *, repeats_result=True, **given):
        reply = self.reply("")
        named = {"id": f"{tool}_{len(self.rows)}", "name": tool}
        result = [{"functionResponse": named | {"response": {"output": output}}}]
        self.rows.append(reply | {"toolCalls": [named | {"args": given, "result": result}]})
        return self.add("user", result) if repeats_result else reply

    def compact(self, summary, *tail):
        old = list(dict.fromkeys(row["id"] for row in self.rows if "id" in row and CONTEXT not in text_of(row)))
        self.rows.append({"$set": {"sessionId": self.rows[0]["sessionId"]}})
        self.say(summary)
        self.add("gemini", [{"text": SUMMARY_TAKEN}])
        for row in tail:
            self.add(row["type"], row["content"])
        self.rows.append({"$patch": {"removeIds": old}})

    def document(self):
        return self.rows[0] | {"messages": list({row["id"]: row for row in self.rows[1:]}.values())}


def text_of(row):
    return [part.get("text") for part in row["content"] if isinstance(part, dict)]


def short(**header):
    chat = Chat(**header)
    chat.say(CONTEXT)
    chat.say("Fix the cart.")
    chat.use("read_file", "x = 1\n", file_path="a.py")
    chat.reply("Done.")
    return chat


def with_everything():
    chat = short()
    tail = chat.say("And @b.py", "\n--- Content from referenced files ---", "\nContent from @b.py:\n", "z = 3")
    chat.use("read_many_files", "--- /shop/c.py ---\n\nw = 4\n\n\n--- End of content ---", include=["*.py"])
    chat.reply("Seen.")
    chat.compact("<state_snapshot>We fixed it.</state_snapshot>", tail)
    last = chat.reply("Nothing is left.")
    update = {"id": last["id"], "content": [{"text": "Nothing."}], "toolCalls": [{"id": "c", "result": []}]}
    chat.rows += [{"$patch": {"updates": [update], "orderIds": [last["id"]]}}, {"$rewindTo": last["id"]}]
    chat.rows.append({"$set": {"messages": [tail]}})
    chat.reply("Again.")
    return chat
