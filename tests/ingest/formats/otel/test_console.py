"""The console exporter writes to the same output as the program."""

import json
from pathlib import Path

import pytest

import inspector
from tests.ingest.formats.otel.flat import seen
from tests.traces import genai

FIRST = json.dumps(seen("a", 0, 1, genai("One?")), indent=4)
SECOND = json.dumps(seen("b", 2, 3, genai("One?", "Yes.", "Two?")), indent=4)


def loaded(*lines):
    Path("output").write_text("\n".join(lines) + "\n")
    return inspector.load("output")


@pytest.mark.parametrize("printed", ["Bot: Yes.", "[INFO] starting", "  - a point,", "Use {name} here."])
def test_the_programs_own_lines_hide_nothing(printed):
    trace = loaded(printed, FIRST, printed, SECOND, '{"resource_metrics": []}')
    assert (len(trace.turns), trace.to_dict()["skipped"]) == (2, [])


@pytest.mark.parametrize("damaged", [FIRST[40:], FIRST[:40], f"You: {FIRST}", "\0" * 9])
def test_a_damaged_span_is_still_listed(damaged):
    assert loaded(SECOND, damaged, SECOND).to_dict()["skipped"]
