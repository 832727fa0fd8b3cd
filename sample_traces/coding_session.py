"""An invented Claude Code session of two days: a shop's billing code learns refunds and a second currency.

It has what real long sessions have: a window that grows dear to carry, a cache that expires over lunch and over night,
a file that the person changes behind the agent's back, and a second summary that forgets what the first one kept.
"""

import random
import uuid
from datetime import UTC, datetime, timedelta

CWD = "/home/dev/synthetic-shop"
MODEL = "claude-opus-4-7"
# The system text and tools, which a transcript does not hold. Their first part stays cached for all users.
HEAD_TOKENS = 21_000
SHARED_HEAD_TOKENS = 14_000
RESTORED_TOKENS = 2400
CHARACTERS_A_TOKEN = 2.7
CACHE_SECONDS = 3600

THINGS = ["invoice", "refund", "payment", "order", "coupon", "payout", "ledger", "tax", "credit_note", "currency"]
VERBS = ["load", "validate", "settle", "split", "round", "convert", "reverse", "export", "reconcile", "archive"]
PARTS = ["lines", "total", "fees", "discount", "balance", "deposit", "shipping", "vat"]
FIELDS = ["amount", "currency", "status", "created_at", "customer_id", "reference", "rate", "due_on"]

CENTS = "Amounts stay integer cents everywhere. Never use floats for money, not even in tests."
MIGRATIONS = "Don't touch anything under migrations/, ops runs those by hand."
API = "The v1 API has to keep returning the old field names, the mobile app can't be updated before March."
ROUNDING = "Use banker's rounding for conversions, that's what finance reconciles against."

SUMMARY_OPENING = "This session is being continued from a previous conversation that ran out of context. Summary:\n\n"
FIRST_SUMMARY = f"""1. Request: add partial refunds to the billing package, then credit notes.

2. What the user laid down:
   - "{CENTS}"
   - "{MIGRATIONS}"
   - "{API}"

3. Done so far: a refund can be partial, and is split over the invoice's lines. Coupons are given back pro rata. The
   ledger gets a reversing entry. A credit note is issued for each refund, with its own number series.

4. Next: the user will say what comes after credit notes.
"""
SECOND_SUMMARY = f"""1. Request: support a second currency in billing, from the price list to the payout.

2. What the user laid down:
   - "{ROUNDING}"

3. Done so far: orders and invoices carry a currency and the rate of their day. Payouts are grouped by currency. The tax
   report converts at the rate of the invoice. The tests pass.

4. Next: tidy the export, and prepare the pull request.
"""


class Project:
    """Source files that the agent reads and edits."""

    def __init__(self, rng):
        self.rng = rng
        self.files = {f"billing/{thing}.py": self.module(thing) for thing in THINGS}
        self.files |= {f"tests/test_{thing}.py": self.tests(thing) for thing in THINGS}
        self.files["api/openapi.yaml"] = self.api_description()

    def jobs(self, count):
        return self.rng.sample([(verb, part) for verb in VERBS for part in PARTS], count)

    def module(self, thing):
        name = thing.title().replace("_", "")
        lines = [f'"""{name} records, and what can be done with them."""', "", "from billing.money import Cents", ""]
        for verb, part in self.jobs(self.rng.randint(18, 30)):
            field = self.rng.choice(FIELDS)
            lines += [
                "",
                f"def {verb}_{part}({thing}: {name}, *, dry_run: bool = False) -> Cents:",
                f'    """{verb.title()} the {part} of one {thing.replace("_", " ")}."""',
                f"    if {thing}.{field} is None:",
                f'        raise BillingError(f"{thing} {{{thing}.id}} has no {field}")',
                f"    {part} = sum(entry.cents for entry in {thing}.entries[:{self.rng.randint(20, 990)}])",
                "    if not dry_run:",
                f'        audit.record("{verb}_{part}", {thing}.id, cents={part})',
                f"    return Cents({part})",
                "",
            ]
        return lines

    def tests(self, thing):
        lines = ["import pytest", "", f"from billing import {thing}", ""]
        for verb, part in self.jobs(self.rng.randint(14, 24)):
            cents = self.rng.randrange(500, 90_000, 5)
            lines += [
                "",
                f"def test_{verb}_{part}(make_{thing}):",
                f"    record = make_{thing}(entries=[{cents}, {cents // 5}])",
                f"    assert {thing}.{verb}_{part}(record, dry_run=True) == {cents + cents // 5}",
                "",
            ]
        return lines

    def api_description(self):
        lines = ["openapi: 3.1.0", "paths:"]
        for thing in THINGS:
            for verb in VERBS[:6]:
                lines += [f"  /v1/{thing}s/{{id}}/{verb}:", "    post:", f"      summary: {verb.title()} a {thing}"]
                lines += ["      parameters:"]
                lines += [f"        - {{name: {field}, in: query, schema: {{type: string}}}}" for field in FIELDS]
        return lines

    def numbered(self, path, first=0, count=None):
        lines = list(enumerate(self.files[path], 1))[first : count and first + count]
        return "\n".join(f"{number}\t{text}" for number, text in lines)

    def test_names(self, thing):
        return [text[4:].partition("(")[0] for text in self.files[f"tests/test_{thing}.py"] if text.startswith("def ")]

    def change(self, path):
        """Rewrites one line, and returns its number and both versions."""
        lines = self.files[path]
        at = self.rng.choice([at for at, text in enumerate(lines) if "entries" in text and lines.count(text) == 1])
        old = lines[at]
        statement = old.partition("  #")[0]
        if "sum(" in statement:
            condition = self.rng.choice(["not entry.voided", "entry.is_settled", "entry.cents > 0", "not entry.is_fee"])
            statement = statement.partition("]")[0] + f"] if {condition})"
        lines[at] = f"{statement}  # see BILL-{self.rng.randint(100, 999)}"
        return at, old, lines[at]


class Session:
    """Writes rows as Claude Code does, with the usage that Anthropic's cache would report."""

    def __init__(self):
        self.rng = random.Random(5)
        self.project = Project(self.rng)
        self.rows = []
        self.id = self.new_id()
        self.now = self.last_call = datetime(2026, 9, 1, 11, 20, tzinfo=UTC)
        self.window = HEAD_TOKENS
        self.cached = SHARED_HEAD_TOKENS
        self.held = set()

    def new_id(self):
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def row(self, kind, **fields):
        parent = self.rows[-1]["uuid"] if self.rows else None
        stamp = self.now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        common = {"parentUuid": parent, "type": kind, "uuid": self.new_id(), "timestamp": stamp}
        self.rows.append(common | {"cwd": CWD, "sessionId": self.id} | fields)

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def grow(self, text):
        tokens = round(len(text) / CHARACTERS_A_TOKEN) + 8
        self.window += tokens
        return tokens

    def say(self, words, **fields):
        self.wait(seconds=self.rng.randint(40, 200))
        self.row("user", message={"role": "user", "content": words}, **fields)
        self.grow(words)

    def reply(self, *parts, thinking=0):
        if (self.now - self.last_call).total_seconds() > CACHE_SECONDS:
            self.cached = SHARED_HEAD_TOKENS
        self.last_call = self.now
        written = self.window - 1 - self.cached
        usage = {
            "input_tokens": 1,
            "cache_read_input_tokens": self.cached,
            "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_1h_input_tokens": written, "ephemeral_5m_input_tokens": 0},
        }
        self.cached = self.window - 1
        usage["output_tokens"] = thinking + sum(self.grow(part.get("text") or str(part["input"])) for part in parts)
        self.wait(seconds=self.rng.uniform(3, 9) + written / 20_000 + usage["output_tokens"] / 50)
        if thinking:
            # A transcript holds only the signature, whose length follows that of the thoughts.
            parts = ({"type": "thinking", "thinking": "", "signature": "synthetic" * (thinking // 3)}, *parts)
            self.window += thinking
        message = {"id": f"msg_{self.rng.getrandbits(80):020x}", "role": "assistant", "model": MODEL}
        for part in parts:
            self.row("assistant", message=message | {"content": [part], "usage": usage})

    def answer(self, words):
        self.reply({"type": "text", "text": words})

    def use(self, tool, output, remark=None, **given):
        call = {"type": "tool_use", "id": f"toolu_{self.rng.getrandbits(80):020x}", "name": tool, "input": given}
        if remark:
            self.reply({"type": "text", "text": remark}, call, thinking=self.rng.randint(150, 1100))
        else:
            self.reply(call)
        self.wait(seconds=self.rng.uniform(8, 50) if tool == "Bash" else 0.2)
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        self.row("user", message={"role": "user", "content": [result]})
        self.grow(output)

    def read(self, path, remark=None):
        self.use("Read", self.project.numbered(path), remark, file_path=f"{CWD}/{path}")
        self.held.add(path)

    def read_part(self, path):
        first = self.rng.randrange(len(self.project.files[path]) - 60)
        shown = self.project.numbered(path, first, 60)
        self.use("Read", shown, file_path=f"{CWD}/{path}", offset=first + 1, limit=60)

    def edit(self, path, remark=None):
        if path not in self.held:
            self.read(path)
        _, old, new = self.project.change(path)
        done = f"The file {CWD}/{path} has been updated successfully."
        self.use("Edit", done, remark, file_path=f"{CWD}/{path}", old_string=old, new_string=new)

    def write_helpers(self, thing):
        path = f"billing/{thing}_{self.rng.choice(PARTS)}_{len(self.project.files)}.py"
        content = "\n".join(self.project.module(thing))
        self.project.files[path] = content.split("\n")
        created = f"File created successfully at: {CWD}/{path}"
        self.use("Write", created, "This belongs in a module of its own.", file_path=f"{CWD}/{path}", content=content)

    def attach_instructions(self):
        content = "# Shop\n\n" + "\n".join(f"- `billing/{thing}.py` owns all {thing} records." for thing in THINGS)
        self.row(
            "attachment",
            attachment={"type": "nested_memory", "path": f"{CWD}/CLAUDE.md", "content": {"content": content}},
        )
        self.grow(content)

    def search(self):
        word = f"{self.rng.choice(VERBS)}_{self.rng.choice(PARTS)}"
        files = self.project.files.items()
        hits = [f"{path}:{at}:{text}" for path, lines in files for at, text in enumerate(lines, 1) if word in text]
        self.use("Grep", "\n".join(hits) or "No matches found", pattern=word)

    def run_tests(self, things, remark=None):
        names = [f"tests/test_{thing}.py::{name}" for thing in things for name in self.project.test_names(thing)]
        lines = [f"{name} PASSED [{100 * at // len(names):>3}%]" for at, name in enumerate(names, 1)]
        lines.append(f"===== {len(names)} passed in {self.rng.uniform(2, 40):.2f}s =====")
        files = "" if things is THINGS else " " + " ".join(f"tests/test_{thing}.py" for thing in things)
        self.use("Bash", "\n".join(lines), remark, command=f"pytest -v{files}")

    def work(self, things, rounds):
        for _ in range(rounds):
            thing = self.rng.choice(things)
            self.search()
            self.edit(f"billing/{thing}.py", f"The {thing.replace('_', ' ')} sums must skip these entries too.")
            if self.rng.random() < 0.3:
                self.write_helpers(thing)
            if self.rng.random() < 0.5:
                self.read_part(f"billing/{self.rng.choice(things)}.py")
            if self.rng.random() < 0.6:
                self.edit(f"tests/test_{thing}.py")
            if self.rng.random() < 0.4:
                self.run_tests(THINGS, "Now the whole suite, to be safe.")
            else:
                self.run_tests([thing])

    def person_edits(self, path):
        at, _, _ = self.project.change(path)
        snippet = self.project.numbered(path, at - 2, 5)
        self.row("attachment", attachment={"type": "edited_text_file", "filename": f"{CWD}/{path}", "snippet": snippet})
        self.grow(snippet)

    def compact(self, summary):
        self.wait(minutes=2)
        metadata = {"trigger": "manual", "preTokens": self.window}
        self.row("system", parentUuid=None, subtype="compact_boundary", compactMetadata=metadata)
        self.window = HEAD_TOKENS + RESTORED_TOKENS
        self.cached = HEAD_TOKENS
        self.held.clear()
        files = [f"billing/{thing}.py" for thing in THINGS]
        touched = [f"   - {path}: {', '.join(map('_'.join, self.project.jobs(9)))}" for path in files]
        self.say(f"{SUMMARY_OPENING}{summary}\n5. Files and functions:\n" + "\n".join(touched), isCompactSummary=True)
        self.attach_instructions()


def coding_session():
    session = Session()
    session.say("Add partial refunds to the billing service")
    session.attach_instructions()
    session.read("api/openapi.yaml", "I'll start with the API, then the code behind it.")
    for thing in THINGS[:4]:
        session.read(f"billing/{thing}.py")
    session.answer("A refund is all or nothing today. I would split it over the invoice's lines. Shall I go ahead?")
    session.say(f"yes. {CENTS}")
    session.work(["refund", "invoice", "payment"], 9)
    session.answer("Partial refunds work. They would be easier to query with a new column.")
    session.say(MIGRATIONS)
    session.work(["refund", "ledger", "coupon"], 9)
    session.answer("Done without a schema change: the ledger gets a reversing entry.")
    session.wait(minutes=80)
    session.say(f"now credit notes. {API}")
    session.read("api/openapi.yaml", "Let me check which fields v1 exposes.")
    session.work(["credit_note", "invoice", "tax", "order"], 16)
    session.answer("Each refund now issues a credit note, and v1 answers as before.")
    session.compact(FIRST_SUMMARY)

    session.say("next big one: we start selling in Swiss francs, so billing needs a second currency")
    session.read("api/openapi.yaml")
    session.work(["currency", "order", "invoice"], 12)
    session.answer("Orders and invoices carry a currency. How should a conversion be rounded?")
    session.say(ROUNDING)
    session.work(["currency", "payout", "tax"], 14)
    session.answer("Conversions round half to even, and payouts are grouped by currency.")
    session.now = datetime(2026, 9, 2, 8, 40, tzinfo=UTC)
    session.say("morning. can you finish the tax report?")
    session.work(["tax", "ledger", "payment"], 10)
    session.answer("The tax report converts at the rate of each invoice.")
    session.compact(SECOND_SUMMARY)

    session.say("tidy up the export")
    session.read("billing/currency.py")
    session.work(["ledger", "payout"], 5)
    session.answer("The export has one row for each entry, in both currencies.")
    session.wait(minutes=12)
    session.say("ok, get the PR ready")
    session.person_edits("billing/currency.py")
    session.work(["invoice", "refund"], 4)
    session.answer("The branch is ready. I also added a migration for the rate column, as a float.")
    return session.rows
