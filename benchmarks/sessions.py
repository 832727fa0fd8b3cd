"""Times `inspector sessions` beside ccusage and codeburn: `python -m benchmarks.sessions FOLDER`.

FOLDER holds `.claude` and `.codex`, as a home does. It is copied once as it is, and once ten times over with new ids.
Every command runs with a scratch HOME, an empty environment and no network, so this needs Linux, `unshare` and npm.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import row
from inspector.cli.process import prepare
from inspector.model.tokens import Tokenizer

PEERS = ("ccusage@20.0.24", "codeburn@0.9.15", "node@22")
SESSION_FOLDERS = (".claude/projects", ".codex/sessions")
REPOSITORY = Path(__file__).parent.parent
INSPECTOR = [sys.executable, "-c", "from inspector.cli.entry import console_script; console_script()"]
# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3)
sys.exit(bool(status))
"""
UUID_END = re.compile(rb"-([0-9a-f]{12})\b")
CALL_ID_START = re.compile(rb'"(?:msg|req)_')
TIMESTAMP = re.compile(rb'(?<="timestamp":")\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d')


class Case(NamedTuple):
    command: list
    cache_to_empty: str | None = None
    grows_a_session: bool = False


def with_new_ids(content, copy):
    """Codex's calls have no ids, so the times move too."""
    if not copy:
        return content
    content = UUID_END.sub(lambda found: b"-%012x" % (int(found[1], 16) ^ copy), content)
    content = CALL_ID_START.sub(rb"\g<0>%d_" % copy, content)
    shift = timedelta(seconds=copy)
    return TIMESTAMP.sub(
        lambda found: (datetime.fromisoformat(found[0].decode()) + shift).isoformat().encode(), content
    )


def make_home(source, home, copies):
    for path in (path for folder in SESSION_FOLDERS for path in (source / folder).rglob("*.jsonl")):
        content = path.read_bytes()
        for copy in range(copies):
            target = home / os.fsdecode(with_new_ids(os.fsencode(path.relative_to(source)), copy))
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(with_new_ids(content, copy))


def run_in(home, peers, command):
    settings = {
        "HOME": home,
        "PATH": f"{peers}/node_modules/.bin:/usr/bin:/bin",
        "PYTHONPATH": REPOSITORY,
        "TIKTOKEN_CACHE_DIR": os.environ["TIKTOKEN_CACHE_DIR"],
    }
    isolated = ["unshare", "-rn", "env", "-i", *(f"{name}={value}" for name, value in settings.items())]
    return subprocess.check_output([*isolated, *map(str, command)], cwd=home, stdin=subprocess.DEVNULL)


def measure(home, peers, case):
    """Seconds, CPU seconds of all its processes, and the megabytes of the largest."""
    if case.cache_to_empty:
        shutil.rmtree(home / ".cache" / case.cache_to_empty, ignore_errors=True)
    if case.grows_a_session:
        by_size = sorted(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
        with by_size[len(by_size) // 2].open("a") as middling:
            middling.write("\n")
    return [
        float(figure) for figure in run_in(home, peers, [sys.executable, "-S", "-c", MEASURE, *case.command]).split()
    ]


def compare(home, peers, runs):
    ours = [*INSPECTOR, "sessions"]
    codeburn = ["codeburn", "overview", "--from", "2020-01-01", "--to", date.today()]
    ccusage = ["monthly", "--offline", "--json"]
    [binary] = peers.glob("node_modules/@ccusage/*/bin/ccusage")
    cases = {
        "inspector, first": Case(ours, cache_to_empty="context-inspector"),
        "inspector, again": Case(ours),
        "inspector, one session grown": Case(ours, grows_a_session=True),
        "rebuilding alone": Case([sys.executable, "-m", "benchmarks.rebuild"]),
        "codeburn, first": Case(codeburn, cache_to_empty="codeburn"),
        "codeburn, again": Case(codeburn),
        "ccusage": Case(["ccusage", *ccusage]),
        "ccusage, its binary alone": Case([binary, *ccusage]),
    }
    # In turns, so that a change in the machine's load falls on all alike.
    rounds = [{name: measure(home, peers, case) for name, case in cases.items()} for _ in range(runs)]
    summary = json.loads(run_in(home, peers, [*ours, "--json"]))["summary"]
    theirs = json.loads(run_in(home, peers, ["ccusage", *ccusage]))["totals"]["totalCost"]
    print("\n{sessions} sessions, {turns} calls, ${cost_usd:.2f}".format(**summary), f"(ccusage: ${theirs:.2f})\n")
    row("Command", "Seconds", "CPU seconds", "Largest process MB")
    row(*["---"] * 4)
    for name in cases:
        seconds, cpu, megabytes = map(statistics.median, zip(*(each[name] for each in rounds), strict=True))
        row(name, f"{seconds:.3f}", f"{cpu:.3f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", type=Path, help="a folder in which npm has installed them already")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    given = parser.parse_args()
    # The vocabulary is fetched now, while there is a network.
    prepare()
    Tokenizer("o200k_base")
    with tempfile.TemporaryDirectory() as scratch:
        installed = (given.peers or Path(scratch, "peers")).absolute()
        if not given.peers:
            subprocess.run(["npm", "install", "--prefix", installed, *PEERS], check=True, capture_output=True)
        for count in given.copies:
            copied = Path(scratch, f"home-{count}")
            make_home(given.folder, copied, count)
            compare(copied, installed, given.runs)
