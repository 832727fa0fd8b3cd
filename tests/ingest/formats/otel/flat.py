"""Spans in the flat shape, one a line."""

from inspector.ingest.formats.otel.spans import OtelReader
from tests.ingest.providers.wire import fed
from tests.traces import START, texts


def seen(span_id, start, end, attributes, *, parent=None, by="one", trace="t", failed=False):
    return {
        "trace_id": trace,
        "span_id": span_id,
        "parent_id": parent,
        "scope": {"name": by},
        "start_time": START + start,
        "end_time": START + end,
        "status": {"status_code": "ERROR" if failed else "OK"},
        "attributes": attributes,
    }


def counted(tokens, *, read=None, write=None):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "m",
        "gen_ai.usage.input_tokens": tokens,
        "gen_ai.usage.cache_read.input_tokens": read,
        "gen_ai.usage.cache_creation.input_tokens": write,
    }
    return {name: value for name, value in attributes.items() if value is not None}


def turns(records):
    return fed(OtelReader, records).turns


def calls(records):
    """Each turn's texts and reported size."""
    return [(texts(turn), turn.usage.input if turn.usage else None) for turn in turns(records)]


def threads(records):
    return [turn.thread.name for turn in turns(records)]
