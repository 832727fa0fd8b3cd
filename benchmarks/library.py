"""Times the Python API, the simulator, the source checks and the recorder: `python -m benchmarks.library`."""

import asyncio
import hashlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

import inspector
from benchmarks.commands import compile_package, row
from benchmarks.generate import Writer, generate
from inspector.assembly.policy import POLICIES

IMPORT = (
    "import time; t = time.perf_counter(); from inspector import Recorder, assemble; print(time.perf_counter() - t)"
)


def milliseconds(work, runs=3):
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def sources(folder):
    """The same 1,000 blocks with and without a file, a hash and a commit behind each."""
    writer, root = Writer(1), folder / "project"
    root.mkdir()
    texts = {f"module_{n}.py": "\n".join(writer.code(80)) for n in range(1000)}
    for name, text in texts.items():
        (root / name).write_text(text)
    git = ["git", "-C", root, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add"], ["rev-parse", "HEAD"]):
        commit = subprocess.check_output([*git, *step], text=True).strip()
    times = []
    for declared in (False, True):
        path = folder / f"sources-{declared}.jsonl"
        with inspector.Recorder(path) as recorder:
            recorder.record(
                inspector.Block(
                    "retrieval",
                    text,
                    source=inspector.Source(path=name, sha256=hashlib.sha256(text.encode()).hexdigest(), commit=commit)
                    if declared
                    else None,
                )
                for name, text in texts.items()
            )
        times.append(milliseconds(lambda path=path: inspector.load(path, root=root)))
    return times[1] - times[0]


async def first_byte(folder):
    async def answer(request):
        await request.read()
        return web.Response(text="data: {}\n\n")

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    direct = f"http://127.0.0.1:{runner.addresses[0][1]}"
    command = ["-m", "inspector", "record", "-o", folder / "recorded.jsonl", "--upstream", direct]
    proxy = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=subprocess.PIPE)
    proxied = (await proxy.stdout.readline()).decode().strip().partition("=")[2]
    body = {"model": "m", "messages": [{"role": "user", "content": Writer(1).prose(200_000)}]}
    times = {direct: [], proxied: []}
    async with aiohttp.ClientSession() as client:
        for base in [*times] * 200:
            started = time.perf_counter()
            async with client.post(f"{base}/v1/messages", json=body) as response:
                await response.content.readany()
                times[base].append(time.perf_counter() - started)
    proxy.terminate()
    await proxy.communicate()
    await runner.cleanup()
    return (statistics.median(times[proxied]) - statistics.median(times[direct])) * 1000


def main(folder):
    row("Measure", "Milliseconds")
    row("---", "---")
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(7)]
    row("Import `Recorder` and `assemble`", f"{statistics.median(imports) * 1000:.0f}")
    blocks = [inspector.Block("history", text) for text in Writer(1).code(200)]
    row("`assemble`, 200 blocks", f"{milliseconds(lambda: inspector.assemble(blocks, 1000), 21):.1f}")
    with inspector.Recorder(folder / "own.jsonl") as recorder:
        row("`Recorder.record`, 200 blocks", f"{milliseconds(lambda: recorder.record(blocks), 21):.1f}")
    row("Added to the first byte by `record`, 200 kB request", f"{asyncio.run(first_byte(folder)):.1f}")
    row("Added to a report by 1,000 file sources", f"{sources(folder):.0f}")
    path = generate("transcript", folder / "transcript.jsonl")
    row("`load`, 5,000 calls", f"{milliseconds(lambda: inspector.load(path)):.0f}")
    recording = inspector.load(path)
    for policy in POLICIES:
        taken = milliseconds(lambda policy=policy: recording.simulate(budget=80_000, policy=policy))
        row(f"What-if of 5,000 turns at 80k, `{policy}`", f"{taken:.0f}")


if __name__ == "__main__":
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
