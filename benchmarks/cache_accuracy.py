"""How often the predicted cache read is within 2% of the prompt: `python -m benchmarks.cache_accuracy FOLDER`.

The naive rule beside it is the previous turn's read plus write, or its whole prompt where writes are not reported.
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


def scores(folder):
    found = defaultdict(Score)
    # The paired recordings' usage figures come from a mock server.
    for path in (each.path for each in find_sessions(folder) if "paired" not in each.path.parts):
        try:
            report = inspector.load(path).report
        except inspector.InspectorError:
            continue  # A format that is not read.
        for turn in report.turns:
            if turn.parent and turn.usage and turn.usage.cache_read is not None:
                before = turn.parent.usage
                naive = (
                    (before.cache_read or 0) + before.cache_write
                    if before and before.cache_write
                    else turn.parent.tokens
                )
                score = found[CLIENTS.get(report.trace.facts.format) or APIS.get(turn.api, "OpenAI request logs")]
                score.turns += 1
                score.predicted += (
                    abs(report.verdict(turn).prediction.read - turn.usage.cache_read) <= TOLERANCE * turn.tokens
                )
                score.naive += abs(naive - turn.usage.cache_read) <= TOLERANCE * turn.tokens
    return found


if __name__ == "__main__":
    print("| Traces | Turns | Predicted | Naive rule |\n|---|---|---|---|")
    for group, score in sorted(scores(Path(sys.argv[1])).items(), key=lambda item: -item[1].turns):
        print(f"| {group} | {score.turns} | {score.predicted / score.turns:.1%} | {score.naive / score.turns:.1%} |")
