import pytest

from inspector.errors import InspectorError
from inspector.record.routes import joined, parse_overrides, variable_routes


def routes(*options, **environment):
    return {route.variable: route for route in variable_routes(parse_overrides(options), environment)}


def upstreams(*options, **environment):
    return {variable: str(route.upstream) for variable, route in routes(*options, **environment).items()}


def test_upstreams_come_from_the_option_then_the_variables_then_the_vendor():
    assert upstreams(
        "gemini=https://g.example", OPENAI_BASE_URL="https://o.example/v1", GOOGLE_GEMINI_BASE_URL="bad"
    ) == {
        "ANTHROPIC_BASE_URL": "https://api.anthropic.com",
        "OPENAI_BASE_URL": "https://o.example/v1",
        "GOOGLE_GEMINI_BASE_URL": "https://g.example",
        "OPENAI_API_BASE": "https://o.example/v1",
    }


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/"])
def test_one_url_for_all_gets_its_version_once_and_keeps_its_query(path):
    found = routes(f"https://one.example{path}?key=a")
    assert str(joined(found["OPENAI_BASE_URL"].upstream, "/responses", "")) == "https://one.example/v1/responses?key=a"
    assert (
        str(joined(found["ANTHROPIC_BASE_URL"].upstream, "/v1/a%2Fb", "c=%20"))
        == "https://one.example/v1/a%2Fb?key=a&c=%20"
    )


def test_each_variable_keeps_its_own_upstream():
    found = upstreams(OPENAI_API_BASE="https://o.example/v1", ANTHROPIC_API_URL="https://a.example")
    assert (found["OPENAI_API_BASE"], found["OPENAI_BASE_URL"]) == ("https://o.example/v1", "https://api.openai.com/v1")
    assert (found["ANTHROPIC_API_URL"], found["ANTHROPIC_BASE_URL"]) == (
        "https://a.example",
        "https://api.anthropic.com",
    )


@pytest.mark.parametrize("variable", ["AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "LANGSMITH_GATEWAY"])
def test_calls_that_are_bound_for_another_host_are_not_drawn_to_openai(variable):
    assert "OPENAI_API_BASE" not in routes(**{variable: "https://other.example"})


def test_vercels_missing_version_is_added_unless_the_users_own_base_url_settles_it():
    for found in (
        routes(),
        routes("anthropic=https://a.example/v1"),
        routes(ANTHROPIC_BASE_URL="https://api.anthropic.com/"),
    ):
        route = found["ANTHROPIC_BASE_URL"]
        paths = [
            joined(route.upstream, route.own_path(path), "").path
            for path in ("/messages", "/v1/messages", "/api/hello")
        ]
        assert paths == ["/v1/messages", "/v1/messages", "/api/hello"]
    assert routes(ANTHROPIC_BASE_URL="https://a.example/v1")["ANTHROPIC_BASE_URL"].own_path("/messages") == "/messages"


def test_stream_usage_is_restored_only_where_langchain_would_have_asked_for_it():
    assert [name for name, route in routes().items() if route.restores_stream_usage] == ["OPENAI_API_BASE"]
    for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        assert not routes(**{variable: "https://o.example"})["OPENAI_API_BASE"].restores_stream_usage


@pytest.mark.parametrize(
    "url", ["ftp://a:secret@h", "http://a:secret@h:99999", "http://a:secret@[h", "http://a:secret", "secret", "http://"]
)
def test_a_bad_url_is_named_by_its_source_and_not_quoted(url):
    for options, environment, source in (([url], {}, "--upstream"), ([], {"OPENAI_API_BASE": url}, "OPENAI_API_BASE")):
        with pytest.raises(InspectorError, match=f"^{source} ") as raised:
            routes(*options, **environment)
        assert "secret" not in str(raised.value)
