"""The CPU time of `inspector.fit` on 200 messages, halved, turn after turn and with every message new."""

import statistics
import time

import inspector

RUNS = 50
TURNS = 100 + RUNS


def with_tools(turn):
    call = {"id": f"c{turn}", "type": "function", "function": {"name": "look_up", "arguments": f'{{"id":{turn}}}'}}
    return [
        {"role": "user", "content": f"Where is order {turn}? " * 10},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": f"c{turn}", "content": f"Order {turn} left the depot. " * 60},
        {"role": "assistant", "content": f"Order {turn} is on its way. " * 15},
    ]


def with_chunks(turn):
    chunks = "".join(f"Source: kb/{turn}-{at}.md\n{f'Rule {turn} applies to orders. ' * 20}\n\n" for at in range(3))
    return [
        {"role": "user", "content": f"Context:\n{chunks}Question: Which rule is for order {turn}?"},
        {"role": "assistant", "content": f"Rule {turn} is. " * 15},
    ]


def requests(exchange, salt):
    """Each has one exchange that the last one lacked."""
    exchanges = [exchange(salt + turn) for turn in range(TURNS)]
    for start in range(RUNS):
        messages = [message for each in exchanges[start:] for message in each][:199]
        yield {"model": "gpt-4o", "messages": [{"role": "system", "content": "Answer briefly. " * 80}, *messages]}


def summarize(messages):
    return "Orders were looked up."


def median_ms(bodies, budget, policy):
    times = []
    for request in bodies:
        start = time.process_time()
        inspector.fit(request, budget, policy=policy, summarize=summarize)
        times.append((time.process_time() - start) * 1000)
    return statistics.median(times)


def main():
    for exchange in (with_tools, with_chunks):
        budget = inspector.fit(next(requests(exchange, 0)), 10**6).tokens // 2
        for number, policy in enumerate(("priority", "clear-tool-results", "compact"), 1):
            salts = [(number * (RUNS + 1) + run) * TURNS for run in range(RUNS + 1)]
            in_turn = median_ms(requests(exchange, salts[0]), budget, policy)
            all_new = median_ms((next(requests(exchange, salt)) for salt in salts[1:]), budget, policy)
            print(f"{exchange.__name__:12} {policy:20} {in_turn:.1f} ms turn after turn, {all_new:.1f} ms all new")


if __name__ == "__main__":
    main()
