"""The CPU time of `inspector.fit` on 200 messages, halved, as it is called turn after turn."""

import statistics
import time

import inspector

RUNS = 50


def conversation(model):
    messages = [{"role": "system", "content": "Answer from the order book. " * 40}]
    for turn in range(50):
        call = {"id": f"c{turn}", "type": "function", "function": {"name": "look_up", "arguments": f'{{"id":{turn}}}'}}
        messages += [
            {"role": "user", "content": f"Where is order {turn}? " * 10},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": f"Order {turn} left the depot. " * 60},
            {"role": "assistant", "content": f"Order {turn} is on its way. " * 15},
        ]
    return {"model": model, "messages": messages[:200]}


def main():
    for model in ("gpt-4o", "llama-3"):
        request = conversation(model)
        budget = inspector.fit(request, 10**6).tokens // 2
        for policy in ("priority", "clear-tool-results", "compact"):
            times = []
            for _ in range(RUNS):
                start = time.process_time()
                inspector.fit(request, budget, policy=policy, summarize=lambda messages: "Orders were looked up.")
                times.append(time.process_time() - start)
            print(f"{model:8} {policy:20} {statistics.median(times) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
