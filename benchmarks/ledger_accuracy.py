"""How well the ledger agrees with labelled compactions.

    python benchmarks/ledger_accuracy.py LABELS.jsonl FOLDER

Each line of LABELS has `file` (under FOLDER), `boundary_line`, and `items` with `line`, `quote` and `fate`. Sessions
are sorted by name and dealt in turn into two halves. Only the first is used to choose the threshold.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import inspector
from inspector.analysis.decisions.fates import ENOUGH_IN_A_SUMMARY
from inspector.analysis.decisions.ledger import Ledger, ThreadLedger
from inspector.analysis.decisions.passages import bare
from inspector.model.turns import Turn

THRESHOLDS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4)

Label = dict[str, Any]


def fates_given(label: Label, turns: list[Turn], threshold: float) -> list[str]:
    """The ledger's fate for each labelled item, or "unlisted"."""
    thread = ThreadLedger(threshold)
    ledger = Ledger(cuts=tuple(filter(None, map(thread.add, turns))))
    after = (cut for cut in ledger.cuts if cut.turn.compacted and (cut.turn.line or 0) > label["boundary_line"])
    cut = next(after, None)
    entries = ledger.listing(cut) if cut else []
    fates = []
    for item in label["items"]:
        quote = bare(item["quote"])
        on_its_line = [entry for entry in entries if entry.said.line == item["line"]]
        same = (entry for entry in on_its_line if quote in bare(entry.said.text) or bare(entry.said.text) in quote)
        fates.append(next((entry.fate for entry in same), "unlisted"))
    return fates


def score(labels: list[Label], turns: dict[str, list[Turn]], threshold: float) -> str:
    labelled: Counter[str] = Counter()
    called_missing: Counter[str] = Counter()
    listed = 0
    for label in labels:
        for item, fate in zip(label["items"], fates_given(label, turns[label["file"]], threshold), strict=True):
            labelled[item["fate"]] += 1
            called_missing[item["fate"]] += fate == "missing"
            listed += fate != "unlisted"
    return (
        f"listed {listed} of {labelled.total()}; called missing: {called_missing['lost']} of {labelled['lost']} lost, "
        f"{called_missing['kept']} of {labelled['kept']} kept"
    )


def main(labels_file: Path, folder: Path) -> None:
    labels = [json.loads(line) for line in labels_file.read_text().splitlines()]
    files = sorted({label["file"] for label in labels}, key=lambda file: Path(file).name)
    turns = {file: list(inspector.load(folder / file, thread="main").turns) for file in files}
    fitting = [label for label in labels if label["file"] in files[::2]]
    held_out = [label for label in labels if label["file"] in files[1::2]]
    for threshold in THRESHOLDS:
        print(f"first half at {threshold:.2f}: {score(fitting, turns, threshold)}")
    print(f"other half at {ENOUGH_IN_A_SUMMARY:.2f}: {score(held_out, turns, ENOUGH_IN_A_SUMMARY)}")
    print(f"both       at {ENOUGH_IN_A_SUMMARY:.2f}: {score(labels, turns, ENOUGH_IN_A_SUMMARY)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
