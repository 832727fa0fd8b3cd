import json

import pytest

from inspector.ingest.providers.identity import identity_of


@pytest.mark.parametrize(
    ("body", "user", "conversation"),
    [
        ({"metadata": "none", "user": {}}, None, None),
        ({"user": "ann", "session_id": 7}, "ann", "7"),
        ({"safety_identifier": "ann", "metadata": {"session_id": "s", "thread_id": "t"}}, "ann", "t"),
        ({"metadata": {"user_id": "user_ab12_account__session_1-2"}}, "user_ab12_account_", "1-2"),
        ({"metadata": {"user_id": json.dumps({"device_id": "d", "session_id": "s"})}}, "d", "s"),
        ({"metadata": {"user_id": "{ann"}}, "{ann", None),
    ],
)
def test_the_ids_that_a_body_gives(body, user, conversation):
    assert identity_of(body) == (user, conversation)
