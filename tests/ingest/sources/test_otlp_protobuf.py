import gzip
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

import inspector
from inspector.ingest.file_reading import INTERNAL_ERROR
from tests.ingest.formats.otel.flat import counted
from tests.ingest.formats.otel.wire import SAID, SERVICE, call, logged_question
from tests.traces import texts


def loaded(content):
    Path("spans").write_bytes(content)
    return inspector.load("spans")


@pytest.mark.parametrize("resource", [SERVICE, {}, None])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress, lambda message: len(message).to_bytes(4) + message])
def test_exports_in_a_row(wrap, resource):
    trace = loaded(b"".join(wrap(call(number, resource=resource)) for number in (1, 2, 3)))
    assert [turn.tokens for turn in trace.turns] == [100, 200, 300]
    assert texts(trace.turns[-1]) == list(SAID)


def test_logs_give_their_content_and_metrics_are_passed_over():
    metrics = MetricsData(resource_metrics=[{"scope_metrics": [{"metrics": [{"name": "calls", "sum": {}}]}]}])
    trace = loaded(logged_question(1, "Hi") + metrics.SerializeToString() + call(1, counted(9)))
    assert (list(map(texts, trace.turns)), trace.to_dict()["skipped"]) == ([["Hi"]], [])


def test_a_file_that_is_cut_short_says_so_and_keeps_the_rest():
    trace = loaded(call(1) + call(2)[:-5])
    assert len(trace.turns) == 1
    assert "cut short" in trace.to_dict()["skipped"][0]["reason"]


@given(at=st.integers(0, 400), junk=st.binary(min_size=1, max_size=4))
def test_damage_is_never_taken_for_a_bug_of_ours(at, junk):
    content = call(1) + call(2)
    with suppress(inspector.InspectorError):
        assert INTERNAL_ERROR not in str(loaded(content[:at] + junk + content[at + 1 :]).to_dict()["skipped"])
