import pytest

from tests.traces import chat, claude, load

RANDOM = "msg_01Qx7Lw2Vb9Kt4Hd8Rn3Ys6P"
GATEWAY = "https://gateway.example.com/v1/messages"


def call(n, response_id, at, system="Rules.", url=None, **fields):
    return claude(chat(n), system, at=at, url=url, read=0, write=900, answer={"id": response_id}) | fields


def lines(*records):
    return [turn.line for turn in load(records).turns]


@pytest.mark.parametrize("response_id", [RANDOM, "m1"])
def test_a_line_logged_twice_or_by_two_proxies_is_one_turn(response_id):
    first = call(1, response_id, 0)
    assert lines(first, call(2, "other", 5), first) == [1, 2]
    assert lines(first, call(1, response_id, 0.01, "Rules, and the gateway's.", GATEWAY)) == [1]


def test_a_providers_id_is_enough_without_times():
    assert lines(call(1, RANDOM, None), call(1, RANDOM, None)) == [1]


@pytest.mark.parametrize("response_id", [RANDOM, "chatcmpl-1"])
def test_a_server_that_gives_every_response_one_id_loses_no_call(response_id):
    sent = enumerate((1, 1, 2, 2, 3))
    assert lines(*(call(n, response_id, at, duration_ms=50) for at, n in sent)) == [1, 2, 3, 4, 5]
    assert lines(*(call(n, response_id, None) for n in (1, 2, 2))) == [1, 2, 3]
