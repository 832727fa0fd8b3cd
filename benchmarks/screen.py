"""Times the app to the bytes on a 120x40 pseudo-terminal, on Linux: `python -m benchmarks.screen`.

With the argument `home`, it times only the home screen.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import closing
from itertools import cycle, pairwise
from pathlib import Path

import orjson

from benchmarks.commands import row
from benchmarks.generate import START, generate, stamp
from inspector.session.demos import demo_path
from inspector.tui.actions import VIEW_NAMES

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("turn 1")
Empty().run()
"""
LEFT, RIGHT, DOWN, UP = "\x1b[D", "\x1b[C", "\x1b[B", "\x1b[A"
DAY = 86_400


class Terminal:
    def __init__(self, *arguments):
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        self.started = time.perf_counter()
        command, settings = [sys.executable, *map(str, arguments)], os.environ | {"TERM": "xterm-256color"}
        self._child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=settings)
        os.close(theirs)
        self.lately = b""
        """What has been written since the last key."""

    def _read(self):
        written = os.read(self._ours, 1 << 20)
        self.lately += written
        return written

    def until(self, text, since):
        """Milliseconds until the text is written."""
        seen = b""
        while text.encode() not in seen:
            if time.perf_counter() - since > 60 or not select.select([self._ours], [], [], 60)[0]:
                raise SystemExit(f"the screen never showed {text!r}")
            seen = seen[-200:] + self._read()
        return (time.perf_counter() - since) * 1000

    def settle(self, quiet=0.12):
        """The time of the last byte before the screen goes quiet."""
        last = time.perf_counter()
        while select.select([self._ours], [], [], quiet)[0]:
            self._read()
            last = time.perf_counter()
        return last

    def press(self, keys, until=None):
        self.lately = b""
        started = time.perf_counter()
        os.write(self._ours, keys.encode())
        return self.until(until, started) if until else (self.settle() - started) * 1000

    def used(self):
        """CPU seconds and resident megabytes."""
        fields = Path(f"/proc/{self._child.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(fields[23]) * 4096 / 1e6

    def rest(self):
        """Wait until the work behind the screen, such as the savings, is done."""
        busy = True
        while busy:
            before, _ = self.used()
            self.settle(1)
            busy = self.used()[0] - before > 0.1

    def close(self):
        self._child.kill()
        self._child.wait()
        os.close(self._ours)


def first_frame(*arguments):
    times = []
    for _ in range(6):
        with closing(Terminal(*arguments)) as terminal:
            times.append(terminal.until("turn ", terminal.started))
    return statistics.median(times[1:])


def spread(name, times):
    row(
        name,
        f"median {statistics.median(times):.0f} ms, p95 "
        f"{statistics.quantiles(times, n=20, method='inclusive')[-1]:.0f} ms",
    )


def loaded(path, held_back):
    with closing(Terminal("-m", "inspector", path)) as terminal:
        terminal.until("turn 5000/5000", terminal.started)
        terminal.rest()
        before = terminal.used()
        terminal.settle(20)
        after = terminal.used()
        row("Idle for 20 s", f"{(after[0] - before[0]) / 20:.1%} of a core, memory {after[1] - before[1]:+.1f} MB")
        appends = []
        for number, lines in held_back:
            started = time.perf_counter()
            with path.open("ab") as file:
                file.write(lines)
            appends.append(terminal.until(f"turn {number}/{number}", started))
            terminal.settle(0.2)
        spread("Appended call to screen, at 5,000 turns", appends)
        for number, view in enumerate(VIEW_NAMES, 1):
            times = [terminal.press(str(number))]
            terminal.settle(1)
            keys = [DOWN, UP] * 16 if view == "Cost" else [LEFT, LEFT, DOWN, UP] * 8
            spread(f"Key to repaint, {view}", times + [terminal.press(key) for key in keys])
        searches = []
        for phrase in ("schema of table_600", "words that were never said", "the ledger"):
            terminal.press("/")
            terminal.press(phrase)
            searches.append(terminal.press("\r", until=f"{phrase[:5]}…"))
        row("Search of 5,000 turns, to its band", ", ".join(f"{taken:.0f} ms" for taken in searches))
        terminal.press("\x1b")
        terminal.settle(0.5)
        terminal.press("5")
        previews, runs = [], []
        for thousands in range(140, 60, -10):
            terminal.press("b")
            terminal.press(f"{thousands}k")
            started = time.perf_counter()
            previews.append(terminal.press("\r", until="working"))
            runs.append(terminal.until("What-if    ~", started))
            terminal.settle(0.3)
        spread("A new budget to the first repaint", previews)
        spread("A new budget to the whole what-if", runs)


def write_sessions(folder, count):
    """Short sessions with calls of their own, one every eight minutes, in 40 projects."""
    rows = list(map(orjson.loads, generate("transcript", folder / "short.jsonl", 0.0016).read_bytes().splitlines()))
    now = time.time()
    for number in range(count):
        ended = now - DAY - number * 480
        own = {"cwd": f"/elsewhere/project-{number % 40}"}
        timed = [each | own | {"timestamp": stamp(ended - START - len(rows) + at)} for at, each in enumerate(rows)]
        path = folder / ".claude" / "projects" / f"project-{number % 40}" / f"s{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(orjson.dumps(each) + b"\n" for each in timed).replace(b'"msg_', b'"msg_%d_' % number))
        os.utime(path, (ended, ended))


def home(folder):
    write_sessions(folder, 5000)
    trace, sessions = [], []
    # In turns, so that both meet the same load. The first pair warms the disk's cache.
    for _ in range(10):
        for times, arguments, text in ((trace, [demo_path("r2")], "turn "), (sessions, [], "5,000 sessions")):
            with closing(Terminal("-m", "inspector", *arguments)) as terminal:
                times.append(terminal.until(text, terminal.started))
    one, many = statistics.median(trace[1:]), statistics.median(sessions[1:])
    row("First frame, 5,000 sessions", f"{many:.0f} ms, {many / one:.2f} times a single trace's {one:.0f} ms")

    with closing(Terminal("-m", "inspector")) as terminal:
        terminal.until("5,000 sessions", terminal.started)
        # Only the detail of the selected session names its file.
        walk = [(DOWN, number) for number in range(1, 41)] + [(UP, number) for number in reversed(range(40))]
        times = []
        for key, number in cycle(walk):
            times.append(terminal.press(key, until=f"/s{number}.jsonl"))
            terminal.settle(0.05)
            if b"Replaying" in terminal.lately:
                break
        spread(f"Key to repaint, while indexing them ({len(times):,} keys)", times)


def main(folder):
    transcript = generate("transcript", folder / "transcript.jsonl", 1.004)
    large = generate("transcript", folder / "large.jsonl", 6)
    row("First frame, an empty Textual app", f"{first_frame('-c', EMPTY_APP):.0f} ms")
    for path in (demo_path("r2"), generate("requests", folder / "requests.jsonl"), large):
        row(
            f"First turn on screen, {path.stat().st_size / 1e6:.3g} MB",
            f"{first_frame('-m', 'inspector', path):.0f} ms",
        )
    with closing(Terminal("-m", "inspector", large)) as terminal:
        terminal.until("turn ", terminal.started)
        spread(
            "Key to repaint, while loading",
            [terminal.press(key, until) for key, until in [("2", "Hit rate"), ("1", "by prompt")] * 20],
        )
    lines = transcript.read_bytes().splitlines(keepends=True)
    starts = [at for at, line in enumerate(lines) if b'"type":"text"' in line and b'"assistant"' in line][5000:]
    transcript.write_bytes(b"".join(lines[: starts[0]]))
    loaded(
        transcript,
        [(5001 + n, b"".join(lines[start:end])) for n, (start, end) in enumerate(pairwise(starts))],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for setting in (
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "PI_CODING_AGENT_DIR",
            "PI_CODING_AGENT_SESSION_DIR",
            "OPENCLAW_STATE_DIR",
        ):
            os.environ.pop(setting, None)
        os.environ["HOME"] = scratch
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/.cache"
        row("Measure", "Result")
        row("---", "---")
        if "home" not in sys.argv:
            main(Path(scratch))
        home(Path(scratch))
