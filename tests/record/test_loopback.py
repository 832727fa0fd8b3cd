import pytest
from yarl import URL

from inspector.errors import InspectorError
from inspector.record.loopback import is_foreign, is_own, listen


@pytest.mark.parametrize(
    ("headers", "foreign"),
    [
        ({"Host": "127.0.0.1:80"}, False),
        ({"Host": "LOCALHOST:80"}, False),
        ({"Host": "[::1]:80", "Origin": "http://localhost:3000", "Sec-Fetch-Site": "cross-site"}, False),
        ({}, True),
        ({"Host": "localhost.site.example"}, True),
        ({"Host": "localhost:port"}, True),
        ({"Host": "localhost", "Origin": "https://site.example"}, True),
        ({"Host": "localhost", "Origin": "null"}, True),
        ({"Host": "localhost", "Sec-Fetch-Site": "cross-site"}, True),
    ],
)
def test_who_is_foreign(headers, foreign):
    assert is_foreign(headers) is foreign


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "0.0.0.0"])
def test_the_proxy_knows_itself_by_any_name_but_only_on_its_port(host):
    assert is_own(URL(f"http://{host}:8080/openai"), 8080)
    assert not is_own(URL(f"http://{host}:8081/openai"), 8080)


def test_a_port_in_use_gets_a_message():
    with listen(0) as taken, pytest.raises(InspectorError, match=r"cannot listen on port \d+: "):
        listen(taken.getsockname()[1])
