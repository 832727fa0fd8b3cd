"""How well the cache model predicts and explains: `python -m benchmarks.cache_accuracy FOLDER...`.

A prediction is right if it is within 2% of the prompt. The naive rule beside it is the previous turn's read plus write,
or its whole prompt where writes are not reported. The last column is the share of the lost dollars that has no cause.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import inspector
from inspector.ingest.discovery import find_sessions

TOLERANCE = 0.02
CLIENTS = {"claude-code": "Claude Code", "codex": "Codex", "pi": "pi", "otel": "OpenTelemetry"}
APIS = {
    "anthropic": "Anthropic request logs",
    "bedrock-converse": "Bedrock",
    "gemini": "Gemini",
    "llama.cpp": "llama.cpp",
}


@dataclass
class Score:
    turns: int = 0
    predicted: int = 0
    naive: int = 0
    lost_usd: float = 0
    unexplained_usd: float = 0

    def add(self, verdict):
        turn = verdict.turn
        self.turns += 1
        self.predicted += abs(verdict.prediction.read - verdict.reported) <= TOLERANCE * turn.tokens
        self.naive += abs(naive_read(turn.parent) - verdict.reported) <= TOLERANCE * turn.tokens
        self.lost_usd += verdict.lost_usd or 0
        if verdict.cause == "unexplained":
            self.unexplained_usd += verdict.lost_usd or 0

    def cells(self):
        return [
            f"{self.turns:,}",
            f"{self.predicted / self.turns:.1%}",
            f"{self.naive / self.turns:.1%}",
            f"${self.lost_usd:.2f}",
            f"{self.unexplained_usd / self.lost_usd:.1%}" if self.lost_usd else "",
        ]


def naive_read(before):
    usage = before.usage
    if usage and usage.cache_write:
        return (usage.cache_read or 0) + usage.cache_write
    return before.tokens


def reports(folder):
    for session in find_sessions(folder):
        if "paired" in session.path.parts:
            continue  # Their usage figures come from a mock server.
        try:
            yield inspector.load(session.path).report
        except inspector.InspectorError:
            continue  # A format that is not read.


def scores(*folders):
    found = defaultdict(Score)
    for folder in folders:
        for report in reports(folder):
            for verdict in map(report.verdict, report.turns):
                turn = verdict.turn
                if turn.parent and verdict.reported is not None:
                    group = CLIENTS.get(report.trace.facts.format) or APIS.get(turn.api, "OpenAI request logs")
                    found[group].add(verdict)
    return found


if __name__ == "__main__":
    print("| Traces | Turns | Predicted | Naive rule | Lost to misses | Unexplained |\n|---|---|---|---|---|---|")
    for group, score in sorted(scores(*map(Path, sys.argv[1:])).items(), key=lambda item: -item[1].turns):
        print(f"| {' | '.join([group, *score.cells()])} |")
