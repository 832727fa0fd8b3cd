import json

from inspector.record.call import log_line
from tests.record.servers import CHAT, answer, question


def test_a_line_holds_the_call_and_its_times():
    assert json.loads(log_line(question(), answer(b"data: {}\n\n"))) == {
        "timestamp": "1970-01-01T00:01:40+00:00",
        "url": "https://api.example/v1/messages",
        "status": 200,
        "first_byte_ms": 250,
        "duration_ms": 1000,
        "request": CHAT,
        "response": "data: {}\n\n",
    }


def test_an_unreadable_response_does_not_cost_the_request():
    line = json.loads(log_line(question(), answer(b"plain", encoding="gzip")))
    assert (line["request"], line["response"], line["error"]) == (CHAT, "", "the response is not valid gzip")


def test_a_form_or_an_upload_is_logged_by_its_size_alone():
    assert json.loads(log_line(question(b"client_secret=weak"), answer()))["request"] == "18 bytes that are not JSON"
