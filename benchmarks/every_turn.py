"""Times `hook` and `status` beside a bare interpreter: `python -m benchmarks.every_turn`.

Each figure is the median CPU time of seven runs. A "first" run has nothing saved about its session.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.commands import row
from benchmarks.generate import generate

INSPECTOR = [sys.executable, "-c", "from inspector.cli.entry import console_script; console_script()"]
EVENTS = {
    "after a compaction": {"hook_event_name": "SessionStart", "source": "compact"},
    "at a prompt": {"hook_event_name": "UserPromptSubmit"},
    "after a tool": {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}},
}


def cpu_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def milliseconds(command, payload=None, before=None):
    times = []
    for _ in range(7):
        if before:
            before()
        started = cpu_seconds()
        subprocess.run(command, input=json.dumps(payload).encode(), stdout=subprocess.DEVNULL, check=True)
        times.append(cpu_seconds() - started)
    return statistics.median(times) * 1000


def time_all(path, state, bare):
    payload = {"transcript_path": str(path), "cwd": str(path.parent)}

    def wait_for_analysis():
        while any(state.glob("*.lock")):
            time.sleep(0.05)

    def forget():
        wait_for_analysis()
        shutil.rmtree(state, ignore_errors=True)

    def grow():
        wait_for_analysis()
        with path.open("a") as file:
            file.write("\n")

    results = {
        "status, first": milliseconds([*INSPECTOR, "status"], payload, forget),
        "status": milliseconds([*INSPECTOR, "status"], payload, grow),
    }
    for name, event in EVENTS.items():
        results[f"hook {name}"] = milliseconds([*INSPECTOR, "hook"], payload | event, grow)
    for name, taken in results.items():
        row(f"{path.stat().st_size / 1e6:.1f}", name, f"{taken:.0f}", f"{taken / bare:.1f}")


def main():
    bare = milliseconds([sys.executable, "-c", "pass"])
    row("Session MB", "Command", "ms", f"Bare starts ({bare:.1f} ms)")
    row(*["---"] * 4)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"HOME": scratch, "XDG_CACHE_HOME": scratch}
        for scale in (0.01, 0.1, 1):
            path = generate("transcript", Path(scratch, f"{scale}.jsonl"), scale, seed=1)
            time_all(path, Path(scratch, "context-inspector", "companion"), bare)


if __name__ == "__main__":
    main()
