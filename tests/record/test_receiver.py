import gzip
import json
import signal
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import aiohttp
import pytest

import inspector
from inspector.record import loopback, receiver
from inspector.record.receiver import Receiver, variables_for
from inspector.record.server import listening
from tests.ingest.formats.otel.flat import counted
from tests.ingest.formats.otel.wire import call, logged_question
from tests.record.servers import TRACE, needs_a_full_disk, posix_only
from tests.record.test_command import command, finished
from tests.traces import export, genai, run, span, texts
from tests.tui.driving import opened, sees

PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json; charset=utf-8"}
GZIP = {"Content-Encoding": "gzip"}


@asynccontextmanager
async def receiving(output=TRACE):
    """Gives a function that posts an export, and returns the status."""
    with loopback.listen(0) as listener, closing(Receiver(output)) as own:
        async with listening(listener, own.handle), aiohttp.ClientSession(loopback.url_of(listener)) as client:

            async def post(body, headers=PROTOBUF, path="/v1/traces"):
                async with client.post(path, data=body, headers=headers) as response:
                    return response.status

            yield post


async def test_late_and_repeated_spans_make_each_turn_once_and_in_order():
    async with receiving() as post:
        assert [await post(call(number)) for number in (3, 1, 3)] == [200] * 3
        assert await post(gzip.compress(call(2)), PROTOBUF | GZIP) == 200
        trace = inspector.load(TRACE)
    assert [(turn.thread.name, turn.tokens) for turn in trace.turns] == [("t1", 100), ("t1", 200), ("t1", 300)]


async def test_the_app_follows_the_file_from_empty_through_a_late_span():
    async with receiving() as post, opened(TRACE, first="Waiting") as pilot:
        await post(call(1))
        await sees(pilot, "turn 1/1")
        await post(call(3))
        await sees(pilot, "turn 2/2")
        await post(call(2) + call(3))
        await sees(pilot, "turn 3/3", "Three?")


@pytest.mark.parametrize(("pack", "headers"), [(bytes, JSON), (gzip.compress, JSON | GZIP)])
async def test_json_becomes_one_line(pack, headers):
    async with receiving() as post:
        assert await post(pack(json.dumps(export(span("a", 0, genai("Hé"))), indent=2).encode()), headers) == 200
    assert len(TRACE.read_bytes().splitlines()) == 1
    assert list(map(texts, inspector.load(TRACE).turns)) == [["Hé"]]


async def test_content_in_log_records_that_come_late_and_twice():
    async with receiving() as post:
        await post(call(1, counted(9)))
        for _ in range(2):
            assert await post(logged_question(1, "Hi"), path="/v1/logs") == 200
        assert await post(b"anything", path="/v1/metrics") == await post(b"") == 200
    assert list(map(texts, inspector.load(TRACE).turns)) == [["Hi"]]


async def chunked():
    for _ in range(3):
        yield bytes(500)


@pytest.mark.parametrize(
    ("body", "options", "status"),
    [
        (bytes(1001), {}, 413),
        (chunked, {}, 413),
        (gzip.compress(bytes(1001)), {"headers": PROTOBUF | GZIP}, 413),
        (gzip.compress(call(1))[:-30], {"headers": PROTOBUF | GZIP}, 400),
        (call(1)[:-5], {}, 400),
        (b"{", {"headers": JSON}, 400),
        (b'{"resourceSpans": 1}', {"headers": JSON}, 400),
        (b"{}", {"headers": {"Content-Type": "text/plain"}}, 415),
        (call(1), {"path": "/v1/other"}, 404),
        (call(1), {"headers": PROTOBUF | {"Origin": "https://example.com"}}, 403),
    ],
    ids=range(10),
)
async def test_a_refused_export_is_told_and_harms_no_other(body, options, status, monkeypatch, capsys):
    monkeypatch.setattr(receiver, "MAX_EXPORT_BYTES", 1000)
    async with receiving() as post:
        assert await post(body() if callable(body) else body, **options) == status
        assert await post(call(2)) == 200
    assert "an export was refused" in capsys.readouterr().err
    assert [turn.tokens for turn in inspector.load(TRACE).turns] == [200]


@needs_a_full_disk
async def test_on_a_full_disk_the_exporter_is_asked_to_try_again():
    async with receiving(Path("/dev/full")) as post:
        assert await post(call(1)) == 503


def test_the_users_endpoint_gives_way_but_their_choice_about_content_does_not():
    capture = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
    opt_in = "OTEL_SEMCONV_STABILITY_OPT_IN"
    own = variables_for("URL", {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "other", opt_in: "http"})
    assert own["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] == "URL/v1/traces"
    assert (own[capture], own[opt_in]) == ("SPAN_ONLY", "http,gen_ai_latest_experimental")
    assert variables_for("URL", {capture: "false"}).keys().isdisjoint({capture, opt_in})


async def test_a_program_that_exports_nothing_keeps_its_exit_code_and_is_told_why():
    exit_code, _, told = await finished("--otlp", "--", sys.executable, "-c", "raise SystemExit(7)")
    assert (exit_code, "must set up an OpenTelemetry SDK" in told) == (7, True)


@posix_only
async def test_with_no_command_it_serves_until_it_is_stopped():
    child = await command("--otlp")
    url = (await child.stdout.readline()).decode().strip().removeprefix("export OTEL_EXPORTER_OTLP_ENDPOINT=")
    async with aiohttp.ClientSession() as client:
        await client.post(f"{url}/v1/traces", data=gzip.compress(call(1)), headers=PROTOBUF | GZIP)
    child.send_signal(signal.SIGINT)
    await child.communicate()
    assert (child.returncode, len(inspector.load(TRACE).turns), TRACE.stat().st_mode & 0o777) == (0, 1, 0o600)


def test_it_takes_no_upstream():
    assert run("record", "--otlp", "-o", TRACE, "--upstream", "http://127.0.0.1:1").exit_code == 2
