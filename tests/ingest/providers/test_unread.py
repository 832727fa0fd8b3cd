import pytest

from inspector.ingest.providers.dialects import RESPONSES, dialect_of
from inspector.ingest.providers.unread import unread_api

ASKED = {"model": "m", "input": "Hello."}


@pytest.mark.parametrize(
    ("body", "path", "answer", "name"),
    [
        ({"model": "m", "messages": []}, "/v2/chat", None, "Cohere"),
        ({"model": "m", "input": {"messages": []}}, "", None, "DashScope"),
        ({"model": "m", "prompt": "Hello."}, "/v1/completions", None, "completion"),
    ],
)
def test_an_api_that_we_do_not_read_is_named_and_has_no_dialect(body, path, answer, name):
    assert name in unread_api(body, path, answer)
    assert dialect_of(body, path, answer) is None


def test_a_plain_input_is_still_a_request_for_a_response():
    assert dialect_of(ASKED, "", None) is RESPONSES
