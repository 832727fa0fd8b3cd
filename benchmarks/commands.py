"""Times whole commands beside a bare parse and the peers: `python -m benchmarks.commands [--no-peers] [--large]`.

Peers are installed in a scratch venv. Every command runs with an empty HOME, once cold and then five times.
"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import inspector
from benchmarks.generate import SHAPES, generate

PEERS = ("promptcachelint==0.1.0", "ctxlens-cli==0.1.1")
BARE = "import sys, orjson\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
print(time.perf_counter() - started, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), status)
"""


def compile_package():
    """As an install does. With PYTHONDONTWRITEBYTECODE set, a checkout would else be compiled in every run."""
    compileall.compile_dir(Path(inspector.__file__).parent, quiet=1)


def measure(*command, runs=5):
    """Seconds on the first run, and the median seconds and megabytes of the rest."""
    with tempfile.TemporaryDirectory() as home:
        settings = os.environ | {"HOME": home, "XDG_CACHE_HOME": home}
        arguments = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
        results = [subprocess.check_output(arguments, env=settings).split() for _ in range(runs + 1)]
    if any(int(result[2]) for result in results):
        raise SystemExit(f"{command} failed")
    return float(results[0][0]), *(statistics.median(float(result[at]) for result in results[1:]) for at in (0, 1))


def report(path, runs=5):
    return measure(Path(sys.executable).with_name("inspector"), "report", path, "--json", runs=runs)


def for_promptcachelint(path):
    converted = path.with_suffix(".peer.jsonl")
    with path.open() as lines, converted.open("w") as out:
        for record in map(json.loads, lines):
            usage, body = record["response"]["usage"], record["request"]
            counts = {
                "cache_read": usage["cache_read_input_tokens"],
                "cache_write": usage["cache_creation_input_tokens"],
            }
            counts |= {name: usage[name] for name in ("input_tokens", "output_tokens")}
            at = datetime.fromisoformat(record["timestamp"]).timestamp()
            head = {"provider": "anthropic", "id": record["response"]["id"], "at": at, "model": body["model"]}
            print(json.dumps(head | {"usage": counts, "body": body}, separators=(",", ":")), file=out)
    return converted


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def against_peers(folder, seed, with_peers):
    tools = folder / "peers" / "bin"
    if with_peers:
        subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
        subprocess.run([tools / "pip", "install", "-q", *PEERS], check=True, capture_output=True)
    row("Input", "Command", "Seconds", "MB", "Time against ours", "First run")
    row(*["---"] * 6)
    for shape in ("requests", "transcript"):
        path = generate(shape, folder / f"{shape}.jsonl", seed=seed)
        commands = {
            "bare orjson loop": [sys.executable, "-c", BARE, path],
            "rebuilding alone": [sys.executable, "-m", "benchmarks.rebuild", path],
        }
        if with_peers and shape == "requests":
            commands["promptcachelint"] = [tools / "promptcachelint", "report", for_promptcachelint(path)]
        elif with_peers:
            commands["ctxlens"] = [tools / "ctxlens", "analyze", path, "--json"]
        results = {"inspector": report(path)} | {name: measure(*command, runs=3) for name, command in commands.items()}
        for name, (first, seconds, megabytes) in results.items():
            ratio = f"{seconds / results['inspector'][1]:.2f}x"
            row(
                f"{shape}, {path.stat().st_size / 1e6:.0f} MB",
                name,
                f"{seconds:.2f}",
                f"{megabytes:.0f}",
                ratio,
                f"{first:.2f}",
            )


def growth(folder, seed, shapes, factor):
    print()
    row("Shape", "File MB", "Seconds", "Memory MB", "File grew", "Time grew")
    row(*["---"] * 6)
    for shape in shapes:
        sizes, results = [], []
        for scale in (1, factor):
            path = generate(shape, folder / "growth.jsonl", scale, seed)
            sizes.append(path.stat().st_size / 1e6)
            results.append(report(path, runs=3))
        seconds, memory = ([result[at] for result in results] for at in (1, 2))
        pairs = (
            "{:.0f} → {:.0f}".format(*sizes),
            "{:.2f} → {:.2f}".format(*seconds),
            "{:.0f} → {:.0f}".format(*memory),
        )
        row(shape, *pairs, f"{sizes[1] / sizes[0]:.1f}x", f"{seconds[1] / seconds[0]:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--large", action="store_true", help="also time ten times the size, and the hard shapes")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 1000)
    given = parser.parse_args()
    compile_package()
    print(f"seed {given.seed}\n")
    with tempfile.TemporaryDirectory() as scratch:
        against_peers(Path(scratch), given.seed, not given.no_peers)
        if given.large:
            growth(Path(scratch), given.seed, list(SHAPES)[:2], 10)
            growth(Path(scratch), given.seed, list(SHAPES)[2:], 4)
