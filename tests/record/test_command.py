"""`inspector record` as a process, with the real SDKs and stand-ins for the agents."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest

import inspector
from inspector.record import loopback
from tests.record.servers import KEY, TRACE, echo, logged, needs_a_full_disk, posix_only, serving, vendor
from tests.traces import REPOSITORY, run

AGENT = f"""
import anthropic, openai
messages = [{{"role": "user", "content": "hi"}}]
gpt, claude = openai.OpenAI(api_key="{KEY}"), anthropic.Anthropic(api_key="{KEY}")
print(gpt.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content)
stream = gpt.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
print("".join(chunk.choices[0].delta.content for chunk in stream if chunk.choices))
print(claude.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=messages).content[0].text)
with claude.messages.stream(model="claude-sonnet-4-6", max_tokens=9, messages=messages) as stream:
    print(stream.get_final_text())
raise SystemExit(7)
"""
POST = """
import json, os, sys, urllib.request
def post(url):
    return json.load(urllib.request.urlopen(urllib.request.Request(url, b'{"messages": []}')))["path"]
"""


async def command(*arguments, output=TRACE, pass_fds=(), **environment):
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "inspector", "record", "-o", output, *arguments),
        env=os.environ | {"PYTHONPATH": str(REPOSITORY)} | environment,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        pass_fds=pass_fds,
    )


async def finished(*arguments, **options):
    child = await command(*arguments, **options)
    printed, told = await child.communicate()
    return child.returncode, printed.decode(), told.decode()


def installed(name, program):
    path = Path(name).absolute()
    path.write_text(f"#!{sys.executable}{POST}{program}")
    path.chmod(0o700)
    return path


async def test_the_real_sdks_streaming_and_not():
    async with serving(vendor) as upstream:
        child = await command(
            "--",
            sys.executable,
            "-c",
            AGENT,
            OPENAI_BASE_URL=f"{upstream}/v1",
            ANTHROPIC_BASE_URL=upstream,
            GOOGLE_GEMINI_BASE_URL=upstream,
        )
        printed, _ = await child.communicate()
    assert (printed.split(), child.returncode) == ([b"Hello"] * 4, 7)
    assert [(turn.answer, turn.tokens, turn.latency > 0) for turn in inspector.load("trace.jsonl").turns] == [
        ("Hello", 11, True)
    ] * 4
    assert KEY not in Path("trace.jsonl").read_text()


@posix_only
async def test_a_signal_reaches_the_child_and_with_no_command_it_prints_what_to_export():
    program = "import signal, time; signal.signal(15, lambda *_: exit(9)); print(flush=True); time.sleep(30)"
    async with serving(vendor) as upstream:
        for arguments, first_line, code in (
            (["--", sys.executable, "-c", program], b"\n", 9),
            ([], b"export ANTHROPIC_BASE_URL=http://127.0.0.1:", 0),
        ):
            child = await command("--upstream", upstream, *arguments)
            assert (await child.stdout.readline()).startswith(first_line)
            child.send_signal(signal.SIGTERM)
            await child.communicate()
            assert child.returncode == code


async def test_the_conventions_of_llamaindex_and_vercel_reach_the_upstream():
    program = f"""{POST}
print(post(os.environ["OPENAI_API_BASE"] + "/chat/completions"), post(os.environ["ANTHROPIC_BASE_URL"] + "/messages"))
"""
    async with serving(echo) as upstream:
        result = await finished("--upstream", upstream, "--", sys.executable, "-c", program)
    assert (result[0], result[1].split(), result[2]) == (0, ["/v1/chat/completions", "/v1/messages"], "")
    assert len(logged()) == 2


@posix_only
async def test_the_agents_calls_go_through_the_proxy_to_where_their_settings_say():
    claude = installed("claude", 'post(json.loads(sys.argv[2])["env"]["ANTHROPIC_BASE_URL"] + "/v1/messages")')
    codex = installed("codex", 'post(sys.argv[2].partition("=")[2] + "/responses")')
    async with serving(echo) as upstream:
        Path("settings.json").write_text(f'{{"env": {{"ANTHROPIC_BASE_URL": "{upstream}/a"}}}}')
        Path("config.toml").write_text(f'openai_base_url = "{upstream}/o"')
        for program in (claude, codex):
            await finished("--", program, CLAUDE_CONFIG_DIR=".", CODEX_HOME=".", ANTHROPIC_BASE_URL=upstream)
    assert [line["url"] for line in logged()] == [f"{upstream}/a/v1/messages", f"{upstream}/o/responses"]


@needs_a_full_disk
async def test_a_full_disk_is_told_once_and_counted_at_the_end_and_the_exit_code_stays():
    program = f"{POST}\nfor _ in range(3): post(os.environ['OPENAI_BASE_URL'] + '/responses')\nsys.exit(5)"
    async with serving(echo) as upstream:
        code, _, told = await finished("--upstream", upstream, "--", sys.executable, "-c", program, output="/dev/full")
    cause = "cannot write /dev/full: No space left on device"
    assert code == 5
    assert told.splitlines() == [
        f"inspector: a call was passed on but not recorded: {cause}",
        f"inspector: recorded 0 calls in /dev/full; lost 3 calls: {cause}",
    ]


async def test_recording_nothing_says_why():
    code, _, told = await finished("--", sys.executable, "-c", "")
    assert code == 0
    assert told.splitlines()[:2] == [
        "inspector: recorded 0 calls in trace.jsonl",
        "inspector: no request reached the proxy",
    ]
    assert "sets its base URL in code" in told


@posix_only
@pytest.mark.parametrize(("before", "after"), [("*", "*"), ("a.example", "a.example,127.0.0.1"), ("", "127.0.0.1")])
async def test_the_program_keeps_its_descriptors_and_its_proxy_exceptions(before, after):
    reading, writing = os.pipe()
    program = f"import os; os.write({writing}, os.environ['no_proxy'].encode())"
    await finished("--", sys.executable, "-c", program, pass_fds=[writing], NO_PROXY=before)
    os.close(writing)
    with open(reading) as pipe:
        assert pipe.read() == after


@pytest.mark.parametrize("by_variable", [True, False])
def test_an_upstream_that_is_the_proxy_is_refused_before_anything_runs(by_variable, monkeypatch):
    with loopback.listen(0) as free:
        port = free.getsockname()[1]
    url = f"http://ann:{KEY}@localhost:{port}/openai"
    if by_variable:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
    result = run("record", "-o", TRACE, "--port", port, *([] if by_variable else ["--upstream", url]), "--", "absent")
    assert (result.exit_code, TRACE.exists()) == (2, False)
    assert "upstream is this proxy itself" in result.stderr
    assert KEY not in result.stderr


@pytest.mark.parametrize("options", [["--port", "99999"], ["--upstream", "http://localhost:99999"]])
def test_a_port_out_of_range_gets_a_message(options):
    result = run("record", "-o", TRACE, *options, "--", "absent")
    assert (result.exit_code, "65535" in result.stderr) == (2, True)
