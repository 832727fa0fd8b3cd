import json

import pytest

from inspector.ingest.formats.otel.spans import OtelReader
from tests.ingest.formats.otel.flat import counted, seen, turns
from tests.ingest.providers.wire import fed

RUBY = "OpenTelemetry::Instrumentation::RubyLLM"


def one_after_another(*attributes, by="one"):
    return [seen(f"{by}{n}", n, n + 0.5, each, by=by) for n, each in enumerate(attributes)]


def sizes_and_reads(records):
    return [(turn.usage.input, turn.usage.cache_read) for turn in turns(records)]


@pytest.mark.parametrize(
    "name",
    [
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.details.cache_read_tokens",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.cachedInputTokens",
        "ai.usage.inputTokenDetails.cacheReadTokens",
    ],
)
def test_a_read_that_is_left_out_is_zero_if_even_the_last_span_has_one(name):
    records = one_after_another(counted(2000), counted(2100) | {name: 1900})
    assert sizes_and_reads(records) == [(2000, 0), (2100, 1900)]


def test_a_write_or_a_breakdown_shows_that_reads_would_be_reported():
    assert sizes_and_reads(one_after_another(counted(2000, write=1900))) == [(2000, 0)]
    pydantic = counted(2000) | {"gen_ai.usage.details.reasoning_tokens": 0}
    assert sizes_and_reads(one_after_another(pydantic)) == [(2000, 0)]


def test_an_instrumentation_that_never_reports_reads_stays_unknown_beside_one_that_does():
    records = [seen("a", 0, 1, counted(2000), by="silent"), seen("b", 2, 3, counted(2100, read=1900))]
    assert sizes_and_reads(records) == [(2000, None), (2100, 1900)]


def test_where_zeros_are_written_a_missing_read_is_unknown():
    records = one_after_another(counted(2000, read=0), counted(2100), counted(2200, read=2000))
    assert sizes_and_reads(records) == [(2000, 0), (2100, None), (2200, 2000)]


def test_one_count_below_its_cached_tokens_shows_that_all_leave_them_out():
    records = one_after_another(counted(5000, read=4000), counted(100, read=9000))
    assert sizes_and_reads(records) == [(9000, 4000), (9100, 9000)]


def test_so_does_a_total_that_includes_them():
    attributes = counted(5000, read=4000) | {"gen_ai.usage.output_tokens": 10, "gen_ai.usage.total_tokens": 9010}
    assert sizes_and_reads(one_after_another(attributes)) == [(9000, 4000)]


def test_a_count_that_could_mean_either_is_not_used():
    trace = fed(OtelReader, one_after_another(counted(5000, read=4000), by=RUBY))
    assert ([turn.usage for turn in trace.turns], len(trace.skipped)) == ([None], 1)
    settled = one_after_another(counted(5000, read=4900), counted(5200, read=5000), by=RUBY)
    assert sizes_and_reads(settled) == [(5000, 4900), (5200, 5000)]


@pytest.mark.parametrize("given", [5000, 9500])
def test_vercels_count_is_taken_from_anthropics_own(given):
    raw = {"input_tokens": 5000, "cache_read_input_tokens": 4000, "cache_creation_input_tokens": 500}
    attributes = counted(given) | {"ai.response.providerMetadata": json.dumps({"anthropic": {"usage": raw}})}
    assert sizes_and_reads(one_after_another(attributes, by="ai")) == [(9500, 4000)]
