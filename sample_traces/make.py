"""Writes the synthetic sample traces. Nothing in them was sent to a model.

Run `python sample_traces/make.py [FOLDER]`. Usage figures follow Anthropic's cache rules at 3.6 characters a token.
"""

import gzip
import json
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from coding_session import coding_session

START = datetime(2026, 9, 1, 9, 0, tzinfo=UTC)
MODEL = "claude-sonnet-4-5"
MARK = {"cache_control": {"type": "ephemeral"}}
PRODUCTS = ["trail shoes", "rain shell", "camp stove", "down jacket", "head torch", "day pack", "tent", "water filter"]
REGIONS = ["Germany", "France", "Spain", "Italy", "Sweden", "Poland", "Ireland", "Austria"]


def tokens(value):
    return round(len(value if isinstance(value, str) else json.dumps(value)) / 3.6)


def write(path, records):
    lines = [json.dumps({"synthetic": True, **record}, separators=(",", ":")) for record in records]
    content = ("\n".join(lines) + "\n").encode()
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def support_policy(rng):
    clauses = [
        f"- {product.capitalize()} sent to {region}: returns within {rng.choice([14, 30, 60])} days, "
        f"a {rng.choice([1, 2, 3])}-year warranty, and a prepaid label for orders above "
        f"{rng.choice([40, 60, 90])} euros."
        for product in PRODUCTS
        for region in REGIONS
    ]
    return "\n".join(["Look the order up before answering, and quote the clause that applies.", "", *clauses])


def support_tools():
    described = {
        "lookup_order": "Fetch an order with its items, payment and delivery history.",
        "track_parcel": "Fetch the carrier's latest scans for an order's parcel.",
    }
    schema = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
    return [{"name": name, "description": text, "input_schema": schema} for name, text in described.items()]


def support_log(with_clock):
    """A support agent's request log. With the clock in its system prompt, the cache never hits."""
    rng = random.Random(1)
    policy, tools = support_policy(rng), support_tools()
    messages, now, cached = [], START, 0
    for step in range(24):
        order, product, region = f"A-{7310 + step // 2}", PRODUCTS[step // 2 % 8], REGIONS[step // 2 * 3 % 8]
        tool = tools[step // 2 % 2]["name"]
        if step % 2 == 0:
            asked = f"Order {order}: the customer in {region} asks whether the {product} can still be returned."
            messages.append({"role": "user", "content": [{"type": "text", "text": asked}]})
            reply = [{"type": "tool_use", "id": f"toolu_{step:02}", "name": tool, "input": {"order": order}}]
        else:
            events = ["paid", "picked", "packed", "handed to carrier", "in transit", "out for delivery", "delivered"]
            history = [
                {
                    "day": f"2026-08-{10 + day}",
                    "event": event,
                    "depot": f"{rng.choice(REGIONS)}-{rng.randrange(10, 99)}",
                }
                for day, event in enumerate(events)
            ]
            found = json.dumps({"order": order, "item": product, "euros": rng.randrange(30, 300), "history": history})
            result = {"type": "tool_result", "tool_use_id": f"toolu_{step - 1:02}", "content": found}
            messages.append({"role": "user", "content": [result]})
            said = f"The {product} in order {order} arrived on 16 August. I have quoted the return clause for {region}."
            reply = [{"type": "text", "text": said}]
        now += timedelta(seconds=rng.randrange(6, 40))
        clock = f"Current time: {now:%Y-%m-%d %H:%M:%S} UTC\n" * with_clock
        system = f"You are the support agent of an outdoor shop.\n{clock}{policy}"
        last = {**messages[-1], "content": [messages[-1]["content"][0] | MARK]}
        total = tokens(tools) + tokens(system) + sum(tokens(message["content"]) for message in messages)
        read = 0 if with_clock else cached
        cached = total - 3
        usage = {"input_tokens": 3, "cache_read_input_tokens": read, "cache_creation_input_tokens": cached - read}
        yield {
            "timestamp": now.isoformat(),
            "url": "https://api.anthropic.com/v1/messages",
            "first_byte_ms": round(380 + (total - read) * 0.21 + rng.randrange(60)),
            "request": {
                "model": MODEL,
                "max_tokens": 1024,
                "tools": tools,
                "system": [{"type": "text", "text": system, **MARK}],
                "messages": [*messages[:-1], last],
            },
            "response": {"id": f"msg_{step:02}", "content": reply, "usage": usage | {"output_tokens": tokens(reply)}},
        }
        messages.append({"role": "assistant", "content": reply})


class OwnFormat:
    """Turns in the inspector's own format, each block written once and repeated by id."""

    def __init__(self, budget):
        self.budget, self.seen, self.previous = budget, {}, []

    def turn(self, moment, blocks, answer, **extra):
        shared = 0
        for old, new in zip(self.previous, blocks, strict=False):
            if old["text"] != new["text"]:
                break
            shared += tokens(new["text"])
        total, read = sum(tokens(block["text"]) for block in blocks), shared if shared >= 1024 else 0
        written = [{"id": block["id"]} if self.seen.get(block["id"]) == block else block for block in blocks]
        self.seen |= {block["id"]: block for block in blocks}
        self.previous = list(blocks)
        usage = {"input": total, "cache_read": read, "cache_write": total - read, "output": tokens(answer)}
        head = {"v": 1, "timestamp": moment.isoformat(), "model": MODEL, "budget": self.budget, "reserve": 1000}
        return {**head, "blocks": written, **extra, "answer": answer, "usage": usage}


def reference_page(topic, function, rng):
    fields = "\n".join(
        f"- `{name}`: {kind}. Defaults to the account's setting; rejected with code "
        f"{rng.randrange(4000, 4100)} if invalid."
        for name, kind in [("amount", "minor units"), ("currency", "ISO 4217"), ("customer", "an id"), ("note", "text")]
    )
    return f"# {topic.capitalize()}\nCall `{function}(...)` for {topic}.\n{fields}\nCalls are idempotent for 24 hours."


def docs_assistant():
    """A documentation assistant that keeps a page past its lifetime, and an old version beside the new one."""
    rng, log = random.Random(2), OwnFormat(12_000)
    codes = [
        f"Error {4000 + n}: the {PRODUCTS[n % 8]} catalogue rejects region {REGIONS[n * 5 % 8]}." for n in range(70)
    ]
    rules = "Answer questions about the Acme Pay SDK from the pages given, and cite them.\n" + "\n".join(codes)
    blocks = [{"id": "rules", "lane": "system", "text": rules, "stable": True}]
    pages = {
        0: ("charges-v7", "charges", "create_charge", {"version": "7"}),
        2: ("fees", "fees", "list_fees", {"ttl": 900, "refreshed_by": "the pricing job"}),
        4: ("refunds", "refunds", "issue_refund", {"version": "3"}),
        6: ("webhooks", "webhooks", "verify_signature", {"ttl": 86400}),
        8: ("charges-v8", "charges", "create_payment", {"version": "8", "refreshed_by": "the docs indexer"}),
        11: ("payouts", "payouts", "schedule_payout", {"ttl": 86400}),
    }
    cases = ["from a web shop", "in a second currency", "for a subscription", "from a batch job", "in the sandbox"]
    for step in range(16):
        now = START + timedelta(seconds=150 * step)
        if step in pages:
            name, topic, function, condition = pages[step]
            source = {"uri": f"docs/{topic}", "fetched_at": now.isoformat(), **condition}
            blocks.append(
                {"id": name, "lane": "retrieval", "text": reference_page(topic, function, rng), "source": source}
            )
        name, topic, function, _ = pages[0 if step in (10, 13) else max(at for at in pages if at <= step)]
        question = {"id": f"q{step + 1}", "lane": "task", "text": f"How do I handle {topic} {cases[step % 5]}?"}
        answer = f"Call `{function}(...)` {cases[step % 5]}, with an amount and a currency [{name}]."
        yield log.turn(now, [*blocks, question], answer)
        blocks += [question | {"lane": "history"}, {"id": f"a{step + 1}", "lane": "history", "text": answer}]


def long_task():
    """A coding agent whose compaction keeps one agreed decision and forgets the other."""
    rng, log = random.Random(3), OwnFormat(24_000)
    conventions = [
        f"Module {n}: tests live beside the code, and the {REGIONS[n % 8]} locale has its own." for n in range(60)
    ]
    head = [
        {
            "id": "rules",
            "lane": "system",
            "text": "You maintain a billing service.\n" + "\n".join(conventions),
            "stable": True,
        }
    ]
    said = {
        0: "Let's plan the new invoice ledger.",
        1: "Decision: we will use PostgreSQL 16, not MySQL, for the ledger. Never store money as floats.",
        22: "Now write the migration that creates the ledger tables.",
    }
    modules = ["invoice", "tax", "export", "payment", "customer", "refund", "report"]
    blocks = []
    for step in range(30):
        extra, module = {}, modules[step % 7]
        if step == 19:
            summary = (
                "Summary of the conversation so far: the invoice ledger is planned and the billing "
                "modules are reviewed. "
                "Money is never stored as floats, only as integer cents. "
                + " ".join(
                    f"The {name} module passes its tests once rounding moves into one helper, and its "
                    "fixtures are current."
                    for name in modules
                )
            )
            extra["evicted"] = [{"id": block["id"], "reason": "compacted"} for block in blocks[:-1]]
            blocks = [{"id": "summary", "lane": "history", "text": summary}, blocks[-1]]
        question = {
            "id": f"q{step + 1}",
            "lane": "task",
            "text": said.get(step, f"Step {step + 1}: run the {module} tests and fix what fails."),
        }
        answer = (
            "Here is the MySQL migration, with InnoDB tables."
            if step == 22
            else f"Step {step + 1} is done; {module} passes."
        )
        run = []
        if step not in said:
            lines = [
                f"tests/test_{module}.py::test_case_{step}_{n} PASSED in {rng.randrange(3, 900)} ms"
                for n in range(rng.randrange(45, 90))
            ]
            run = [
                {
                    "id": f"run-{step + 1}",
                    "lane": "history",
                    "text": f"pytest tests/test_{module}.py -v",
                    "call_id": f"c{step}",
                },
                {"id": f"log-{step + 1}", "lane": "tool_output", "text": "\n".join(lines), "call_id": f"c{step}"},
            ]
        yield log.turn(START + timedelta(seconds=70 * step), [*head, *blocks, question, *run], answer, **extra)
        blocks += [question | {"lane": "history"}, *run, {"id": f"a{step + 1}", "lane": "history", "text": answer}]


def small_chat():
    """A chat that keeps its last eight exchanges, and is small enough for a local model. One page is out of date."""
    system = {"role": "system", "content": "You are the assistant of an outdoor shop. Answer in one short sentence."}
    pages = {
        "help/delivery.md": "Parcels leave the warehouse every weekday and arrive within four days.",
        "help/payment.md": "We take cards and bank transfers. Invoices are sent by email.",
        "help/repairs.md": "Our workshop mends zips, poles and seams. Ask for a quote first.",
        "help/hours-2019.md": "The telephone help line closes at 4 pm.",
        "help/sizes.md": "Shoes run small, so order half a size up. Jackets are true to size.",
        "help/gift-cards.md": "Gift cards never expire and can be used in the shop or online.",
        "help/rentals.md": "Tents and stoves can be rented by the week against a deposit.",
        "help/contact.md": "Write to us through the form, or call the telephone help line.",
    }
    messages = []
    for step in range(16):
        product, region = PRODUCTS[step % 8], REGIONS[step * 3 % 8]
        asked = f"I am planning a hike in {region} and need a {product}. Is it in stock, and is it good in bad weather?"
        if step == 1:
            asked = f"My customer number is 48213. {asked}"
        if step == 15:
            found = "\n".join(f'<document source="{path}">{words}</document>' for path, words in pages.items())
            asked = f"<documents>\n{found}\n</documents>\n\nHow do I reach you?"
        messages.append({"role": "user", "content": asked})
        yield {"request": {"model": "small", "messages": [system, *messages[-15:]]}}
        answer = f"Yes, the {product} is in stock, and customers who walked in {region} liked it in wind and rain."
        messages.append({"role": "assistant", "content": answer})


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    write(folder / "coding-session.jsonl.gz", coding_session())
    write(folder / "r1-low-cache-hit-rate.jsonl", support_log(with_clock=True))
    write(folder / "r2-stale-answers.jsonl", docs_assistant())
    write(folder / "r3-lost-decisions.jsonl", long_task())
    write(folder / "healthy.jsonl", support_log(with_clock=False))
    write(folder / "small-chat.jsonl", small_chat())
