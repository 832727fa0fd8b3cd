import pytest

from inspector.ingest.formats.otel import conventions


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"openinference.span.kind": "LLM"}, "model"),
        ({"openinference.span.kind": "CHAIN"}, "other"),
        ({"llm.request.type": " Chat"}, "model"),
        ({"llm.request.type": "acompletion"}, "model"),
        ({"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "m"}, "other"),
        ({"gen_ai.operation.name": "execute_tool"}, "tool"),
        ({"ai.operationId": "ai.streamText"}, "agent"),
        ({"ai.operationId": "ai.streamText.doStream"}, "model"),
        ({"gen_ai.request.model": "m"}, "model"),
        ({"gen_ai.request.model": "m", "logfire.span_type": "pending_span"}, "other"),
        ({}, "other"),
    ],
)
def test_the_role_of_a_span_with_usage(attributes, expected):
    assert conventions.role(attributes, has_evidence=True) == expected


def test_ids_in_openinferences_metadata_and_parameters():
    found = conventions.ids({"metadata": '{"thread_id": "7"}', "session.id": "s"}, {"user": "ann"})
    assert found == {"user": "ann", "conversation": "7", "session": "s"}


def test_a_frameworks_own_response_id_is_none():
    assert conventions.response_id({"gen_ai.response.id": "lc_run--1"}, {}) is None
    assert conventions.response_id({}, {"id": "resp_1", "model": "m"}) == "resp_1"
