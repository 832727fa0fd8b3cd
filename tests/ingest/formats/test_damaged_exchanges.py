"""The readers of logs, data sets and spans raise nothing but `RecordError`, whatever a record holds."""

import pytest

from inspector.ingest.builder import Builder
from inspector.ingest.formats.dataset import DatasetReader
from inspector.ingest.formats.otel.spans import OtelReader
from inspector.ingest.formats.reader import Score
from inspector.ingest.formats.request_log import RequestLogReader
from inspector.ingest.json_values import MAX_DEPTH, RecordError, decode, encode
from inspector.model.tokens import Tokenizer
from tests.ingest.providers.wire import SAMPLES, fed
from tests.traces import export, genai, span, text

_PARTS = [{"type": "tool_call", "id": "c", "arguments": "{}"}, {"type": "blob", "content": "AAAA"}, text("hi")]
_FLAT_SPAN = {
    "context": {"span_id": "b"},
    "references": [{"spanID": "a"}],
    "status": {"code": 2},
    "events": [{"name": "gen_ai.client.inference.operation.details", "attributes": {"llm.token_count.prompt": 9}}],
    "attributes": {
        "gen_ai.tool.definitions": [{"name": "f"}],
        "gen_ai.system_instructions": [text("Rules.")],
        "gen_ai.input.messages": [{"role": "user", "parts": _PARTS}],
        "gen_ai.completion.0.content": "So.",
        "gen_ai.completion.0.tool_calls.0.id": "c",
    },
}
CASES = {
    **{api: (RequestLogReader, record) for api, record in SAMPLES.items()},
    "data-set": (DatasetReader, SAMPLES["openai-chat"]["request"]["body"] | {"system": "Rules."}),
    "otlp": (OtelReader, export(span("b", 0, genai("hi", "yes"), "a"))),
    "flat-span": (OtelReader, _FLAT_SPAN),
}
WRONG = [None, True, -1, 1.5, "", "x", "[{", "//[", [], [None], [[]], ["x"], [{}], {}, {"x": []}]


def damaged(value):
    """Every copy of a JSON value in which one place is left out, or holds something else."""
    yield from WRONG
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {name: kept for name, kept in value.items() if name != key}
            yield from (value | {key: other} for other in damaged(inner))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from ([*value[:index], other, *value[index + 1 :]] for other in damaged(inner))


@pytest.mark.parametrize("case", CASES)
def test_a_damaged_record_is_read_or_refused_and_never_changed(case):
    reader_type, sound = CASES[case]
    refused = 0
    for record in filter(lambda value: isinstance(value, dict), damaged(sound)):
        before = encode(record)
        assert reader_type.score([record]) in Score
        assert isinstance(reader_type.preview([record]).prompt, str)
        reader_type(Builder(Tokenizer("estimate"))).in_order([record])
        try:
            trace = fed(reader_type, [sound, record, sound] if reader_type is RequestLogReader else [record])
            refused += len(trace.skipped)
        except RecordError:
            refused += 1
        assert encode(record) == before
    assert refused > 0


@pytest.mark.parametrize(
    ("template", "opening", "closing"),
    [
        ('{"system":"","messages":[{"content":[%s]}]}', '{"type":"search_result","content":[', "]}"),
        ('{"messages":[{}],"tools":[%s]}', '{"type":"namespace","tools":[', "]}"),
        ('{"messages":[{"content":[%s]}]}', '{"toolResult":{"content":[', "]}}"),
        (
            '{"request":{"system":"","messages":[]},"response":{"usage":%s}}',
            '{"input_tokens":1,"iterations":[{},',
            "]}",
        ),
        (
            '{"spanId":"a","attributes":[{"key":"gen_ai.input.messages","value":%s}]}',
            '{"arrayValue":{"values":[',
            "]}}",
        ),
    ],
    ids=["documents", "namespaces", "results", "iterations", "attributes"],
)
def test_parts_within_parts_do_not_use_up_the_stack(template, opening, closing):
    times = (MAX_DEPTH - 10) // len(closing)
    record = decode(template % (opening * times + "{}" + closing * times))
    trace = fed(OtelReader if "spanId" in record else RequestLogReader, [record])
    assert len(trace.turns) + len(trace.skipped) == 1
