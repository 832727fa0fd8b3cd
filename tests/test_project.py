"""The shape of the project: the direction of imports, the samples, and the examples in the docs."""

import ast
import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.session.demos import demo_path
from tests.traces import REPOSITORY, run

# Each part may import only parts on earlier lines.
LAYERS = [
    {"errors"},
    {"model"},
    {"config", "ingest"},
    {"assembly"},
    {"analysis"},
    {"simulation"},
    {"session"},
    {"present"},
    {"index", "record", "companion", "probe"},
    {"api", "tui"},
    {"cli"},
    {"__init__", "__main__"},
]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
RUNNABLE = re.compile(r"^inspector (?:report|show|find|simulate|check|(?:profile|recall)(?= sample)) .*", re.MULTILINE)


def python(*arguments, **environment):
    settings = os.environ | {"PYTHONPATH": str(REPOSITORY)} | environment
    return subprocess.run(
        [sys.executable, *map(str, arguments)], env=settings, capture_output=True, text=True, check=True
    ).stdout


def imports():
    package = REPOSITORY / "inspector"
    for path in package.rglob("*.py"):
        part = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom | ast.Import):
                yield from (
                    (part, f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")) for alias in node.names
                )


def test_imports_go_one_way():
    level = {part: at for at, parts in enumerate(LAYERS) for part in parts}
    inner = {(part, name[1]) for part, name in imports() if name[0] == "inspector" and name[1] != part}
    assert {(part, other) for part, other in inner if level[other] >= level[part]} == set()
    assert {part for part, other in inner if other == "ingest"}.isdisjoint({"analysis", "assembly", "present"})
    assert {part for part, name in imports() if name[0] in ("textual", "rich")} == {"tui"}


def test_an_agent_that_assembles_and_records_loads_nothing_heavy():
    program = "import sys, inspector; inspector.Recorder('t').record(inspector.assemble([], 9)); print(*sys.modules)"
    assert {"textual", "rich", "tiktoken", "aiohttp", "pydantic", "click", "inspector.analysis"}.isdisjoint(
        python("-c", program).split()
    )


def test_the_samples_are_what_their_script_writes():
    python(REPOSITORY / "sample_traces/make.py", ".")
    for sample in (REPOSITORY / "sample_traces").glob("*.jsonl"):
        assert Path(sample.name).read_text().splitlines() == sample.read_text().splitlines()
    packed = demo_path("coding")
    assert gzip.decompress(Path(packed.name).read_bytes()) == gzip.decompress(packed.read_bytes())


def test_shell_completion():
    def completions(words):
        place = {"COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return python("-m", "inspector", _INSPECTOR_COMPLETE="bash_complete", **place).split()

    assert completions("inspector sim") == ["plain,simulate"]
    assert completions("inspector simulate x --policy dr") == ["plain,drop-head"]
    assert completions("inspector ./") == ["file,./"]


@pytest.mark.skipif(os.name != "posix", reason="uses a pipe")
def test_a_closed_pipe_ends_a_command_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "inspector", "report", demo_path("r1"), "--json"]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, cwd=REPOSITORY)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_the_readmes_output_is_real(monkeypatch):
    shutil.copytree(REPOSITORY / "sample_traces", "sample_traces")
    monkeypatch.setenv("COLUMNS", "100")
    console = re.search(r"```console\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    for example in console.split("$ inspector ")[1:]:
        command, *shown = example.strip().splitlines()
        assert set(shown) - {"…", "  …"} <= set(run(*shlex.split(command)).stdout.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_examples_run_and_their_links_lead_somewhere(page):
    shutil.copytree(REPOSITORY / "sample_traces", "sample_traces")
    content = page.read_text(encoding="utf-8")
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", content, re.DOTALL):
        if named := re.match(r"# (\S+\.toml)\n", code):
            Path(named[1]).write_text(code)
        elif language == "jsonl":
            Path("trace.jsonl").write_text(code)
        elif language == "python":
            exec(code, names)
        for line in RUNNABLE.findall(code):
            result = run(*shlex.split(line, comments=True)[1:])
            assert (result.exit_code, "skipped" in result.stderr) == ("exits 1" in line, False), line
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#:]+)[)#]", content))
